// Rows that have a count, and add up if they are otherwise equal.
//
// Results have to be sorted anyway, and that brings equal rows together. So a new row is only
// appended, unless a small cache knows its twin.
#pragma once

#include <iptng/bulk.h>

#include <algorithm>
#include <array>
#include <numeric>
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

// Counts wrap, so that one can be taken back. Methods throw std::bad_alloc.
template <class Row>
class CountTable {
 public:
  void add(const Row& row) {
    const auto key = identity(row);
    const uint64_t mixed = (std::get<1>(key) + (std::get<2>(key) << 17)) * 0x9e3779b97f4a7c15;
    uint32_t& recent = recent_[(mixed >> 32) % recent_.size()];
    if (recent < rows_.size() && identity(rows_[recent]) == key) {
      rows_[recent].count += row.count;
      return;
    }
    append(row);
    recent = static_cast<uint32_t>(rows_.size() - 1);
  }

  // Quicker, for a row that has few twins.
  void append(const Row& row) {
    if (rows_.size() == limit_) [[unlikely]]
      sort();
    rows_.push_back(row);
  }

  void expect(size_t rows) { rows_.reserve(std::min(rows, limit_)); }

  void clear() {
    rows_.clear();
    sorted_size_ = 0;
    limit_ = min_limit;
  }

  // Leaves one row of each identity, and none whose count is 0.
  [[gnu::noinline]] void sort() {
    if (sorted_size_ == rows_.size()) return;
    sort_by([](const Row& row) { return std::get<1>(identity(row)); });
    sort_by([](const Row& row) { return row.space; });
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

  // A radix sort, on only those digits of the key that vary.
  template <class Key>
  void sort_by(Key key) {
    constexpr unsigned digit_bits = 10;
    uint64_t varying = 0;
    for (const Row& row : rows_) varying |= key(row) ^ key(rows_.front());
    for (unsigned shift = 0; varying != 0; shift += digit_bits, varying >>= digit_bits) {
      std::array<uint32_t, 1 << digit_bits> starts{};
      if (varying % starts.size() == 0) continue;
      const auto digit = [&](const Row& row) { return (key(row) >> shift) % starts.size(); };
      for (const Row& row : rows_) ++starts[digit(row)];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
      spare_.resize(rows_.size());
      for (const Row& row : rows_) spare_[starts[digit(row)]++] = row;
      rows_.swap(spare_);
    }
  }

  // The rows are in order of space and first address.
  void merge_twins() {
    const auto start = [](const Row& row) {
      return std::pair(row.space, std::get<1>(identity(row)));
    };
    auto kept = rows_.begin();
    for (auto next = rows_.begin(); next != rows_.end();) {
      const auto last = std::find_if(next + 1, rows_.end(),
                                     [&](const Row& row) { return start(row) != start(*next); });
      if (last - next > 1)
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
  size_t sorted_size_ = 0;
  size_t limit_ = min_limit;
  std::array<uint32_t, 4096> recent_{};  // Indices of rows, or of anything.
};

}  // namespace iptng::bulk
