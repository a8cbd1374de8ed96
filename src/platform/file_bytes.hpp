#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace iptng {

class SystemFile;

// A range of a file, and the state of that file when the range was named.
struct FileRange {
  std::string name{};
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t file_size = 0;
  int64_t modified = 0;  // In whole seconds.

  // Records the file's state and clamps `size` to its end, without opening it. Returns 0 or an
  // error.
  [[nodiscard]] int examine();
};

// The bytes of a FileRange in memory. No descriptor stays open.
class FileBytes {
 public:
  FileBytes() = default;
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  // Call once. Returns 0, -pte_bad_file, -pte_bad_image if the file has changed, or -pte_nomem.
  [[nodiscard]] int load(const FileRange& range);

  [[nodiscard]] std::span<const uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] uint64_t footprint() const { return mapping_.size() + copy_.size(); }

 private:
  int read(const SystemFile& file, const FileRange& range);
  int map(const SystemFile& file, const FileRange& range);

  std::span<const uint8_t> bytes_;
  std::span<uint8_t> mapping_;
  std::vector<uint8_t> copy_;
};

}  // namespace iptng
