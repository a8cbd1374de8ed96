#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "image/section.hpp"

namespace iptng {

// The order in which one decoder has run in its sections.
//
// Telling the section cache at each block would take its lock on the fast path. So uses are noted
// here, and told before they can matter to an eviction. Sections are filed by isid; of those whose
// isids differ by a multiple of 256, the one entered last stands for all.
//
// Without a limit nothing is evicted. So the fast path notes nothing until the decoder has looked
// up code in a section whose cache has one.
class RecentUses {
 public:
  void note(int isid) {
    if (is_limited_) [[unlikely]]
      note_slot(static_cast<uint8_t>(isid));
  }

  void note(int isid, const Pin& pin) {
    is_limited_ = is_limited_ || pin.is_limited();
    pins_[static_cast<uint8_t>(isid)] = &pin;
    note_slot(static_cast<uint8_t>(isid));
  }

  // Tells the caches of the uses since the last call, oldest first.
  void report() {
    const std::span used(used_.data(), std::exchange(used_count_, 0));
    std::ranges::sort(used, {}, [&](uint8_t slot) { return times_[slot]; });
    for (const uint8_t slot : used) {
      times_[slot] = 0;
      if (pins_[slot] != nullptr) pins_[slot]->use();
    }
  }

  // Call before the pins go.
  void clear() {
    report();
    pins_ = {};
  }

 private:
  static constexpr size_t slots = 256;

  void note_slot(uint8_t slot) {
    if (times_[slot] == 0) used_[used_count_++] = slot;
    times_[slot] = ++clock_;
  }

  bool is_limited_ = false;
  size_t used_count_ = 0;
  uint64_t clock_ = 0;
  std::array<uint8_t, slots> used_{};    // The first used_count_ are the slots that have a time.
  std::array<uint64_t, slots> times_{};  // 0 if there was no use since the last report.
  std::array<const Pin*, slots> pins_{};
};

}  // namespace iptng
