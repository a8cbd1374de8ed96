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

  // These require valid(). Quotient and remainder are scaled apart, or the shift would overflow.
  [[nodiscard]] constexpr uint64_t ticks_in(uint64_t duration) const {
    return (duration / mult << shift) + (duration % mult << shift) / mult;
  }
  [[nodiscard]] constexpr uint64_t to_tsc(uint64_t time) const { return ticks_in(time - zero); }
  [[nodiscard]] constexpr uint64_t to_time(uint64_t tsc) const {
    return zero + static_cast<uint64_t>(__uint128_t{tsc} * mult >> shift);
  }

  // Whether `time` lies before the counter started, so that to_tsc() wraps to the far future.
  [[nodiscard]] constexpr bool predates_counter(uint64_t time) const {
    return time < zero && static_cast<int64_t>(time - zero) < 0;
  }
};

}  // namespace iptng::perf
