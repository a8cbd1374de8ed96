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

  // The memory. A stack that is not cramped has room for `capacity` more pushes.
  using Room = std::array<NodeId, 8 * capacity>;

  explicit NodeStack(Room& room) : top_(room.data()), floor_(top_) {}

  void push(NodeId id) { *top_++ = id; }

  // Those before the first 0.
  void push(const std::array<NodeId, 2>& ids) {
    std::memcpy(top_, ids.data(), sizeof ids);
    top_ += (ids[0] != 0 ? 1 : 0) + (ids[1] != 0 ? 1 : 0);
  }

  // Oldest first.
  [[nodiscard]] std::span<NodeId> entries() {
    floor_ += std::max<ptrdiff_t>(top_ - floor_ - static_cast<ptrdiff_t>(capacity), 0);
    return {floor_, top_};
  }

  // Call entries() first.
  void pop() { --top_; }

  [[nodiscard]] bool is_cramped(const Room& room) const {
    return top_ >= room.data() + room.size() - 2 * capacity;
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
