// Counts by source line, with a tree of inlined calls in each function. LLVM and GCC both read
// this, each in a format of its own.
#pragma once

#include "analysis/counts/code.hpp"

namespace iptng::analysis::profiles {

// A function, or one inlined copy of one.
struct Instance {
  // In its source.
  struct Position {
    uint32_t line;  // Less that of its declaration, modulo 65536.
    uint32_t discriminator;

    auto operator<=>(const Position&) const = default;
  };

  struct Line {
    uint64_t count = 0;
    std::map<std::string, uint64_t> targets;  // Of its calls that are not inlined.
  };

  void add(const Instance& more);

  uint64_t entries = 0;  // Of a function.
  uint64_t total = 0;    // The bytes of code that were executed, inlined calls included.
  std::map<Position, Line> lines;
  std::map<std::pair<Position, std::string>, Instance> inlined;
};

using SampleProfile = std::map<std::string, Instance>;  // By mangled name.

enum class Compiler : uint8_t { llvm, gcc };

// Of the functions that have run. For LLVM it counts as llvm-profgen does.
SampleProfile make_sample_profile(counts::Code& code, Compiler compiler);

}  // namespace iptng::analysis::profiles
