#pragma once

#include <cstdint>
#include <map>

namespace iptng::record {

// Values for ranges of addresses. A new range replaces what it overlaps, as a mapping does.
template <class Value>
class RangeMap {
 public:
  struct Range {
    uint64_t start;
    uint64_t end;
    Value value;
  };

  // The first range that ends after `address`, or null.
  [[nodiscard]] const Range* next(uint64_t address) const {
    const auto entry = by_end_.upper_bound(address);
    return entry != by_end_.end() ? &entry->second : nullptr;
  }

  [[nodiscard]] const Range* find(uint64_t address) const {
    const Range* const range = next(address);
    return range != nullptr && range->start <= address ? range : nullptr;
  }

  // It must not be empty.
  const Range& place(const Range& range) {
    erase(range.start, range.end);
    return by_end_.emplace(range.end, range).first->second;
  }

  void erase(uint64_t start, uint64_t end) {
    auto entry = by_end_.upper_bound(start);
    while (entry != by_end_.end() && entry->second.start < end) {
      Range& old = entry->second;
      if (old.start < start) by_end_.emplace(start, Range{old.start, start, old.value});
      if (old.end > end) {
        old.start = end;
        return;
      }
      entry = by_end_.erase(entry);
    }
  }

 private:
  std::map<uint64_t, Range> by_end_;
};

}  // namespace iptng::record
