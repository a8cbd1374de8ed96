// Which instructions are samples.
//
// Before each walk the sampler says how many instructions it is allowed, and a sample falls on the
// last if the walk uses them all. For ticks, the aim is one sample in each aligned window of time:
// on the instruction that takes the clock to the window's end, or on the first after a jump into a
// new one. Time spent with tracing off causes none.
#pragma once

#include <iptng/stream.h>

#include <algorithm>
#include <bit>

namespace iptng::stream {

class Sampler {
 public:
  static constexpr uint64_t unlimited = UINT64_MAX;

  explicit Sampler(const iptng_stream_params& params)
      : type_(params.period_type),
        period_(type_ == iptng_period_ticks ? std::bit_floor(params.period) : params.period),
        next_sample_(period_) {}

  // `clock` is the time plus one tick for each instruction since it was set.
  [[nodiscard]] uint64_t allowance(uint64_t instructions, uint64_t clock) {
    if (type_ == iptng_period_instructions) return next_sample_ - instructions;
    return type_ == iptng_period_ticks ? allowance_for_ticks(clock) : unlimited;
  }

  // `clock` counts the sampled instruction.
  void sampled(uint64_t clock) {
    if (type_ == iptng_period_instructions) {
      next_sample_ += period_;
    } else {
      mark_ = window(clock) > mark_ ? window(clock) : mark_ + period_;
    }
  }

  void pause() { running_ = false; }

  // While the time stands, walks that add up to fewer instructions than this need not be announced:
  // they would neither be sampled nor change anything here.
  [[nodiscard]] uint64_t quiet_span(uint64_t instructions, uint64_t clock) const {
    if (type_ == iptng_period_instructions) return next_sample_ - instructions;
    if (type_ != iptng_period_ticks) return unlimited;
    const uint64_t window_end = mark_ + period_ - 1;
    return clock < window_end ? std::min(window_end - clock, period_) : 0;
  }

  // The decoder's count of `instructions` starts from 0 again.
  void count_from(uint64_t instructions) {
    if (type_ == iptng_period_instructions) next_sample_ -= instructions;
  }

  bool operator==(const Sampler&) const = default;

 private:
  [[nodiscard]] uint64_t window(uint64_t clock) const { return clock & ~(period_ - 1); }

  uint64_t allowance_for_ticks(uint64_t clock) {
    if (running_) {
      if (window(clock) > mark_) return 1;
    } else if (window(++clock) > mark_) {
      mark_ = window(clock);
      running_ = true;
    }
    return window(clock) == mark_ ? period_ - (clock - mark_) : period_;
  }

  uint32_t type_;
  uint64_t period_;
  uint64_t next_sample_;  // An instruction's number.
  uint64_t mark_ = 0;     // The window whose end is the next sample.
  bool running_ = false;
};

}  // namespace iptng::stream
