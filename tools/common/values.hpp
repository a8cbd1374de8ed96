// Numbers, processors and file ranges, as they are written on a command line.
#pragma once

#include <intel-pt.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace iptng::tools {

// The whole of `text` as for strtoull: 0x is hex, 0 is octal, and a minus sign wraps.
std::optional<uint64_t> parse_number(std::string_view text);

// The same for the value of an option, which a Failure then names.
uint64_t option_number(std::string_view option, std::string_view text, uint64_t most = UINT64_MAX);

// "family/model[/stepping]" for an Intel processor, or "none".
std::optional<pt_cpu> parse_cpu(std::string_view text);

// "name[:number]". A last colon that no number follows belongs to the name.
struct Numbered {
  explicit Numbered(std::string_view text);

  std::string name;
  std::optional<uint64_t> number;
};

// Part of a file.
struct FileRange {
  std::string path;
  uint64_t from = 0;
  std::optional<uint64_t> to = {};  // Exclusive. Nothing stands for the end of the file.
};

// "path[:from[-to]]". A last colon that no range follows belongs to the path. Fails with
// `exit_status` if the range is empty.
FileRange parse_file_range(std::string_view text, int exit_status = 1);

}  // namespace iptng::tools
