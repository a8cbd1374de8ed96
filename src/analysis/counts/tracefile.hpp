// The tracefile of lcov, as geninfo(1) describes it, in a form that lcov 1.16 and 2 both accept.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace iptng::analysis::counts {

// The coverage of one source file.
struct SourceFile {
  struct Function {
    uint32_t line = 0;
    uint64_t calls = 0;
    bool has_run = false;  // Some of its code has, even if its entry was not seen.
  };
  struct Branch {
    uint64_t not_taken = 0;
    uint64_t taken = 0;
  };

  std::map<std::pair<std::string, uint32_t>, Function> functions;  // By name and declared line.
  std::map<uint32_t, uint64_t> lines;
  std::map<std::pair<uint32_t, uint32_t>, Branch> branches;  // By line, and number in the line.
};

// Appends the file's record to a tracefile.
void append_record(std::string& text, std::string_view path, SourceFile file);

}  // namespace iptng::analysis::counts
