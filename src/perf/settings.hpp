// How the trace was recorded: AUXTRACE_INFO, read together with the PT event's configuration.
#pragma once

#include "perf/clock.hpp"
#include "perf/failure.hpp"
#include "perf/features.hpp"
#include "perf/filter.hpp"

namespace iptng::perf {

struct Settings {
  Settings() = default;

  // `info` is the body of AUXTRACE_INFO. Throws a Failure that says why, if this is no Intel PT.
  Settings(ByteSpan info, const Events& events, const Features& features, Damage& damage);

  // Times from before the counter started are 0.
  [[nodiscard]] uint64_t to_tsc(uint64_t time) const {
    return time == 0 || clock.predates_counter(time) ? 0 : clock.to_tsc(time);
  }

  [[nodiscard]] bool has(iptng_perf_property property) const {
    return (properties & property) != 0;
  }

  const Event* event = nullptr;
  uint32_t properties = 0;
  iptng_perf_mode mode = iptng_perf_full_mode;
  SwitchMode switch_mode = SwitchMode::none;
  Clock clock;
  pt_cpu cpu{};
  uint32_t mtc_period = 0;
  uint32_t tsc_ctc_ratio_n = 0;
  uint32_t tsc_ctc_ratio_d = 0;
  uint32_t max_non_turbo_ratio = 0;
  std::string filter_text;
  std::vector<Filter> filters;
};

}  // namespace iptng::perf
