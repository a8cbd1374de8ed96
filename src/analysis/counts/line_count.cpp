#include "analysis/counts/line_count.hpp"

#include <algorithm>

namespace iptng::analysis::counts {
namespace {

using Node = FlowGraph::Node;
using Arcs = std::vector<FlowGraph::Arc>;

// Finds a cycle, takes the count of its weakest arc off all its arcs, and starts again until there
// is none. Returns the sum of what was taken. The arc that a node is trying is the last of its
// list.
uint64_t cancel_cycles(std::vector<Arcs> graph) {
  uint64_t rounds = 0;
  std::vector<bool> on_path(graph.size());
  std::vector<Node> path;
  const auto retreat = [&] {
    on_path[path.back()] = false;
    path.pop_back();
  };

  for (Node root = 0; root < graph.size(); ++root) {
    path = {root};
    while (!path.empty()) {
      on_path[path.back()] = true;
      Arcs& arcs = graph[path.back()];
      if (arcs.empty()) {
        retreat();
        continue;
      }
      const auto [next, count] = arcs.back();
      if (count == 0 || graph[next].empty()) {
        arcs.pop_back();
      } else if (!on_path[next]) {
        path.push_back(next);
      } else {
        const std::span cycle(std::ranges::find(path, next), path.end());
        uint64_t weakest = count;
        for (const Node node : cycle) weakest = std::min(weakest, graph[node].back().count);
        for (const Node node : cycle) graph[node].back().count -= weakest;
        rounds += weakest;
        while (path.back() != next) retreat();
      }
    }
  }
  return rounds;
}

}  // namespace

FlowGraph::FlowGraph(const Execution& execution) : execution_(execution) {
  // An instruction continues a block if the one before always led to it, and nothing else did.
  const Execution::Instruction* before = nullptr;
  for (const Execution::Instruction& each : execution.instructions()) {
    const bool continues = before != nullptr && before->count == each.count &&
                           execution.arc(before->offset, each.offset) == each.count;
    if (!continues) blocks_.push_back({each.count, {}});
    block_of_.push_back(blocks_.size() - 1);
    before = &each;
  }

  for (const auto& [arc, count] : execution.arcs()) {
    const Execution::Instruction* const from = execution.find(arc.from);
    const Execution::Instruction* const to = execution.find(arc.to);
    if (from == nullptr || to == nullptr) continue;
    const Node source = block_of_[index_of(*from)];
    const Node target = block_of_[index_of(*to)];
    if (source != target || to <= from) blocks_[source].arcs.push_back({target, count});
  }
}

void FlowGraph::find_blocks(uint64_t start, uint64_t end, std::vector<Node>& found) const {
  const auto instructions = execution_.between(start, end);
  if (instructions.empty()) return;
  const Node last = block_of_[index_of(instructions.back())];
  for (Node node = block_of_[index_of(instructions.front())]; node <= last; ++node) {
    found.push_back(node);
  }
}

uint64_t FlowGraph::passes(std::vector<Node> blocks) const {
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());

  uint64_t executions = 0;
  uint64_t from_inside = 0;
  std::vector<Arcs> inside;
  for (const Node node : blocks) {
    executions += blocks_[node].count;
    Arcs& kept = inside.emplace_back();
    for (const Arc& arc : blocks_[node].arcs) {
      const auto target = std::ranges::lower_bound(blocks, arc.to);
      if (target == blocks.end() || *target != arc.to) continue;
      kept.push_back({static_cast<Node>(target - blocks.begin()), arc.count});
      from_inside += arc.count;
    }
  }
  return executions - std::min(executions, from_inside) + cancel_cycles(std::move(inside));
}

}  // namespace iptng::analysis::counts
