// Files that are read by position, so that their size costs no memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace iptng {

using ByteSpan = std::span<const uint8_t>;

// Part of a file in memory. Writing to it leaves the file alone.
struct MappedBytes {
  std::shared_ptr<void> pages;
  size_t pages_size = 0;
  std::span<uint8_t> bytes;
};

// Every operation throws a Failure if the system refuses it.
class File {
 public:
  // These two copy anything but a regular file to a temporary one. Such input may never end, so the
  // copy stops early if it does not start with `magic`.
  static File open(const std::string& path, std::string_view magic = {});
  static File from_descriptor(int descriptor, std::string_view magic = {});

  // Empty and nameless, in temporary_folder().
  static File temporary();
  static std::string temporary_folder();

  // A temporary one with all that can be read from `path`, whatever size that claims to have.
  static File copy_of(const std::string& path);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool has(uint64_t offset, uint64_t size) const {
    return offset <= size_ && size <= size_ - offset;
  }

  // By which this process can open it again, even if it has no name.
  [[nodiscard]] std::string path_of_descriptor() const {
    return "/proc/self/fd/" + std::to_string(descriptor_);
  }

  void read(uint64_t offset, std::span<uint8_t> bytes) const;  // Safe across threads.
  [[nodiscard]] std::vector<uint8_t> read(uint64_t offset, size_t size) const;
  [[nodiscard]] MappedBytes map(uint64_t offset, size_t size) const;
  void append(ByteSpan bytes) { write(size_, bytes); }
  void write(uint64_t offset, ByteSpan bytes);  // Only for a temporary file.

 private:
  explicit File(int descriptor) : descriptor_(descriptor) {}

  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace iptng
