#pragma once

#include <array>
#include <utility>

#include "code/run.hpp"

namespace iptng {

// The return addresses of the last 64 calls, as the processor keeps them to compress returns.
// It holds links, so that a return finds its run without a lookup.
class ReturnStack {
 public:
  static constexpr size_t capacity = 64;

  ReturnStack() = default;
  ReturnStack(const ReturnStack&) = delete;
  ReturnStack& operator=(const ReturnStack&) = delete;

  // A full stack drops its oldest entry.
  void push(const Link& link) {
    top_ = (top_ + 1) % capacity;
    ring_[top_] = &link;
  }
  void push(uint64_t address) { push(own_[(top_ + 1) % capacity] = Link(address, &elsewhere)); }

  [[nodiscard]] bool empty() const { return ring_[top_] == nullptr; }

  // The link is good until the next push.
  const Link& pop() {
    const Link& link = *std::exchange(ring_[top_], nullptr);
    top_ = (top_ - 1) % capacity;
    return link;
  }

  void clear() { ring_ = {}; }

  // Writes the addresses to the end of `room`, oldest first, and returns that part of it.
  [[nodiscard]] std::span<uint64_t> copy_to(std::span<uint64_t, capacity> room) const {
    size_t size = 0;
    for (; size < capacity && ring_[(top_ - size) % capacity] != nullptr; ++size) {
      room[capacity - 1 - size] = ring_[(top_ - size) % capacity]->address();
    }
    return room.last(size);
  }

  // Keeps the addresses, and stops pointing into runs.
  void unlink() {
    for (size_t slot = 0; slot < capacity; ++slot) {
      if (ring_[slot] != nullptr)
        ring_[slot] = &(own_[slot] = {ring_[slot]->address(), &elsewhere});
    }
  }

 private:
  size_t top_ = 0;
  std::array<const Link*, capacity> ring_{};  // Null where nothing is pushed.
  std::array<Link, capacity> own_;
};

}  // namespace iptng
