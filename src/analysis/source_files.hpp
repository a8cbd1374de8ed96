// The text of source files, by the paths in debug information.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symbols/source.hpp"

namespace iptng::analysis {

class SourceFiles {
 public:
  // Files are looked for under `symfs` first.
  explicit SourceFiles(std::string symfs) : symfs_(std::move(symfs)) {}

  // Without its line ending, and with no control character but tabs. Nothing if it cannot be read.
  std::optional<std::string> text_of(const symbols::SourceLine& source);

 private:
  static constexpr size_t max_file_size = 32 << 20;  // The rest of a file is not read.
  static constexpr size_t max_kept_size = 64 << 20;

  struct Text {
    std::vector<uint8_t> bytes;
    std::vector<uint32_t> starts;  // Of each line, and then the end.
  };

  const Text& load(std::string_view path);

  std::string symfs_;
  std::map<std::string, Text, std::less<>> files_;
  size_t kept_size_ = 0;
};

}  // namespace iptng::analysis
