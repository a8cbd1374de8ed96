// How often each instruction of one binary ran, and how control moved between them.
//
// A call counts as a step to the instruction behind it, so that a function's arcs stay inside it.
// Those steps are not in the trace, and nor is the edge of a branch that an interrupt follows. Both
// are made up from the counts: what left an instruction unaccounted for goes to a successor that
// ran more often than its known arcs explain.
#pragma once

#include <span>
#include <vector>

#include "iptng/counts/code.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::counts {

class Execution {
 public:
  struct Instruction {
    uint64_t offset = 0;
    uint64_t count = 0;
    x86::Instruction decoded;  // Without the file it has no size, and stands for its whole block.
  };

  explicit Execution(Code& code);

  // Those that ran, in order of offset.
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  [[nodiscard]] std::span<const Instruction> between(uint64_t start, uint64_t end) const;
  [[nodiscard]] const Instruction* find(uint64_t offset) const;

  [[nodiscard]] const Tally<Edge>& arcs() const { return arcs_; }
  [[nodiscard]] uint64_t arc(uint64_t from, uint64_t to) const;

  // How often the function at `start` was entered, by any means but a loop of its own.
  [[nodiscard]] uint64_t entries(uint64_t start, uint64_t size) const;

 private:
  void expand_blocks(Code& code);
  void complete_arcs(const Tally<uint64_t>& calls);

  std::vector<Instruction> instructions_;
  Tally<Edge> arcs_;
};

}  // namespace iptng::tools::counts
