#include "replay/thread_tracker.hpp"

namespace iptng::replay {

using CpuSwitch = recording::Timeline::CpuSwitch;

ThreadTracker::ThreadTracker(const Recording& recording, const recording::Queue& queue)
    : recording_(recording), queue_(queue) {
  if (recording.follows_cpu(queue)) {
    switches_ = recording.timeline.switches_of(queue.cpu);
  } else {
    own_tid_ = queue.tid;
  }
}

void ThreadTracker::start_at_time(uint64_t tsc, bool follows_switch_to) {
  state_ = {};
  state_.before_tsc = std::min(tsc, never - 1) + 1;
  if (follows_switch_to && !own_tid_) state_.sync = recording::SwitchSync(recording_.switch_to());
  seek();
}

void ThreadTracker::start_at_record(uint64_t record, std::optional<int32_t> tid) {
  state_ = {};
  state_.awaited.record = record;
  own_tid_ = tid || recording_.follows_cpu(queue_) ? tid : queue_.tid;
  seek();
}

void ThreadTracker::resume(const State& state) {
  state_ = state;
  catch_up();
}

void ThreadTracker::seek() {
  const auto& table = recording_.timeline.switches();
  state_.next_switch = table.partition_point(
      switches_, [&](const CpuSwitch& each) { return moment().includes(each.stamp); });
  if (state_.next_switch != switches_.first) {
    state_.running = table[state_.next_switch - 1].handover.tid;
  }
  catch_up();
}

void ThreadTracker::catch_up() {
  const CpuSwitch* next = next_switch();
  for (; next != nullptr && moment().includes(next->stamp); next = next_switch()) {
    state_.sync.on_record(next->handover, state_.running);
    ++state_.next_switch;
  }
  until_ = next != nullptr ? next->stamp.tsc : never;
  view_ = recording_.timeline.view(own_tid_.value_or(state_.running), moment(), until_);
}

// The kernel has switched threads. If it has done so before the record that names the new one, the
// queue waits for that record.
ThreadTracker::Handover ThreadTracker::hand_over(uint64_t tsc) {
  Handover handover;
  handover.ends_turn = true;
  while (state_.sync.awaits_record()) {
    const CpuSwitch* const next = next_switch();
    state_.awaited = next != nullptr ? next->stamp : recording::Stamp{never, never};
    handover.awaited_record = state_.awaited.record;
    if (next != nullptr) {
      state_.sync.on_record(next->handover, state_.running);
      ++state_.next_switch;
    } else {
      state_.sync.turn_off(state_.running);
    }
  }
  if (!reach(tsc)) catch_up();
  return handover;
}

const CpuSwitch* ThreadTracker::next_switch() {
  constexpr uint64_t rows_at_once = 64;
  const uint64_t row = state_.next_switch;
  if (row == switches_.end()) return nullptr;
  if (row - first_read_ >= read_.size()) {
    first_read_ = row;
    read_.resize(std::min(rows_at_once, switches_.end() - row));
    recording_.timeline.switches().read(row, read_);
  }
  return &read_[row - first_read_];
}

}  // namespace iptng::replay
