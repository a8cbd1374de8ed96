// The few calls that FileBytes needs of a system. Each system has a file that implements them.
// Those that return int give 0, or a negated pt_error_code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace iptng {

struct FileState {
  uint64_t size = 0;
  int64_t modified = 0;  // In whole seconds.
};

// A file that is open for reading.
class SystemFile {
 public:
  // Does not open the file. Nothing if there is none of that name.
  static std::optional<FileState> state_of(const char* name);

  // An offset to map() from must be a multiple of this.
  static size_t mapping_unit();
  static void unmap(std::span<uint8_t> mapping);

  explicit SystemFile(const char* name);
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;
  ~SystemFile();

  // Nothing if it could not be opened, or is a folder. The other methods must then not be called.
  [[nodiscard]] std::optional<FileState> state() const;

  // Fills all of `bytes`. Gives -pte_bad_image if the file ends first.
  [[nodiscard]] int read(uint64_t offset, std::span<uint8_t> bytes) const;

  // The mapping outlives this object.
  [[nodiscard]] int map(uint64_t offset, size_t size, std::span<uint8_t>& mapping) const;

 private:
#if defined(_WIN32)
  void* handle_;
#else
  int descriptor_;
#endif
};

}  // namespace iptng
