#pragma once

#include <utility>
#include <vector>

#include "code/run.hpp"
#include "platform/compiler.hpp"

namespace iptng {

// Neighbours in the code stay close in a table, so one that has outgrown the processor's caches is
// missed once for several of them.
constexpr size_t hash_of_address(uint64_t address, uint64_t salt = 0) {
  return static_cast<size_t>(((address / 32 + salt) * 0x9e3779b97f4a7c15 >> 32) + address);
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

  // For an address that may soon be looked up.
  void prefetch(uint64_t address) const {
    iptng::prefetch(&slots_[hash_of_address(address) & mask_]);
  }

  // Throws std::bad_alloc, and then changes nothing.
  void set(const Run& run) {
    if (2 * (count_ + 1) > mask_ + 1) grow();
    Link& link = slots_[slot_for(run.ip)];
    if (link.run() == nullptr) ++count_;
    link = Link(run.ip, &run);
  }

  void clear() {
    storage_ = std::vector<Link>();
    own_ = {};
    slots_ = own_.data();
    mask_ = own_.size() - 1;
    count_ = 0;
  }

  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] size_t footprint() const { return (mask_ + 1) * sizeof(Link); }

 private:
  // The slot that has `address`, or else the empty one where it belongs.
  [[nodiscard]] size_t slot_for(uint64_t address) const {
    size_t slot = hash_of_address(address) & mask_;
    while (slots_[slot].address() != address && slots_[slot].run() != nullptr) {
      slot = (slot + 1) & mask_;
    }
    return slot;
  }

  void grow() {
    const std::span<const Link> old_slots(slots_, mask_ + 1);
    const std::vector<Link> old_storage =
        std::exchange(storage_, std::vector<Link>(4 * old_slots.size()));
    slots_ = storage_.data();
    mask_ = storage_.size() - 1;
    for (const Link& link : old_slots) {
      if (link.run() != nullptr) slots_[slot_for(link.address())] = link;
    }
  }

  std::array<Link, 8> own_{};  // The slots at first, which spares a small section an allocation.
  Link* slots_ = own_.data();
  size_t mask_ = own_.size() - 1;
  size_t count_ = 0;
  std::vector<Link> storage_;
};

}  // namespace iptng
