// A recording, and the views of it that a caller has asked for so far.
#pragma once

#include "api/cursor.hpp"
#include "api/spaces.hpp"

namespace iptng::api {

// Queues are given by their number, and all numbers must be valid.
class Reader {
 public:
  Reader(PerfInput input, const iptng_perf_options& options);

  // Any thread may ask. It decodes as the options say.
  [[nodiscard]] replay::Request request() const { return {.decoding = decoding_}; }

  // The samples of iptng_perf_next(). Null at the end.
  const iptng_perf_sample* next();
  [[nodiscard]] const Mapping* find_mapping(uint64_t address) const;  // For the last of them.
  [[nodiscard]] uint64_t progress() const { return cursor_ ? cursor_->progress() : 0; }

  Spaces& spaces() {
    return spaces_ ? *spaces_
                   : spaces_.emplace(recording, (info.properties & iptng_perf_is_timed) != 0);
  }
  [[nodiscard]] const Queues& queues() const { return recording.contents.queues; }

  [[nodiscard]] iptng_perf_buffer describe_buffer(uint32_t queue, uint64_t index) const;
  iptng_perf_buffer load_buffer(uint32_t queue, uint64_t index);
  std::span<uint8_t> load_stretch(uint32_t queue, uint64_t index);
  void release(uint32_t queue) { loaded_.erase(queue); }

  void configure(uint32_t queue, pt_config& config);
  void fill_image(uint32_t queue, pt_image* image);

  Recording recording;
  iptng_perf_info info{};

 private:
  void describe();
  std::optional<uint64_t> address_of(const Filter& filter, uint32_t queue);

  replay::Decoding decoding_;
  bool skips_branches_;
  std::vector<const char*> damage_texts_;
  std::optional<Cursor> cursor_;
  std::span<const iptng_perf_sample* const> unread_;
  const iptng_perf_sample* last_ = nullptr;
  std::optional<Spaces> spaces_;
  std::map<uint32_t, MappedBytes> loaded_;
};

}  // namespace iptng::api
