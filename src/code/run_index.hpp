#pragma once

#include <vector>

#include "code/run.hpp"

namespace iptng {

// Neighbours in the code stay close in a table, so one that has outgrown the processor's caches is
// missed once for several of them.
constexpr uint64_t hash_of_address(uint64_t address, uint64_t salt = 0) {
  return ((address / 32 + salt) * 0x9e3779b97f4a7c15 >> 32) + address;
}

// Runs by address: a hash table of links, with linear probing.
class RunIndex {
 public:
  RunIndex() = default;
  RunIndex(const RunIndex&) = delete;
  RunIndex& operator=(const RunIndex&) = delete;

  // Null if there is none. The link stays where it is until the next set() or clear().
  [[nodiscard]] const Link* find(uint64_t address) const {
    const Link& link = slots_[slot_for(address)];
    return link.run() != nullptr ? &link : nullptr;
  }

  // Throws std::bad_alloc, and then changes nothing.
  void set(const Run& run) {
    if (2 * (count_ + 1) > storage_.size()) grow();
    Link& link = storage_[slot_for(run.ip)];
    if (link.run() == nullptr) ++count_;
    link = Link(run.ip, &run);
  }

  void clear() {
    storage_ = std::vector<Link>();
    slots_ = &no_slot;
    mask_ = count_ = 0;
  }

  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] size_t footprint() const { return storage_.size() * sizeof(Link); }

 private:
  static inline constinit const Link no_slot{};

  // The one that has `address`, or else the empty one where it belongs.
  [[nodiscard]] size_t slot_for(uint64_t address) const {
    size_t slot = hash_of_address(address) & mask_;
    while (slots_[slot].address() != address && slots_[slot].run() != nullptr) {
      slot = (slot + 1) & mask_;
    }
    return slot;
  }

  void grow() {
    std::vector<Link> other(storage_.empty() ? 8 : 4 * storage_.size());
    storage_.swap(other);
    slots_ = storage_.data();
    mask_ = storage_.size() - 1;
    for (const Link& link : other) {
      if (link.run() != nullptr) storage_[slot_for(link.address())] = link;
    }
  }

  const Link* slots_ = &no_slot;
  size_t mask_ = 0;
  size_t count_ = 0;
  std::vector<Link> storage_;
};

}  // namespace iptng
