#pragma once

#include <algorithm>
#include <cstring>

#include "bulk/jump_table.hpp"
#include "code/return_stack.hpp"

namespace iptng::bulk {

// A ReturnStack of nodes, for a loop that pushes without a branch. A push is a store and an
// addition; that it drops the oldest of a full stack is worked out at the next pop.
class NodeStack {
 public:
  static constexpr size_t capacity = ReturnStack::capacity;

  // The return addresses that a node pushes.
  struct Calls {
    static constexpr size_t max_size = 3;

    std::array<NodeId, max_size> ids{};
    uint32_t size = 0;
  };

  // The memory. A stack that is not cramped has room for the calls of any TNT.
  using Room = std::array<NodeId, 8 * capacity>;

  explicit NodeStack(Room& room) : top_(room.data()), floor_(top_) {}

  void push(NodeId id) { *top_++ = id; }

  void push(const Calls& calls) {
    std::memcpy(top_, static_cast<const void*>(&calls), sizeof calls);
    top_ += calls.size;
  }

  // Oldest first.
  [[nodiscard]] std::span<NodeId> entries() {
    floor_ += std::max<ptrdiff_t>(top_ - floor_ - static_cast<ptrdiff_t>(capacity), 0);
    return {floor_, top_};
  }

  // entries() must have just shown that there is one.
  NodeId pop() { return *--top_; }

  [[nodiscard]] bool is_cramped(const Room& room) const {
    return top_ >= room.data() + room.size() - 3 * capacity;
  }
  void make_room(Room& room) {
    if (!is_cramped(room)) return;
    top_ = std::ranges::copy(entries(), room.data()).out;
    floor_ = room.data();
  }

 private:
  NodeId* top_;
  NodeId* floor_;
};

}  // namespace iptng::bulk
