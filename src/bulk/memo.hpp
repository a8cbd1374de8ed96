// What a few packets do at a node, remembered and counted.
//
// A *symbol* is up to seven bytes of TNTs and PADs just as they lie in the trace, with the TIP or
// TIP.PGD behind them: up to 43 branches. The memo has one *transition* for each pair of a node and
// a symbol that has occurred. Following a trace is then one lookup and one increment for each
// symbol, with no branch that depends on the packets. Counts go to the graph only in the end.
//
// It keeps no return stack, so it serves only traces without return compression. With that, each
// return would need a lookup of its own, in a table too large for the processor's caches: on a
// compiler's trace, a step from node to node for each outcome took 26 ms, and such a memo 44.
#pragma once

#include "bulk/graph.hpp"

namespace iptng::bulk {

struct Symbol {
  enum class End : uint32_t { none, tip, disable, silent_disable };

  uint64_t tnts = 0;     // The first is in the low byte.
  uint64_t address = 0;  // That of the last packet, or 0.
  NodeId node = 0;
  End end = End::none;
};

struct alignas(32) Transition {
  uint64_t tnts = 0;
  uint64_t address = 0;
  uint32_t key = 0;  // The rest of the symbol.
  NodeId next = 0;   // 0 after a disable.
  uint64_t count = 0;

  static uint32_t key_of(const Symbol& symbol) {
    return 4 * symbol.node + static_cast<uint32_t>(symbol.end);
  }
};

// Methods that are not const throw std::bad_alloc.
class Memo {
 public:
  // What the hot loop keeps in registers. Valid until learn() or clear().
  //
  // Transitions lie in the order in which they were learnt, behind an index. That is one more load
  // than with a table of them, but far fewer pages and cache lines.
  struct View {
    Transition* transitions;
    uint32_t* slots;
    size_t mask;
    uint32_t* counted_end;

    // It holds the number of the symbol's transition, or else 0.
    [[nodiscard]] uint32_t& slot_for(const Symbol& symbol) const {
      // The node comes in last, since it is what the last lookup has to give.
      const uint64_t mixed = symbol.tnts * 0x9e3779b97f4a7c15 + symbol.address * 0xc2b2ae3d27d4eb4f;
      const uint32_t key = Transition::key_of(symbol);
      for (size_t slot = (mixed >> 44) + size_t{5} * symbol.node;; ++slot) {
        uint32_t& id = slots[slot & mask];
        const Transition& known = transitions[id];
        if (known.key == key && known.tnts == symbol.tnts && known.address == symbol.address)
            [[likely]] {
          return id;
        }
        if (id == 0) return id;
      }
    }

    // Returns where it leads.
    NodeId take(uint32_t id) {
      if (transitions[id].count++ == 0) [[unlikely]]
        *counted_end++ = id;
      return transitions[id].next;
    }
  };

  // It takes at most `limit` bytes, or 64 KiB if that is more. When it is full, it starts over.
  Memo(Graph& graph, uint64_t limit);

  View& view() { return view_; }

  // Adds a transition. False if the symbol does not fit the code, or needs care.
  bool learn(const Symbol& symbol);

  // Learning a symbol costs several times what following its nodes does. In a trace that seldom
  // repeats itself, the memo is therefore given up: when it has learnt more than a first 16,384
  // symbols, and one for each 32 bytes that it has served.
  void begin_trace() { balance_ = 16384 * cost_of_learning; }
  void credit(size_t bytes) { balance_ += static_cast<int64_t>(bytes); }
  [[nodiscard]] bool pays() const { return balance_ > 0; }

  // The last node that a transition executes.
  [[nodiscard]] NodeId last_node(uint32_t id) const { return routes_[id].last; }

  // Moves the counts to the graph.
  void flush();

  // There must be no counts.
  void clear();

 private:
  static constexpr int64_t cost_of_learning = 32;

  // What a transition executes: some of ways_, and then perhaps the node of its last packet.
  struct Route {
    uint32_t first_way = 0;
    NodeId last = 0;
    uint8_t way_count = 0;
    uint8_t blocks_before_disable = 0;
  };

  NodeId follow_tnts(const Symbol& symbol, Route& route);
  void index(size_t slot_count);

  Graph& graph_;
  size_t max_transitions_;
  int64_t balance_ = 0;
  std::vector<Transition> transitions_;
  std::vector<Route> routes_;  // Of the same numbers.
  std::vector<Way> ways_;
  std::vector<uint32_t> slots_;
  std::vector<uint32_t> counted_;  // Up to view_.counted_end, the transitions that have a count.
  View view_{};
};

}  // namespace iptng::bulk
