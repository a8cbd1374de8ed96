// What a packet does at a node, remembered and counted.
//
// A TNT byte takes execution through up to six nodes, a TIP through one. The memo has one
// *transition* for each pair of a node and a packet that has occurred: where it ends, and the
// return addresses that it leaves on the stack. Following a trace is then one lookup and one
// increment for each packet. Counts are spread over nodes and edges only at the end.
//
// A compressed return whose call lies in the same transition is part of it. Any other depends on
// the stack, so the transition stops before it, and its `next` is the key of what remains:
//
//     (A, TNT 01101)         ends at return node R, with 101 left
//     (R, return + 01, x)    pops x, and takes 01 from there
#pragma once

#include <optional>

#include "bulk/graph.hpp"

namespace iptng::bulk {

// A node, and in the low byte what happens to it.
using Key = uint32_t;

namespace code {
constexpr uint8_t silent_disable = 0;  // A TIP.PGD without an address.
constexpr uint8_t tip = 1;
constexpr uint8_t disable = 2;
// Any other even code is a TNT's byte. One more is a compressed return, then those outcomes.
}  // namespace code

constexpr Key key_of(NodeId node, uint8_t code = 0) { return node << 8 | code; }
constexpr NodeId node_of(Key key) { return key >> 8; }
constexpr uint8_t code_of(Key key) { return static_cast<uint8_t>(key); }

struct Symbol {
  Key key = 0;
  uint64_t address = 0;  // That of the packet or the stack; 0 for a TNT.
};

struct alignas(32) Transition {
  uint64_t address = 0;
  Key key = 0;   // 0 in an empty slot.
  Key next = 0;  // With a code if a return is left to do. 0 after a disable.
  uint64_t count = 0;
  uint32_t first_push = 0;
  uint8_t push_count = 0;
  uint8_t peak = 0;   // The most that it has on the stack at once.
  bool idle = false;  // It executes nothing: the first outcome is a return's.
};

// Methods that are not const throw std::bad_alloc.
class Memo {
 public:
  static constexpr size_t max_pushes = 7 * Node::max_calls;
  static constexpr size_t push_padding = 2;  // So many can be read from any first_push.

  // What the hot loop keeps in registers. Valid until learn() or clear().
  struct View {
    Transition* slots;
    size_t mask;
    const uint64_t* pushes;
    Transition** used_end;

    // Nodes are numbered as they are reached, so they need no mixing. That keeps the multiplication
    // out of the chain from one transition to the next.
    [[nodiscard]] Transition* slot_for(NodeId node, uint8_t code, uint64_t address) const {
      const Key key = key_of(node, code);
      for (size_t slot = node + ((address * 256 + code) * 0x9e3779b97f4a7c15 >> 40);; ++slot) {
        Transition* const found = &slots[slot & mask];
        if (found->key == key && found->address == address) [[likely]]
          return found;
        if (found->key == 0) return found;
      }
    }

    void count(Transition& transition) {
      *used_end = &transition;
      used_end += transition.count++ == 0 ? 1 : 0;
    }
  };

  // It takes at most `limit` bytes, or a few kilobytes. Counts that have no room go to `tally`.
  Memo(Graph& graph, Tally& tally, size_t limit);

  View& view() { return view_; }

  // Null if the instruction decoder has to take the symbol.
  Transition* find_or_learn(const Symbol& symbol) {
    Transition* const known =
        view_.slot_for(node_of(symbol.key), code_of(symbol.key), symbol.address);
    return known->key != 0 ? known : learn(symbol);
  }

  // The last block that a symbol executes, if an edge leaves it. It must not be idle.
  const Block* last_branch(const Symbol& symbol);

  // Each sets the counts to zero. The first adds them to the tally.
  void flush();
  void discard();

  // Forgets the transitions, with their counts.
  void clear();

 private:
  struct Effect {
    Key next = 0;
    size_t depth = 0;
    size_t peak = 0;
    std::array<NodeId, max_pushes> stack;

    void push(std::span<const NodeId> calls) {
      for (const NodeId call : calls) stack[depth++] = call;
      peak = std::max(peak, depth);
    }
  };

  template <class Visit>
  bool follow(const Symbol& symbol, Effect& effect, Visit visit);
  size_t blocks_before_disable(const Symbol& symbol);
  bool disable(const Symbol& symbol, Effect& effect);
  Transition* learn(const Symbol& symbol);
  void spread(const Transition& transition);
  void make_room();
  void resize(size_t slot_count);

  Graph& graph_;
  Tally& tally_;
  size_t max_slots_;
  size_t size_ = 0;
  std::vector<Transition> slots_;
  std::vector<Transition*> used_;  // Up to view_.used_end, those that have a count.
  std::vector<uint64_t> pushes_;
  View view_{};
};

}  // namespace iptng::bulk
