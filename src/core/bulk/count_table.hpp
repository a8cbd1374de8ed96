// Rows that have a count, and add up if they are otherwise equal.
//
// Results have to be sorted anyway, and that brings equal rows together. So a new row is only
// appended, unless a small cache finds an equal one.
#pragma once

#include <iptng/bulk.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include "platform/compiler.hpp"

namespace iptng::bulk {

// What tells two rows apart, in the order of the results.
inline auto identity(const iptng_edge_count& edge) {
  return std::tuple(edge.space, edge.from, edge.to, edge.kind);
}
inline auto identity(const iptng_block_count& block) {
  return std::tuple(block.space, block.first, block.last, block.ninsn, block.mode);
}

// Counts wrap, so that one can be taken back. Methods throw std::bad_alloc.
template <class Row>
class CountTable {
 public:
  void add(const Row& row) {
    const auto key = identity(row);
    const uint64_t mixed = (std::get<1>(key) + (std::get<2>(key) << 17)) * 0x9e3779b97f4a7c15;
    if (recent_.empty()) recent_.resize(recent_size);
    uint32_t& recent = recent_[static_cast<size_t>(mixed >> 32) % recent_size];
    if (recent < rows_.size() && identity(rows_[recent]) == key) {
      rows_[recent].count += row.count;
      return;
    }
    append(row);
    recent = static_cast<uint32_t>(rows_.size() - 1);
  }

  // Quicker than add(), for a row that is unlikely to have an equal.
  void append(const Row& row) {
    if (rows_.size() == limit_) [[unlikely]]
      sort();
    rows_.push_back(row);
  }

  void append_if_counted(const Row& row) {
    append(row);
    rows_.resize(rows_.size() - (row.count == 0 ? 1 : 0));
  }

  void expect(size_t rows) { rows_.reserve(std::min(rows, limit_)); }

  void clear() {
    rows_.clear();
    sorted_size_ = 0;
    limit_ = min_limit;
  }

  // Leaves one row of each identity, and none whose count is 0.
  [[IPTNG_NOINLINE]] void sort() {
    if (sorted_size_ == rows_.size()) return;
    sort_by_start();
    merge_twins();
  }

  // `other` must be sorted.
  void merge(const CountTable& other) {
    sort();
    spare_.resize(rows_.size() + other.rows_.size());
    std::merge(rows_.begin(), rows_.end(), other.rows_.begin(), other.rows_.end(), spare_.begin(),
               [](const Row& a, const Row& b) { return identity(a) < identity(b); });
    rows_.swap(spare_);
    merge_twins();
  }

  [[nodiscard]] std::span<Row> rows() { return rows_; }
  [[nodiscard]] std::span<const Row> rows() const { return rows_; }

 private:
  static constexpr size_t min_limit = 1 << 17;
  static constexpr size_t recent_size = 4096;

  // Puts the rows in order of space and first address. It sorts their indices, which are a fraction
  // of their size, and then moves each row once.
  void sort_by_start() {
    order_.resize(rows_.size());
    for (size_t index = 0; index < order_.size(); ++index) order_[index] = index;
    sort_order_by([](const Row& row) { return static_cast<uint32_t>(std::get<1>(identity(row))); });
    sort_order_by(
        [](const Row& row) { return static_cast<uint32_t>(std::get<1>(identity(row)) >> 32); });
    sort_order_by([](const Row& row) { return row.space; });
    spare_.clear();
    spare_.reserve(rows_.capacity());
    for (const uint64_t entry : order_) spare_.push_back(rows_[static_cast<uint32_t>(entry)]);
    rows_.swap(spare_);
  }

  // A radix sort, on only those bits of the key that vary.
  template <class Key>
  void sort_order_by(Key key) {
    uint32_t varying = 0;
    for (const Row& row : rows_) varying |= key(row) ^ key(rows_.front());
    if (varying == 0) return;
    for (uint64_t& entry : order_) {
      const auto index = static_cast<uint32_t>(entry);
      entry = uint64_t{key(rows_[index])} << 32 | index;
    }
    spare_order_.resize(order_.size());
    constexpr int digit_bits = 11;
    while (varying != 0) {
      const int shift = std::countr_zero(varying);
      std::array<uint32_t, 1 << digit_bits> starts{};
      const auto digit = [&](uint64_t entry) {
        return static_cast<size_t>(entry >> (32 + shift)) % starts.size();
      };
      for (const uint64_t entry : order_) ++starts[digit(entry)];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
      for (const uint64_t entry : order_) spare_order_[starts[digit(entry)]++] = entry;
      order_.swap(spare_order_);
      varying &= ~(static_cast<uint32_t>(starts.size() - 1) << shift);
    }
  }

  // The rows are in order of space and first address. Those that share both are mostly in order
  // too.
  void merge_twins() {
    const auto start = [](const Row& row) {
      return std::pair(row.space, std::get<1>(identity(row)));
    };
    const auto is_plainly_before = [](const Row& a, const Row& b) {
      const auto first = identity(a);
      const auto second = identity(b);
      // One branch, which is nearly always taken, in place of two that cannot be predicted.
      return ((std::get<1>(first) ^ std::get<1>(second)) |
              static_cast<uint64_t>(std::get<2>(first) < std::get<2>(second))) != 0;
    };
    auto kept = rows_.begin();
    for (auto next = rows_.begin(); next != rows_.end();) {
      if (next->count != 0 && (next + 1 == rows_.end() || is_plainly_before(next[0], next[1]))) {
        *kept++ = *next++;
        continue;
      }
      // Those of this start that were kept already go back among the rest.
      const auto group = start(*next);
      const auto last =
          std::find_if(next, rows_.end(), [&](const Row& row) { return start(row) != group; });
      while (kept != rows_.begin() && start(kept[-1]) == group) *--next = *--kept;
      std::ranges::sort(next, last, {}, [](const Row& row) { return identity(row); });
      while (next != last) {
        Row sum = *next;
        for (++next; next != last && identity(*next) == identity(sum); ++next)
          sum.count += next->count;
        if (sum.count != 0) *kept++ = sum;
      }
    }
    rows_.erase(kept, rows_.end());
    sorted_size_ = rows_.size();
    limit_ = std::max(min_limit, 2 * rows_.size());
  }

  std::vector<Row> rows_;
  std::vector<Row> spare_;
  std::vector<uint64_t> order_;  // Each has a key in its upper half, and the index of a row.
  std::vector<uint64_t> spare_order_;
  size_t sorted_size_ = 0;
  size_t limit_ = min_limit;
  std::vector<uint32_t> recent_;  // Indices of rows. They may be stale, so each is checked.
};

}  // namespace iptng::bulk
