// Gives each step of a thread its time.
//
// The time in a trace moves only at timing packets, between which there may be hundreds of calls.
// So steps wait here until it moves, and the interval is then shared out by instruction counts.
#pragma once

#include <vector>

#include "iptng/calls/call.hpp"

namespace iptng::tools::calls {

class Clock {
 public:
  // A clock that is not `timed` counts instructions.
  Clock(CallLog& log, bool timed) : log_(log), timed_(timed) {}

  // The thread has run some more, and the trace's time is now `time`.
  void advance(uint64_t instructions, uint64_t time) {
    instructions_ += instructions;
    if (time > known_.time && timed_) reach(time);
  }

  // The thread stops, or is no longer traced: the next interval is not its instructions' doing.
  void stop();

  void add(Step::Kind kind, Name name = nullptr);

  // Estimates the times of the steps that still wait.
  void flush() { release(usual_pace()); }

 private:
  static constexpr size_t max_waiting = 1 << 16;
  static constexpr size_t max_waiting_while_stopped = 256;  // There may be many such threads.

  struct Moment {
    uint64_t instructions = 0;
    uint64_t time = 0;
  };

  void reach(uint64_t time);
  void release(double pace);  // The time that an instruction takes.
  [[nodiscard]] double usual_pace() const;

  CallLog& log_;
  bool timed_;
  bool running_ = false;
  uint64_t instructions_ = 0;
  uint64_t last_given_ = 0;
  Moment known_;               // When the time last moved.
  Moment measured_;            // The sum of the intervals in which the thread ran.
  std::vector<Step> waiting_;  // Their times are still instruction counts.
};

}  // namespace iptng::tools::calls
