// A hash table for the fast path, in one array. Keys are two words, of which the first is not 0.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace iptng::replay {

template <class First, class Second, class Value>
class PairTable {
 public:
  struct Entry {
    First first{};
    Second second{};
    Value value{};
  };

  // Adds a zero if there is none. It is valid until the next call.
  Value& at(First first, Second second) {
    for (;;) {
      Entry& entry = find(first, second);
      if (entry.first != First{}) return entry.value;
      if (2 * size_ >= entries_.size()) {
        grow();
        continue;
      }
      ++size_;
      entry = {first, second, {}};
      return entry.value;
    }
  }

  Value find_or_zero(First first, Second second) { return find(first, second).value; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.first != First{}) visit(entry);
    }
  }

 private:
  Entry& find(First first, Second second) {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    const uint64_t hash = (word(first) * odd + word(second)) * odd;
    const size_t mask = entries_.size() - 1;
    for (size_t index = hash >> std::countl_zero(mask);; index = (index + 1) & mask) {
      Entry& entry = entries_[index];
      if ((entry.first == first && entry.second == second) || entry.first == First{}) return entry;
    }
  }

  [[gnu::noinline]] void grow() {
    std::vector<Entry> old(4 * entries_.size());
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (entry.first != First{}) find(entry.first, entry.second) = entry;
    }
  }

  static uint64_t word(uint64_t number) { return number; }
  static uint64_t word(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

  std::vector<Entry> entries_{256};
  size_t size_ = 0;
};

}  // namespace iptng::replay
