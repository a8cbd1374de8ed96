#pragma once

#include <cstdint>

namespace iptng::stream {

// Watches the direct branches since the last that used a packet, for a cycle.
//
// It compares each target with a remembered one, which it renews after ever longer intervals. They
// grow by one, so that it reports as many turns of the cycle as perf does.
class IdleBranches {
 public:
  static constexpr uint32_t max_count = 100'000;

  [[nodiscard]] bool is_endless_with(uint64_t target) {
    if (++count_ == 1) return false;
    if (interval_ != 0 && target == remembered_) return true;
    if (count_ - 2 == renewal_) {
      remembered_ = target;
      renewal_ += ++interval_;
    }
    return count_ > max_count;
  }

  bool operator==(const IdleBranches&) const = default;

 private:
  uint64_t remembered_ = 0;
  uint32_t count_ = 0;
  uint32_t interval_ = 0;
  uint32_t renewal_ = 0;
};

}  // namespace iptng::stream
