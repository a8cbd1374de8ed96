// How often each instruction of one binary ran, and how control moved between them.
//
// A call counts as a step to the instruction behind it, so that a function's arcs stay inside it.
// Those steps are not in the trace, and nor is the edge of a branch that an interrupt follows. Both
// are made up from the counts: what left an instruction unaccounted for goes to a successor that
// ran more often than its known arcs explain.
#pragma once

#include <span>
#include <vector>

#include "analysis/counts/code.hpp"
#include "x86/instruction.hpp"

namespace iptng::analysis::counts {

class Execution {
 public:
  struct Instruction {
    uint64_t offset = 0;
    uint64_t count = 0;
    x86::Instruction decoded;  // Without the file it has no size, and stands for its whole block.
  };

  // Of the blocks that start from `start` up to `end`.
  explicit Execution(Code& code, uint64_t start = 0, uint64_t end = UINT64_MAX);

  // Those that ran, in order of offset.
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  [[nodiscard]] std::span<const Instruction> between(uint64_t start, uint64_t end) const;
  [[nodiscard]] const Instruction* find(uint64_t offset) const;

  [[nodiscard]] const Tally<Edge>& arcs() const { return arcs_; }
  [[nodiscard]] uint64_t arc(uint64_t from, uint64_t to) const;

  // Where an instruction has branched to in this binary, and how often. Returns are left out.
  [[nodiscard]] std::vector<std::pair<uint64_t, uint64_t>> targets_of(
      const Instruction& branch) const;

  // How often the function at `start` was entered, by any means but a loop of its own.
  [[nodiscard]] uint64_t entries(uint64_t start, uint64_t size) const;

 private:
  void expand_blocks(Code& code, uint64_t start, uint64_t end);
  void complete_arcs(std::span<const Tally<uint64_t>::Entry> calls);

  std::vector<Instruction> instructions_;
  Tally<Edge> arcs_;
  const Tally<Edge>& call_sites_;
};

}  // namespace iptng::analysis::counts
