// The code that one thread has reached, in the shape that counting needs.
//
// A *node* goes from an address to the next branch that needs trace, as a run does. It is a chain
// of the code cache's blocks, for one address space and mode, so it may cross from section to
// section. It copies the little that it needs of them, and so pins nothing.
//
// Where the chain meets code that needs care (missing, in plain callback memory, a write to CR3,
// or a cycle), the node is left *open*, and the instruction decoder has to take it.
#pragma once

#include "bulk/tally.hpp"
#include "code/navigator.hpp"

namespace iptng::bulk {

using NodeId = uint32_t;  // 0 is none.

struct Node {
  static constexpr size_t max_blocks = 32;
  static constexpr size_t max_calls = 8;

  uint64_t ip = 0;
  uint32_t context = 0;
  uint32_t attempt = 0;  // When it was last built; 0 if never.
  uint32_t first_block = 0;
  uint32_t first_call = 0;
  std::array<NodeId, 2> next{};  // Of a conditional branch: not taken, and taken.
  uint8_t block_count = 0;
  uint8_t call_count = 0;
  x86::Successor exit = x86::Successor::following;

  // Executions that are not yet in a tally: [1] with a conditional branch taken, [0] all others.
  std::array<uint64_t, 2> counts{};

  [[nodiscard]] bool is_open() const { return exit < x86::Successor::conditional; }
};

// Methods that are not const throw std::bad_alloc, and may move the nodes.
class Graph {
 public:
  // About 150 MiB with the blocks. The caller must then clear() the graph.
  static constexpr size_t max_nodes = 1 << 20;

  explicit Graph(Image& image);

  // Whether nodes have become wrong, since the image has changed other than by growing.
  [[nodiscard]] bool is_stale() const { return code_.image().revision() != revision_; }
  [[nodiscard]] bool is_full() const { return nodes_.size() >= max_nodes; }
  void clear();

  // Lets open nodes be built again, once.
  void retry() { ++attempt_; }

  uint32_t context_id(const Context& context);
  [[nodiscard]] const Context& context(const Node& node) const { return contexts_[node.context]; }

  // A node that may not be built yet.
  NodeId node_at(uint32_t context, uint64_t ip) {
    const NodeId id = slot_for(context, ip);
    return id != 0 ? id : add_node(context, ip);
  }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }

  const Node& built(NodeId id) {
    if (nodes_[id].is_open()) [[unlikely]]
      build(id);
    return nodes_[id];
  }

  // Of a built node that ends in a conditional branch.
  NodeId successor(NodeId id, bool taken) {
    const NodeId next = nodes_[id].next[taken ? 1 : 0];
    return next != 0 ? next : link(id, taken);
  }

  [[nodiscard]] std::span<const Block> blocks(const Node& node) const {
    return {blocks_.data() + node.first_block, node.block_count};
  }

  // The return addresses that a node pushes.
  [[nodiscard]] std::span<const NodeId> calls(const Node& node) const {
    return {calls_.data() + node.first_call, node.call_count};
  }

  // Counts a node, with the edge out of it if that is conditional.
  void count(NodeId id, bool taken, uint64_t times) {
    std::array<uint64_t, 2>& counts = nodes_[id].counts;
    if ((counts[0] | counts[1]) == 0) counted_.push_back(id);
    counts[taken ? 1 : 0] += times;
  }

  // Counts the first `block_count` blocks of a node, and the edges between them.
  void count_blocks(const Node& node, size_t block_count, uint64_t times, Tally& tally) const;

  // Moves the nodes' counts to `tally`.
  void flush(Tally& tally);

 private:
  NodeId& slot_for(uint32_t context, uint64_t ip) {
    const size_t mask = slots_.size() - 1;
    for (size_t slot = (ip + context) * 0x9e3779b97f4a7c15 >> 32;; ++slot) {
      NodeId& id = slots_[slot & mask];
      if (id == 0 || (nodes_[id].ip == ip && nodes_[id].context == context)) return id;
    }
  }
  NodeId add_node(uint32_t context, uint64_t ip);
  NodeId link(NodeId id, bool taken);
  void build(NodeId id);
  std::optional<Block> read_block(uint64_t ip);

  Navigator code_;
  uint64_t revision_ = 0;
  uint64_t generation_ = 0;
  uint32_t attempt_ = 1;

  std::vector<Node> nodes_;
  std::vector<NodeId> slots_;
  std::vector<Block> blocks_;
  std::vector<NodeId> calls_;
  std::vector<NodeId> counted_;
  std::vector<Context> contexts_;
  std::map<Context, uint32_t> context_ids_;
};

}  // namespace iptng::bulk
