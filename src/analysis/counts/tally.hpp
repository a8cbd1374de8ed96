// Counts by key, in a sorted array.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace iptng::analysis::counts {

constexpr uint64_t leading_word(uint64_t key) { return key; }

// Counts wrap, so that one can be taken back. A key whose count is 0 is absent.
template <class Key>
class Tally {
 public:
  using Entry = std::pair<Key, uint64_t>;

  Tally() = default;

  // The entries may come in any order, and may repeat keys.
  explicit Tally(std::vector<Entry> entries) : entries_(std::move(entries)) {
    sort();
    add_up();
  }

  void add(const Tally& more) {
    std::vector<Entry> both;
    both.reserve(size() + more.size());
    std::ranges::merge(entries_, more, std::back_inserter(both), {}, &Entry::first, &Entry::first);
    entries_ = std::move(both);
    add_up();
  }

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  [[nodiscard]] auto lower_bound(const Key& key) const {
    return std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  }
  [[nodiscard]] std::span<const Entry> between(const Key& first, const Key& beyond) const {
    return {lower_bound(first), lower_bound(beyond)};
  }
  [[nodiscard]] uint64_t operator[](const Key& key) const {
    const auto found = lower_bound(key);
    return found != end() && found->first == key ? found->second : 0;
  }

 private:
  // Keys start with an offset or an address. Entries are dealt into buckets by that, and then there
  // are only a few in each to compare.
  void sort() {
    const auto leading = [](const Entry& entry) { return leading_word(entry.first); };
    if (entries_.empty()) return;
    const auto [least, most] = std::ranges::minmax_element(entries_, {}, leading);
    const uint64_t lowest = leading(*least);
    const uint64_t highest = leading(*most);
    const int shift = static_cast<int>(std::bit_width((highest - lowest) / entries_.size()));
    const auto bucket_of = [&](const Entry& entry) {
      return (leading(entry) - lowest) >> std::min(shift, 63);
    };
    std::vector<size_t> ends(entries_.size() + 2);
    for (const Entry& entry : entries_) ++ends[bucket_of(entry) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<Entry> sorted(entries_.size());
    for (const Entry& entry : entries_) sorted[ends[bucket_of(entry)]++] = entry;
    entries_ = std::move(sorted);
    for (size_t begin = 0; const size_t end : ends) {
      if (end - begin > 1)
        std::ranges::sort(std::span(entries_).subspan(begin, end - begin), {}, &Entry::first);
      begin = end;
    }
  }

  void add_up() {
    auto kept = entries_.begin();
    for (auto next = entries_.begin(); next != entries_.end();) {
      Entry sum = *next;
      for (++next; next != entries_.end() && next->first == sum.first; ++next) {
        sum.second += next->second;
      }
      if (sum.second != 0) *kept++ = sum;
    }
    entries_.erase(kept, entries_.end());
  }

  std::vector<Entry> entries_;
};

}  // namespace iptng::analysis::counts
