#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace iptng::bulk {

using NodeId = uint32_t;  // 0 is none.

// Counts by pair of nodes: a hash table with linear probing, emptied in proportion to its use.
class JumpTable {
 public:
  struct Jump {
    NodeId from = 0;  // 0 in an empty slot.
    NodeId to = 0;
    uint64_t count = 0;
  };

  // The hot loop only lists its jumps, so that their misses in the cache overlap here.
  using Batch = std::array<std::array<NodeId, 2>, 512>;

  // Both throw std::bad_alloc.
  void add(std::span<const Batch::value_type> batch) {
    for (const auto& [from, to] : batch) __builtin_prefetch(&slots_[home_of(from, to) & mask_]);
    for (const auto& [from, to] : batch) add(from, to, 1);
  }
  void add(NodeId from, NodeId to, uint64_t count) {
    Jump& jump = slot_for(from, to);
    if (jump.from != 0) [[likely]] {
      jump.count += count;
      return;
    }
    used_.push_back(&jump);
    jump = {from, to, count};
    if (2 * used_.size() >= mask_) grow();
  }

  [[nodiscard]] size_t size() const { return used_.size(); }

  // Removes every jump, and calls `visit` with it.
  template <class Visit>
  void drain(Visit visit) {
    for (Jump* const jump : used_) visit(std::exchange(*jump, {}));
    used_.clear();
  }

 private:
  static size_t home_of(NodeId from, NodeId to) {
    return (uint64_t{from} << 32 | to) * 0x9e3779b97f4a7c15 >> 40;
  }

  // The slot of a pair, or else the empty one where it belongs.
  Jump& slot_for(NodeId from, NodeId to) {
    for (size_t slot = home_of(from, to);; ++slot) {
      Jump& jump = slots_[slot & mask_];
      if ((jump.from == from && jump.to == to) || jump.from == 0) [[likely]]
        return jump;
    }
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Jump> old = std::exchange(slots_, std::vector<Jump>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    for (Jump*& jump : used_) jump = &(slot_for(jump->from, jump->to) = *jump);
  }

  size_t mask_ = 1023;
  std::vector<Jump> slots_ = std::vector<Jump>(mask_ + 1);
  std::vector<Jump*> used_;
};

}  // namespace iptng::bulk
