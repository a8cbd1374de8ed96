// Gives each step of a thread its time, and hands it to the log of the stack that it belongs to.
//
// The time in a trace moves only at timing packets, between which there may be hundreds of calls.
// So steps wait here until it moves, and the interval is then shared out by instruction counts.
// They go on to the log some hundred at a time.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/calls/call.hpp"

namespace iptng::analysis::calls {

class StepTimer {
 public:
  // A clock that is not `timed` counts instructions.
  StepTimer(CallLog& log, bool timed) : log_(&log), timed_(timed) {}

  // The thread has run some more, and the trace's time is now `time`.
  void advance(uint64_t instructions, uint64_t time) {
    instructions_ += instructions;
    if (time > known_.time && timed_) reach(time);
  }

  // The thread stops, or is no longer traced: the next interval is not its instructions' doing.
  void stop() { running_ = false; }

  [[nodiscard]] uint64_t time() const { return known_.time; }

  // The same as stop(), for a thread that leaves its cpu. There may be many such, so they keep
  // little.
  void put_aside();

  // With cycle counts, most steps come at the moment of a timing packet, and need not wait.
  void add(Step::Kind kind, Name name = nullptr, bool is_call = false, bool is_inlined = false) {
    if (size_ == capacity_) [[unlikely]]
      make_room();
    const bool has_time = timed_ && instructions_ == known_.instructions;
    Step& step = steps_[size_++];
    step.time = has_time ? std::max(last_given_, known_.time) : instructions_;
    step.name = name;
    step.kind = kind;
    step.is_call = is_call;
    step.is_inlined = is_inlined;
    ready_ += has_time ? 1 : 0;
  }

  // After a step that suspends: resumes this log, which takes all further steps.
  void resume(CallLog& log);

  // Estimates the times of the steps that still wait, and hands all steps over.
  void flush();

  // Makes sure that the first `count` steps have been handed over.
  void flush_until(uint64_t count);
  [[nodiscard]] uint64_t step_count() const { return handed_over_ + size_; }

 private:
  static constexpr size_t max_waiting = 1 << 16;
  static constexpr size_t batch_size = 256;

  struct Moment {
    uint64_t instructions = 0;
    uint64_t time = 0;
  };

  void reach(uint64_t time) {
    const Moment interval{instructions_ - known_.instructions, time - known_.time};
    const bool has_run = running_ && interval.instructions != 0;
    if (has_run) {
      measured_.instructions += interval.instructions;
      measured_.time += interval.time;
    }
    if (ready_ != size_)
      share_out(has_run ? pace_of(interval) : std::min(pace_of(interval), usual_pace()));
    known_ = {instructions_, time};
    running_ = true;
  }

  // The time that an instruction takes.
  static double pace_of(Moment interval) {
    return static_cast<double>(interval.time) /
           static_cast<double>(std::max<uint64_t>(interval.instructions, 1));
  }
  [[nodiscard]] double usual_pace() const {
    return measured_.instructions != 0 ? pace_of(measured_) : 1;
  }

  void share_out(double pace);
  void hand_over();
  void make_room();
  void resize(size_t capacity);

  CallLog* log_;  // That of the first step.
  bool timed_;
  bool running_ = false;
  uint64_t instructions_ = 0;
  uint64_t last_given_ = 0;
  Moment known_;     // When the time last moved.
  Moment measured_;  // The sum of the intervals in which the thread ran.

  std::vector<Step> steps_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  size_t ready_ = 0;  // The times of the rest are still instruction counts.
  uint64_t handed_over_ = 0;
  std::vector<std::pair<uint64_t, CallLog*>> switches_;  // Each with the number of its first step.
};

}  // namespace iptng::analysis::calls
