#include "analysis/calls/step_timer.hpp"

namespace iptng::analysis::calls {

void StepTimer::put_aside() {
  stop();
  if (size_ - ready_ > batch_size) flush();
  hand_over();
  resize(size_);
}

void StepTimer::resume(CallLog& log) {
  switches_.emplace_back(step_count(), &log);
  add(Step::Kind::resume);
}

void StepTimer::flush() {
  if (timed_) share_out(usual_pace());
  hand_over();
}

void StepTimer::flush_until(uint64_t count) {
  if (count > handed_over_) hand_over();
  if (count > handed_over_) flush();
}

[[gnu::noinline]] void StepTimer::share_out(double pace) {
  const auto room =
      static_cast<double>(std::min<uint64_t>(UINT64_MAX - known_.time, INT64_MAX)) / 2;
  uint64_t last = last_given_;
  for (Step& step : std::span(steps_).subspan(ready_, size_ - ready_)) {
    const auto since = static_cast<int64_t>(step.time - known_.instructions);
    const auto offset = static_cast<int64_t>(std::min(pace * static_cast<double>(since), room));
    step.time = last = std::max(last, known_.time + static_cast<uint64_t>(offset));
  }
  last_given_ = last;
  ready_ = size_;
}

void StepTimer::hand_over() {
  std::span<const Step> rest = std::span(steps_).first(timed_ ? ready_ : size_);
  const size_t count = rest.size();
  auto next = switches_.begin();
  for (; next != switches_.end() && next->first - handed_over_ < rest.size(); ++next) {
    const size_t part = next->first - std::exchange(handed_over_, next->first);
    std::exchange(log_, next->second)->add(rest.first(part));
    rest = rest.subspan(part);
  }
  switches_.erase(switches_.begin(), next);
  log_->add(rest);
  handed_over_ += rest.size();
  std::shift_left(steps_.data(), steps_.data() + size_, static_cast<ptrdiff_t>(count));
  size_ -= count;
  ready_ = 0;
}

[[gnu::noinline]] void StepTimer::make_room() {
  if (size_ - ready_ >= max_waiting) flush();
  hand_over();
  if (2 * size_ >= capacity_ || capacity_ < batch_size) resize(2 * capacity_ + 16);
}

void StepTimer::resize(size_t capacity) {
  steps_.resize(capacity_ = capacity);
  steps_.shrink_to_fit();
}

}  // namespace iptng::analysis::calls
