#pragma once

#include <iptng/bulk.h>

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>
#include <vector>

namespace iptng::bulk {

// What tells two rows apart, in the order of the results.
inline auto identity(const iptng_edge_count& edge) {
  return std::tuple(edge.space, edge.from, edge.to, edge.kind);
}
inline auto identity(const iptng_block_count& block) {
  return std::tuple(block.space, block.first, block.last, block.ninsn, block.mode);
}

// Rows that add up their `count`. Sums wrap, so that a count can be taken back.
template <class Row>
class CountTable {
 public:
  // Throws std::bad_alloc.
  void add(const Row& row) {
    if (2 * rows_.size() >= slots_.size()) grow();
    uint32_t& slot = slot_for(row);
    if (slot != 0) {
      rows_[slot - 1].count += row.count;
    } else {
      rows_.push_back(row);
      slot = static_cast<uint32_t>(rows_.size());
    }
  }

  // Takes time in proportion to the rows, and leaves room for as many.
  void clear() {
    slots_.assign(std::min(slots_.size(), 4 * std::bit_ceil(rows_.size())), 0);
    rows_.clear();
  }

  [[nodiscard]] std::span<const Row> rows() const { return rows_; }

 private:
  uint32_t& slot_for(const Row& row) {
    const auto key = identity(row);
    const uint64_t mixed = std::get<0>(key) + 31 * std::get<1>(key) + (std::get<2>(key) << 17);
    const size_t mask = slots_.size() - 1;
    size_t slot = (mixed * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (slots_[slot] != 0 && identity(rows_[slots_[slot] - 1]) != key) slot = (slot + 1) & mask;
    return slots_[slot];
  }

  void grow() {
    slots_.assign(std::max<size_t>(256, 4 * slots_.size()), 0);
    uint32_t number = 0;
    for (const Row& row : rows_) slot_for(row) = ++number;
  }

  std::vector<Row> rows_;
  std::vector<uint32_t> slots_;  // Numbers of rows, from 1.
};

}  // namespace iptng::bulk
