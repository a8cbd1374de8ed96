#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/program.hpp"

namespace iptng::tools {

// A file or pipe that is open for reading. Failures name it and the cause.
class InputFile {
 public:
  // "-" is standard input. Refuses directories and devices.
  explicit InputFile(const std::string& path);

  // For what reads the file by its name, or out of order: also refuses pipes.
  static InputFile regular(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return fileno(stream_.get()); }

  // 0 also if it is not known, as for a pipe.
  [[nodiscard]] uint64_t size() const { return size_; }

  // Up to `most` bytes from the start. Call it once; the result lives as long as this object.
  std::span<const uint8_t> load(uint64_t most = UINT64_MAX);

 private:
  static void close(std::FILE* stream);

  std::string path_;
  Owned<std::FILE, close> stream_;
  uint64_t size_ = 0;
  std::shared_ptr<void> mapping_;
  std::vector<uint8_t> copy_;
};

// Fails because `offset` is not inside a file of `size` bytes, or because the file is empty.
[[noreturn]] void fail_beyond_end(std::string_view path, uint64_t offset, uint64_t size);

}  // namespace iptng::tools
