// The programs and libraries that recorded processes map.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "perf/record.hpp"
#include "platform/file.hpp"

namespace iptng::record {

// A file in which a decoder will find code.
struct CodeFile {
  [[nodiscard]] bool holds(uint64_t offset, ByteSpan code) const;

  std::string path;
  std::string build_id;  // Raw bytes, or none.
  perf::Mmap::Details details = {};
  File file = {};
  std::set<uint64_t> triggers = {};  // The offsets at which the function of --trigger starts.
};

class CodeFiles {
 public:
  // `trigger` is the name of a function, or empty.
  explicit CodeFiles(std::string trigger) : trigger_(std::move(trigger)) {}

  // Null unless the path now names an x86-64 ELF file. A file stays open while a process maps it.
  std::shared_ptr<const CodeFile> open(const std::string& path);

  [[nodiscard]] bool has_found_trigger() const { return has_found_trigger_; }

 private:
  struct Known {
    std::tuple<uint64_t, uint64_t, int64_t, int64_t> version;  // Inode, size and time of change.
    std::weak_ptr<const CodeFile> file;
    std::set<uint64_t> triggers;
  };

  std::string trigger_;
  bool has_found_trigger_ = false;
  std::map<std::string, Known> known_;
};

}  // namespace iptng::record
