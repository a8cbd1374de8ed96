#include "replay/request.hpp"

#include <iptng/perf-data.h>

#include <algorithm>

namespace iptng::replay {

Decoding Decoding::of(uint32_t period_type, uint64_t period, uint32_t flags) {
  const auto has = [&](iptng_perf_flag flag) { return (flags & flag) != 0; };
  return {.period_type = static_cast<iptng_period_type>(period_type),
          .period = period,
          .is_period_in_ns = has(iptng_perf_period_in_ns),
          .is_timeless = has(iptng_perf_timeless),
          .quick = has(iptng_perf_psb_only) ? 2U
                   : has(iptng_perf_quick)  ? 1U
                                            : 0U};
}

bool Selection::has_time(uint64_t time) const {
  if (times.empty() || time == 0) return true;
  const auto range = std::ranges::lower_bound(times, time, {}, &TimeRange::last);
  return range != times.end() && range->first <= time;
}

bool Interest::has(iptng_op op) const {
  switch (op) {
    case iptng_op_call:
    case iptng_op_int:
    case iptng_op_syscall:
    case iptng_op_vmentry: return calls;
    case iptng_op_ret:
    case iptng_op_iret:
    case iptng_op_sysret: return returns;
    default: return jumps;
  }
}

}  // namespace iptng::replay
