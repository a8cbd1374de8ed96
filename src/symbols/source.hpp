// What debug information says about code. Places in the code are offsets in the binary's file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace iptng::symbols {

// In addr2line's words.
constexpr std::string_view unknown_file = "??";

struct SourceLine {
  std::string_view file;  // The full path. It lasts as long as the Binary.
  uint32_t line = 0;      // 0 if the code belongs to no line.
};

// A row of the line table: the code from `start` up to `end`.
struct LineRow {
  uint64_t start = 0;
  uint64_t end = 0;  // Equal to `start` if the line shares its code with the next row.
  SourceLine source;
  bool is_statement = false;
};

// A function that has code of its own.
struct SourceFunction {
  std::string linkage_name;  // Mangled, if it is C++.
  uint64_t entry = 0;
  SourceLine source;  // Where it is declared.
};

}  // namespace iptng::symbols
