// Remembers where a few packets lead from a node, so that their branches take one lookup together.
//
// A *group* is up to seven bytes of TNTs and PADs just as they lie in the trace, with the TIP or
// TIP.PGD behind them: up to 43 branches. The memo has one *transition* for each pair of a node and
// a group that has occurred. Following a trace is then one lookup and one increment for each group,
// with no branch that depends on the packets. Counts go to the graph only in the end. For example:
//
//     A:  dec ecx       TNT  taken, taken, not taken   (the byte 1c)
//         jnz A
//     B:  ret           TIP  C
//
// The first time that these two packets come at node A, learn() follows them through the graph. It
// stores the transition (A, 1c, C) -> C, with the *route* A taken, A taken, A not taken, B. From
// then on, the same packets at A only add one to that transition. If it has reached 1,000, flush()
// counts 2,000 edges from A to A, 1,000 from A to B, and 1,000 from B to C.
//
// It keeps no return stack, so it serves only traces without return compression. With that, each
// return would need a lookup of its own, in a table too large for the processor's caches: on a
// compiler's trace, a step from node to node for each outcome took 26 ms, and such a memo 44.
#pragma once

#include "bulk/graph.hpp"

namespace iptng::bulk {

// A group, and the node at which it comes.
struct PacketGroup {
  enum class End : uint32_t { none, tip, disable, silent_disable };

  uint64_t tnts = 0;     // The first is in the low byte.
  uint64_t address = 0;  // The address in the TIP or TIP.PGD, or 0.
  NodeId node = 0;
  End end = End::none;
};

struct alignas(32) Transition {
  uint64_t tnts = 0;
  uint64_t address = 0;
  uint32_t key = 0;  // The group's node and its kind of end.
  NodeId next = 0;   // 0 after a disable.
  uint64_t count = 0;

  static uint32_t key_of(const PacketGroup& group) {
    return 4 * group.node + static_cast<uint32_t>(group.end);
  }
};

// Methods that are not const throw std::bad_alloc.
class Memo {
 public:
  // An entry of the index. It repeats where its transition leads, so that the next lookup waits for
  // one load and not for two.
  struct Slot {
    uint32_t id = 0;  // Of the transition; 0 in an empty slot.
    NodeId next = 0;
  };

  // What the hot loop keeps in registers. Valid until learn() or clear().
  //
  // Transitions lie in the order in which they were learnt, behind an index. That is one more load
  // than with a table of them, but far fewer pages and cache lines.
  struct View {
    Transition* transitions;
    Slot* slots;
    size_t mask;
    uint32_t* counted_end;

    // The slot is empty if the group is new.
    [[nodiscard]] Slot& slot_for(const PacketGroup& group) const {
      // The node is mixed in last, since it is the only input that waits for the previous lookup.
      const uint64_t mixed = (group.tnts + std::rotl(group.address, 24)) * 0x9e3779b97f4a7c15;
      const uint32_t key = Transition::key_of(group);
      for (size_t place = static_cast<size_t>(mixed >> 44) + group.node;; ++place) {
        Slot& slot = slots[place & mask];
        const Transition& known = transitions[slot.id];
        if (known.key == key && known.tnts == group.tnts && known.address == group.address)
            [[likely]] {
          return slot;
        }
        if (slot.id == 0) return slot;
      }
    }

    void count(uint32_t id) {
      if (transitions[id].count++ == 0) [[unlikely]]
        *counted_end++ = id;
    }
  };

  // It takes at most `limit` bytes, or 64 KiB if that is more. When it is full, it starts over.
  Memo(Graph& graph, uint64_t limit);

  View& view() { return view_; }

  // Adds a transition. False if the group does not fit the code, or needs care.
  bool learn(const PacketGroup& group);

  // Learning a group costs several times what following its nodes does. In a trace that seldom
  // repeats itself, the memo is therefore given up: when it has learnt more than a first 16,384
  // groups, and one for each 32 bytes that it has served.
  void begin_trace() { balance_ = 16384 * cost_of_learning; }
  void credit(size_t bytes) { balance_ += static_cast<int64_t>(bytes); }
  [[nodiscard]] bool pays() const { return balance_ > 0; }

  // The last node that a transition executes.
  [[nodiscard]] NodeId last_node(uint32_t id) const { return routes_[id].last; }

  // Moves the counts to the graph.
  void flush();

  // Call flush() first.
  void clear();

 private:
  static constexpr int64_t cost_of_learning = 32;

  // A way, and how often a route takes it.
  struct Passes {
    Way way : 26;
    uint32_t times : 6;
  };
  static_assert(4 * Graph::max_nodes <= 1 << 26);

  // What a transition executes: some of ways_, and then perhaps the node of its last packet.
  struct Route {
    uint32_t first_way = 0;
    NodeId last = 0;
    uint8_t way_count = 0;
    uint8_t blocks_before_disable = 0;
  };

  NodeId follow_tnts(const PacketGroup& group, Route& route);
  void index(size_t slot_count);

  Graph& graph_;
  size_t max_transitions_;
  int64_t balance_ = 0;
  std::vector<Transition> transitions_;
  std::vector<Route> routes_;  // In step with transitions_.
  std::vector<Passes> ways_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> counted_;  // Up to view_.counted_end, the transitions that have a count.
  View view_{};
};

}  // namespace iptng::bulk
