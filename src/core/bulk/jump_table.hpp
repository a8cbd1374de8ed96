#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "platform/compiler.hpp"

namespace iptng::bulk {

using NodeId = uint32_t;  // 0 is none.

// Counts by pair of nodes: a hash table with linear probing, emptied in proportion to its use.
class JumpTable {
 public:
  // In one word, so that it is hashed and compared as one.
  enum class Pair : uint64_t { none };
  static Pair pair(uint64_t from, uint64_t to) { return static_cast<Pair>(from << 32 | to); }

  struct Jump {
    Pair pair = Pair::none;
    uint64_t count = 0;
  };

  // What the hot loop keeps in registers. Valid until add().
  struct View {
    Jump* slots;
    size_t mask;
    Pair* others_end;

    // Nearly all pairs lie in their home slot. The others are listed, without a branch, for add().
    void count(Pair pair) {
      Jump& home = slots[home_of(pair) & mask];
      const size_t is_other = home.pair != pair ? 1 : 0;
      home.count += 1 - is_other;
      *others_end = pair;
      others_end += is_other;
    }
  };
  View view(std::span<Pair> others) { return {slots_.data(), mask_, others.data()}; }

  // Throws std::bad_alloc.
  void add(Pair pair, uint64_t count) {
    Jump& jump = slot_for(pair);
    if (jump.pair != Pair::none) [[likely]] {
      jump.count += count;
      return;
    }
    used_.push_back(&jump);
    jump = {pair, count};
    if (4 * used_.size() >= mask_) grow();
  }

  [[nodiscard]] size_t size() const { return used_.size(); }

  // Removes every jump, and calls `visit` with its two nodes and its count.
  template <class Visit>
  void drain(Visit visit) {
    for (Jump* const slot : used_) {
      const Jump jump = std::exchange(*slot, {});
      const auto word = static_cast<uint64_t>(jump.pair);
      visit(static_cast<NodeId>(word >> 32), static_cast<NodeId>(word), jump.count);
    }
    used_.clear();
  }

 private:
  static size_t home_of(Pair pair) {
    return static_cast<size_t>(static_cast<uint64_t>(pair) * 0x9e3779b97f4a7c15 >> 40);
  }

  // The slot of a pair, or else the empty one where it belongs.
  Jump& slot_for(Pair pair) {
    for (size_t slot = home_of(pair);; ++slot) {
      Jump& jump = slots_[slot & mask_];
      if (jump.pair == pair || jump.pair == Pair::none) [[likely]]
        return jump;
    }
  }

  [[IPTNG_NOINLINE]] void grow() {
    const std::vector<Jump> old = std::exchange(slots_, std::vector<Jump>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    for (Jump*& jump : used_) jump = &(slot_for(jump->pair) = *jump);
  }

  size_t mask_ = 1023;
  std::vector<Jump> slots_ = std::vector<Jump>(mask_ + 1);
  std::vector<Jump*> used_;
};

}  // namespace iptng::bulk
