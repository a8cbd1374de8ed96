// The instructions of some functions, each with its counts and its source.
#pragma once

#include "analysis/counts/code.hpp"

namespace iptng::analysis::counts {

struct AnnotatedInstruction {
  struct Target {
    std::string name;
    uint64_t count;
  };

  uint64_t offset = 0;
  uint64_t address = 0;  // As the binary was linked.
  std::string text;
  uint64_t count = 0;
  std::optional<uint64_t> taken{};  // Only of a conditional branch.
  std::vector<Target> targets{};    // Of an indirect branch, the most frequent first.
  double cycles = 0;

  std::string file{};
  uint32_t line = 0;
  std::string inlined{};  // The innermost function that it is inlined from.
};

struct Annotation {
  std::string name;
  std::string host;  // The function that it is inlined in, if it is such a copy.
  std::string library;
  uint64_t calls = 0;  // Unless it is inlined.
  std::vector<AnnotatedInstruction> instructions{};
};

struct Annotations {
  std::vector<Annotation> functions;
  std::vector<std::string> complaints;  // On the patterns that have none.
};

// Of the functions that have run and match a pattern, and of their inlined copies.
Annotations annotate(const FoundCode& found, const std::vector<std::string>& patterns,
                     bool intel_syntax);

}  // namespace iptng::analysis::counts
