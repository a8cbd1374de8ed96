// The code that one thread has reached, in the shape that counting needs, with the counts.
//
// A *node* goes from an address to the next branch that needs trace, as a run does. It is a chain
// of the code cache's blocks, for one address space and mode, so it may cross from section to
// section. It copies the little that it needs of them, and so pins nothing. Only the ways out of
// nodes are counted; the blocks and edges inside follow from those in the end.
//
// Where the chain meets code that needs care (missing, in plain callback memory, a write to CR3,
// or a cycle), the node is left *open*, and the instruction decoder has to take it.
#pragma once

#include "bulk/node_stack.hpp"
#include "bulk/tally.hpp"
#include "code/navigator.hpp"

namespace iptng::bulk {

struct Node {
  static constexpr size_t max_blocks = 32;

  uint64_t ip = 0;
  uint32_t context = 0;
  uint32_t attempt = 0;  // When it was last built; 0 if never.
  uint32_t first_block = 0;
  uint8_t block_count = 0;
  x86::Successor exit = x86::Successor::following;

  [[nodiscard]] bool is_open() const { return exit < x86::Successor::conditional; }
};

// A node times two, and one more for an outcome of taken.
using Way = uint32_t;

// The hot loop needs two small things of a node, which lie in the order in which nodes were first
// reached. The one that the next step waits for is the denser: where each way leads. That is 0 if
// the step needs care, or else a node or one of these.
constexpr NodeId by_tip = 1;    // The first way of a node that can take a TIP.
constexpr NodeId by_stack = 2;  // The second of a return.

struct alignas(32) Junction {
  static constexpr uint64_t never = UINT64_MAX;

  NodeStack::Calls calls;

  // Less one, so that the increment itself tells of the first.
  std::array<uint64_t, 2> counts{never, never};
};

// Methods that are not const throw std::bad_alloc, and may move the nodes.
class Graph {
 public:
  // About 250 MiB with all that belongs to them. The caller must then clear() the graph.
  static constexpr size_t max_nodes = 1 << 20;

  // What the hot loop keeps in registers. Valid until a node is added.
  struct View {
    const NodeId* exits;
    Junction* junctions;
    Way* counted_end;

    // Each step waits for this load, so no arithmetic may come before it: a tenth of the time is at
    // stake. The prefetch is for the nodes that came next the first time.
    [[nodiscard]] NodeId exit(size_t id, size_t taken) const {
      const NodeId* column = exits + taken;
      asm("" : "+r"(column));
      const NodeId next = column[2 * id];
      __builtin_prefetch(exits + size_t{2} * next + 8);
      return next;
    }

    void count(size_t id, size_t taken, uint64_t times) {
      uint64_t& count = junctions[id].counts[taken];
      if (__builtin_add_overflow(count, times, &count)) [[unlikely]]
        *counted_end++ = static_cast<Way>(2 * id + taken);
    }
  };

  Graph(Image& image, Tally& tally);

  // Whether nodes have become wrong, since the image has changed other than by growing.
  [[nodiscard]] bool is_stale() const { return code_.image().revision() != revision_; }
  [[nodiscard]] bool is_full() const { return nodes_.size() >= max_nodes; }

  // There must be no counts.
  void clear();

  // Lets open nodes be built again, once.
  void retry() { ++attempt_; }

  uint32_t context_id(const Context& context);

  // 0 if there is none yet.
  NodeId find_target(uint32_t context, uint64_t ip) {
    Target& target = targets_[(ip * 0x9e3779b97f4a7c15 >> 32) % targets_.size()];
    if (target.ip != ip || target.context != context || target.id == 0) [[unlikely]]
      target = {ip, context, slots_[slot_for(context, ip)]};
    return target.id;
  }

  // A node that may not be built yet.
  NodeId node_at(uint32_t context, uint64_t ip) {
    const NodeId id = slots_[slot_for(context, ip)];
    return id != 0 ? id : add_node(context, ip);
  }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }

  const Node& built(NodeId id) {
    if (nodes_[id].is_open()) build(id);
    return nodes_[id];
  }

  // Of a built node that ends in a conditional branch.
  NodeId successor(NodeId id, bool taken) {
    const NodeId next = exits_[2 * id + taken];
    return next != 0 ? next : link(id, taken);
  }

  [[nodiscard]] std::span<const Block> blocks(NodeId id) const {
    return {blocks_.data() + nodes_[id].first_block, nodes_[id].block_count};
  }

  // How many blocks of a node run if the next packet is a TIP.PGD, with that address. 0 if tracing
  // ends neither between two of them nor behind the last.
  size_t blocks_before_disable(NodeId id, std::optional<uint64_t> target);

  // Each counts executions of a built node, and the edge out of it if there is one.
  View& view() { return view_; }
  void count_jumps(std::span<const JumpTable::Batch::value_type> batch);
  void count_jump(NodeId from, NodeId to, uint64_t times);
  void count_disable(NodeId id, size_t block_count, uint64_t times) {
    count_jump(id, static_cast<NodeId>(disabled + block_count), times);
  }

  // Moves the counts to the tally.
  void flush();

 private:
  static constexpr NodeId disabled = 1U << 31;  // In the jump table, plus a number of blocks.

  // The index takes two misses in the processor's cache. A few of these in front of it take none.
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
  std::optional<Block> read_block(uint64_t ip);
  void build(NodeId id);
  void build_junction(NodeId id);
  [[nodiscard]] size_t count_calls(NodeId id) const;
  void add_blocks(NodeId id, size_t block_count, uint64_t times);
  void add_edge(NodeId id, uint64_t to, uint64_t times);
  void flush_jumps();

  Tally& tally_;
  Navigator code_;
  Link link_;
  uint64_t revision_ = 0;
  uint64_t generation_ = 0;
  uint32_t attempt_ = 1;

  std::vector<Node> nodes_;
  std::vector<NodeId> exits_;  // By way.
  std::vector<Junction> junctions_;
  std::vector<NodeId> slots_;
  std::array<Target, 2048> targets_;
  std::vector<Block> blocks_;
  std::vector<Context> contexts_;
  std::map<Context, uint32_t> context_ids_;

  std::vector<Way> counted_;  // Up to view_.counted_end, those that have a count.
  JumpTable jumps_;
  View view_{};
};

}  // namespace iptng::bulk
