// The code that one thread has reached, in the shape that counting needs, with the counts.
//
// A *node* goes from an address to the next branch that needs trace, as a run does. It is a chain
// of blocks, for one address space and mode, so it may cross from section to
// section. It copies the little that it needs of them, and so pins nothing. Only the ways out of
// nodes are counted; the blocks and edges inside follow from those in the end.
//
// Where the chain meets code that needs care (missing, in plain callback memory, a write to CR3,
// or a cycle), the node is left *open*, and the instruction decoder has to take it.
#pragma once

#include "bulk/node_stack.hpp"
#include "bulk/tally.hpp"
#include "code/navigator.hpp"
#include "platform/compiler.hpp"

namespace iptng::bulk {

struct Node {
  static constexpr size_t max_blocks = 32;

  uint64_t ip = 0;
  uint32_t context = 0;
  uint32_t attempt = 0;  // The graph's attempt_ when it was last built; 0 if never.
  uint32_t first_block = 0;
  uint8_t block_count = 0;
  uint8_t call_count = 0;
  x86::Successor exit = x86::Successor::following;

  [[nodiscard]] bool is_open() const { return exit < x86::Successor::conditional; }
};

// One of the two ways out of a node: 2 * id for not taken, and 2 * id + 1 for taken.
using Way = uint32_t;

// The hot loop reads three tables, all in the order in which nodes were first reached. The first
// says where each way leads, and is kept dense because the next step waits for it. An entry there
// is a node, or 0 if the step needs care, or one of these two marks.
constexpr NodeId by_tip = 1;    // In the not-taken way: a TIP gives the target.
constexpr NodeId by_stack = 2;  // In the taken way of a return: the return stack gives it.

// Added to an entry other than 0 if the node pushes return addresses, which the second table has.
constexpr NodeId with_calls = 1U << 31;

// The third table has each way's count minus one, and so starts with this. The first increment then
// overflows, which tells the loop to list the way as counted, without a comparison.
constexpr uint64_t never_counted = UINT64_MAX;

// Methods that are not const throw std::bad_alloc, and may move the nodes.
class Graph {
 public:
  // About 250 MiB with all that belongs to them. The caller must then clear() the graph.
  static constexpr size_t max_nodes = 1 << 20;

  // What the hot loop keeps in registers. Valid until a node is added.
  struct View {
    const NodeId* exits;
    const NodeStack::Calls* calls;
    uint64_t* counts;
    Way* counted_end;

    // Each step waits for this load, so no arithmetic may come before it: a tenth of the time is at
    // stake.
    [[nodiscard]] NodeId exit(size_t id, size_t taken) const {
      return opaque(exits + taken)[2 * id];
    }

    void count(size_t way, uint64_t times) {
      if (add_overflows(counts[way], times)) [[unlikely]]
        *counted_end++ = static_cast<Way>(way);
    }
  };

  Graph(Image& image, Tally& tally);

  // Whether nodes have become wrong, since the image has changed other than by growing.
  [[nodiscard]] bool is_stale() const { return code_.image().revision() != revision_; }
  [[nodiscard]] bool is_full() const { return nodes_.size() >= max_nodes; }

  // Call flush() first.
  void clear();

  // Lets open nodes be built again, once.
  void retry() { ++attempt_; }

  uint32_t context_id(const Context& context);

  // The node at `ip`, or 0 if there is none yet.
  NodeId find_target(uint32_t context, uint64_t ip) {
    Target& target = targets_[static_cast<size_t>(ip * 0x9e3779b97f4a7c15 >> 32) % targets_.size()];
    if (target.ip != ip || target.context != context || target.id == 0) [[unlikely]]
      target = {ip, context, slots_[slot_for(context, ip)]};
    return target.id;
  }

  // The node at `ip`, which is added if it is new. It may not be built yet.
  NodeId node_at(uint32_t context, uint64_t ip) {
    const NodeId id = slots_[slot_for(context, ip)];
    return id != 0 ? id : add_node(context, ip);
  }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }

  const Node& built(NodeId id) {
    if (nodes_[id].is_open()) build(id);
    return nodes_[id];
  }

  // Where an outcome leads, from a built node that ends in a conditional branch.
  NodeId successor(NodeId id, bool taken) {
    const NodeId next = exits_[2 * id + taken] & ~with_calls;
    return next != 0 ? next : link(id, taken);
  }

  [[nodiscard]] std::span<const BasicBlock> blocks(NodeId id) const {
    return {blocks_.data() + nodes_[id].first_block, nodes_[id].block_count};
  }

  // Whether one of the instructions of a built node starts at `ip`.
  bool has_instruction_at(NodeId id, uint64_t ip);

  // How many blocks of a node run if the next packet is a TIP.PGD, with that address. 0 if tracing
  // ends neither between two of them nor behind the last.
  size_t blocks_before_disable(NodeId id, std::optional<uint64_t> target);

  // Each counts executions of a built node, and the edge out of it if there is one.
  View& view() { return view_; }
  JumpTable& jumps() { return jumps_; }
  void count_jumps(std::span<const JumpTable::Pair> batch);
  void count_jump(NodeId from, NodeId to, uint64_t times);
  void count_disable(NodeId id, size_t block_count, uint64_t times) {
    count_jump(id, static_cast<NodeId>(disabled + block_count), times);
  }

  // Moves the counts to the tally.
  void flush();

 private:
  static constexpr NodeId disabled = 1U << 31;  // In the jump table, plus a number of blocks.

  // A small cache of recent targets. It stays in the processor's cache, where a lookup in slots_
  // would miss twice.
  struct Target {
    uint64_t ip = 0;
    uint32_t context = 0;
    NodeId id = 0;
  };

  [[nodiscard]] size_t slot_for(uint32_t context, uint64_t ip) const {
    const size_t mask = slots_.size() - 1;
    for (size_t slot = hash_of_address(ip, context);; ++slot) {
      const NodeId id = slots_[slot & mask];
      if ((nodes_[id].ip == ip && nodes_[id].context == context) || id == 0) return slot & mask;
    }
  }
  NodeId add_node(uint32_t context, uint64_t ip);
  NodeId link(NodeId id, bool taken);
  const Run* find_run(uint64_t ip);
  std::optional<BasicBlock> read_block(uint64_t ip);
  std::optional<BasicBlock> read_runs(uint64_t ip);
  void enter(const Node& node);
  void build(NodeId id);
  void fill_hot_tables(NodeId id);
  uint32_t add_blocks(NodeId id, size_t block_count, uint64_t times);
  void flush_jumps();

  Tally& tally_;
  Navigator code_;
  Link link_;
  uint64_t revision_ = 0;
  uint64_t generation_ = 0;
  uint32_t attempt_ = 1;

  std::vector<Node> nodes_;
  std::vector<NodeId> exits_;  // By way.
  std::vector<NodeStack::Calls> calls_;
  std::vector<uint64_t> counts_;  // By way.
  std::vector<NodeId> slots_;
  std::array<Target, 2048> targets_;
  std::vector<BasicBlock> blocks_;
  std::vector<Context> contexts_;
  std::map<Context, uint32_t> context_ids_;

  std::vector<Way> counted_;  // Up to view_.counted_end, those that have a count.
  JumpTable jumps_;
  View view_{};
};

}  // namespace iptng::bulk
