#pragma once

#include <algorithm>
#include <array>

#include "image/section.hpp"

namespace iptng {

// The order in which one decoder has run in its sections.
//
// Telling the section cache at each block would take its lock on the fast path. So uses are noted
// here, and told before they can matter to an eviction. Sections are filed by isid; of those whose
// isids differ by a multiple of 256, the one entered last stands for all.
class RecentUses {
 public:
  void note(int isid) { times_[slot(isid)] = ++clock_; }

  void note(int isid, const Pin& pin) {
    pins_[slot(isid)] = &pin;
    note(isid);
  }

  // Tells the caches of the uses since the last call, oldest first.
  void report() {
    std::array<uint8_t, slots> used;
    auto* end = used.begin();
    for (size_t i = 0; i < slots; ++i) {
      if (times_[i] > reported_ && pins_[i] != nullptr) *end++ = static_cast<uint8_t>(i);
    }
    std::sort(used.begin(), end, [&](uint8_t a, uint8_t b) { return times_[a] < times_[b]; });
    std::for_each(used.begin(), end, [&](uint8_t i) { pins_[i]->use(); });
    reported_ = clock_;
  }

  // Call before the pins go.
  void clear() {
    report();
    pins_ = {};
  }

 private:
  static constexpr size_t slots = 256;
  static size_t slot(int isid) { return static_cast<size_t>(isid) % slots; }

  uint64_t clock_ = 0;
  uint64_t reported_ = 0;
  std::array<uint64_t, slots> times_{};
  std::array<const Pin*, slots> pins_{};
};

}  // namespace iptng
