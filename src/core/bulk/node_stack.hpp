#pragma once

#include <algorithm>
#include <cstring>

#include "bulk/jump_table.hpp"
#include "code/return_stack.hpp"

namespace iptng::bulk {

// A ReturnStack of nodes, in memory that its owner gives it. It creeps upward there as it drops its
// oldest entries, until make_room() moves it back.
class NodeStack {
 public:
  static constexpr size_t capacity = ReturnStack::capacity;

  // The return addresses that a node pushes.
  struct Calls {
    static constexpr size_t max_size = 3;

    std::array<NodeId, max_size> ids{};
    uint32_t size = 0;
  };

  explicit NodeStack(std::span<NodeId> room) : top_(room.data()), floor_(top_) {}

  void push(NodeId id) { push(Calls{{id}, 1}); }

  // It writes one word more than Calls::max_size.
  void push(const Calls& calls) {
    std::memcpy(top_, static_cast<const void*>(&calls), sizeof calls);
    top_ += calls.size;
    if (top_ - floor_ > static_cast<ptrdiff_t>(capacity)) [[unlikely]]
      floor_ = top_ - capacity;
  }

  [[nodiscard]] bool empty() const { return top_ == floor_; }
  NodeId pop() { return *--top_; }

  // Oldest first.
  [[nodiscard]] std::span<NodeId> entries() const { return {floor_, top_}; }

  // Afterwards it lies in the first 2 * capacity words of its room.
  void make_room(std::span<NodeId> room) {
    if (floor_ - room.data() < static_cast<ptrdiff_t>(capacity)) return;
    top_ = std::ranges::copy(entries(), room.data()).out;
    floor_ = room.data();
  }

 private:
  NodeId* top_;
  NodeId* floor_;
};

}  // namespace iptng::bulk
