#pragma once

#include <cstdint>

namespace iptng::perf {

// How the nanoseconds in records relate to the time-stamp counter in the trace:
//
//   time = zero + (tsc * mult >> shift)
//
// The arithmetic wraps, because `zero` is negative if the counter started before the kernel did.
struct Clock {
  uint16_t shift = 0;
  uint32_t mult = 1;
  uint64_t zero = 0;

  [[nodiscard]] constexpr bool valid() const { return mult != 0 && shift < 64; }

  // Requires valid(). Quotient and remainder are scaled apart, or the shift would overflow.
  [[nodiscard]] constexpr uint64_t to_tsc(uint64_t time) const {
    const uint64_t elapsed = time - zero;
    return (elapsed / mult << shift) + (elapsed % mult << shift) / mult;
  }

  // Whether `time` lies before the counter started, so that to_tsc() wraps to the far future.
  [[nodiscard]] constexpr bool predates_counter(uint64_t time) const {
    return time < zero && static_cast<int64_t>(time - zero) < 0;
  }
};

}  // namespace iptng::perf
