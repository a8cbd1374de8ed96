#pragma once

#include <algorithm>

#include "event/event.hpp"

namespace iptng {

// The packet that an unfinished event waits for.
enum class Awaits : uint8_t {
  own_fup,     // The next FUP, which then means nothing else.
  shared_fup,  // The next FUP, which is also the source of an asynchronous branch.
  target,      // The next TIP, TIP.PGE or TIP.PGD.
  any_ip,      // Whichever comes first of own_fup and target.
  exstop,
  pwrx,
  cfe,
};

struct Waiting {
  pt_event event;
  Awaits awaits;
  bool blank;  // It takes its packet like any event, but is never delivered.
};

// Events that a later packet completes, oldest first.
class WaitingList {
 public:
  static constexpr size_t capacity = 14;

  // A cleared event at the end of the list, or null if that is full.
  Waiting* add(pt_event_type type, Awaits awaits) {
    if (size_ == capacity) return nullptr;
    Waiting& entry = entries_[size_++];
    reset(entry.event, type);
    entry.awaits = awaits;
    entry.blank = false;
    return &entry;
  }

  // The oldest such entry, or null.
  Waiting* find(pt_event_type type) {
    return find_if([=](const Waiting& entry) { return entry.event.type == type; });
  }
  Waiting* find(Awaits awaits) {
    return find_if([=](const Waiting& entry) { return entry.awaits == awaits; });
  }

  // Removes an entry, and returns the one that takes its place.
  Waiting* erase(Waiting* entry) {
    std::copy(entry + 1, end(), entry);
    --size_;
    return entry;
  }

  void clear() { size_ = 0; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Waiting* begin() { return entries_.data(); }
  Waiting* end() { return entries_.data() + size_; }

 private:
  template <class Predicate>
  Waiting* find_if(Predicate predicate) {
    Waiting* const found = std::find_if(begin(), end(), predicate);
    return found == end() ? nullptr : found;
  }

  size_t size_ = 0;
  std::array<Waiting, capacity> entries_{};
};

}  // namespace iptng
