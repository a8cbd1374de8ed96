// How often a line of source ran, in gcov's sense.
//
// Take the basic blocks that hold any code of the line. The count is how often control entered that
// set from outside, plus how often it went round a loop inside it. So a statement counts once each
// time, however many instructions it has and however they are mixed with those of other lines, and
// `for (i = 0; i < 3; i++) sum += i;` counts 4.
#pragma once

#include <vector>

#include "analysis/counts/execution.hpp"

namespace iptng::analysis::counts {

// The basic blocks of a binary that ran, and the arcs between them.
class FlowGraph {
 public:
  using Node = size_t;

  struct Arc {
    Node to;
    uint64_t count;
  };

  // `execution` must outlive the graph.
  explicit FlowGraph(const Execution& execution);

  // Appends the blocks that have an instruction from `start` up to `end`.
  void find_blocks(uint64_t start, uint64_t end, std::vector<Node>& found) const;

  // The count of a line whose code is in `blocks`, which may repeat.
  [[nodiscard]] uint64_t passes(std::vector<Node> blocks) const;

 private:
  struct BasicBlock {
    uint64_t count;
    std::vector<Arc> arcs;
  };

  [[nodiscard]] size_t index_of(const Execution::Instruction& instruction) const {
    return static_cast<size_t>(&instruction - execution_.instructions().data());
  }

  const Execution& execution_;
  std::vector<Node> block_of_;  // By the index of an instruction.
  std::vector<BasicBlock> blocks_;
};

}  // namespace iptng::analysis::counts
