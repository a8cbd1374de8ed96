#include "iptng/calls/clock.hpp"

#include <algorithm>

namespace iptng::tools::calls {
namespace {

double ratio(uint64_t a, uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

}  // namespace

void Clock::add(Step::Kind kind, Name name) {
  if (!timed_) return log_.add({kind, name, instructions_});
  waiting_.push_back({kind, name, instructions_});
  if (waiting_.size() == max_waiting) flush();
}

void Clock::stop() {
  if (waiting_.size() > max_waiting_while_stopped) flush();
  if (waiting_.capacity() > max_waiting_while_stopped) waiting_.shrink_to_fit();
  running_ = false;
}

void Clock::reach(uint64_t time) {
  const Moment interval{instructions_ - known_.instructions, time - known_.time};
  const double pace = ratio(interval.time, std::max<uint64_t>(interval.instructions, 1));
  if (running_ && interval.instructions != 0) {
    measured_ = {measured_.instructions + interval.instructions, measured_.time + interval.time};
    release(pace);
  } else {
    release(std::min(pace, usual_pace()));
  }
  known_ = {instructions_, time};
  running_ = true;
}

void Clock::release(double pace) {
  const uint64_t room = UINT64_MAX - known_.time;
  for (Step step : waiting_) {
    const double elapsed = pace * static_cast<double>(step.time - known_.instructions);
    const auto offset = static_cast<uint64_t>(std::min(elapsed, 0x1p63));
    step.time = last_given_ = std::max(last_given_, known_.time + std::min(offset, room));
    log_.add(step);
  }
  waiting_.clear();
}

double Clock::usual_pace() const {
  return measured_.instructions != 0 ? ratio(measured_.time, measured_.instructions) : 1;
}

}  // namespace iptng::tools::calls
