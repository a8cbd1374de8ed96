#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "image/section.hpp"

namespace iptng {

// Numbered sections with load addresses, under one memory limit. Safe across threads.
class SectionCache {
 public:
  struct Entry {
    std::shared_ptr<Section> section;
    uint64_t address;
  };

  SectionCache() = default;
  SectionCache(const SectionCache&) = delete;
  SectionCache& operator=(const SectionCache&) = delete;
  ~SectionCache() { set_limit(UINT64_MAX); }  // Images keep their sections.

  // Returns the entry's number, from 1, or an error.
  [[nodiscard]] int add(FileRange range, uint64_t address);

  [[nodiscard]] std::optional<Entry> find(int isid) const;

  // Returns how many bytes were copied, or an error.
  [[nodiscard]] int read(std::span<uint8_t> buffer, int isid, uint64_t address) const;

  void set_limit(uint64_t limit) { retention_->set_limit(limit); }

 private:
  // The name is the section's own.
  using SectionKey = std::tuple<uint64_t, uint64_t, std::string_view>;
  static SectionKey key_of(const FileRange& range) {
    return {range.offset, range.size, range.name};
  }

  mutable std::mutex mutex_;
  std::shared_ptr<Retention> retention_ = std::make_shared<Retention>();
  std::map<SectionKey, std::shared_ptr<Section>> sections_;
  std::map<std::pair<const Section*, uint64_t>, int> isids_;
  std::vector<Entry> entries_;
};

}  // namespace iptng
