// Whose trace a queue holds, and what code that thread sees, as the queue's time goes on.
//
// As in perf, a record takes effect before the first state that is as late as it is. That state has
// the new thread, and the code on the way to the next is read from the new mappings. This depends
// on no other queue, which is why queues can be decoded apart.
#pragma once

#include "recording/switch_sync.hpp"
#include "replay/plan.hpp"

namespace iptng::replay {

class ThreadTracker {
 public:
  struct State {
    uint64_t before_tsc = 0;   // Records earlier than this have taken effect,
    recording::Stamp awaited;  // and those up to this one.
    uint64_t next_switch = 0;  // A row of Timeline::switches().
    int32_t running = -1;      // The thread on the queue's cpu.
    recording::SwitchSync sync;

    bool operator==(const State&) const = default;
  };

  // What the merge has to know after a state.
  struct Handover {
    bool ends_turn = false;
    std::optional<uint64_t> awaited_record;
  };

  ThreadTracker(const Recording& recording, const recording::Queue& queue);

  // Starts anywhere. `tid` overrules the thread that the queue or its cpu gives.
  void start_at_time(uint64_t tsc, bool follows_switch_to);
  void start_at_record(uint64_t record, std::optional<int32_t> tid);
  void resume(const State& state);

  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] const recording::View& view() const { return view_; }
  [[nodiscard]] recording::Moment moment() const {
    return {state_.before_tsc, state_.awaited.record};
  }

  // The view holds for all states that are earlier than this.
  [[nodiscard]] uint64_t until() const { return until_; }

  // Comes before a state with this time. Returns whether the view may have changed.
  bool reach(uint64_t tsc) {
    state_.before_tsc = std::max(state_.before_tsc, std::min(tsc, never - 1) + 1);
    if (state_.awaited.tsc < state_.before_tsc) state_.awaited = {};
    if (tsc < until_) return false;
    catch_up();
    return true;
  }

  // Comes after a state has been delivered at this time.
  Handover pass(const iptng_state& state, uint64_t tsc) {
    return state_.sync.is_on() && state_.sync.on_state(state, state_.running) ? hand_over(tsc)
                                                                              : Handover{};
  }

 private:
  void seek();
  void catch_up();
  Handover hand_over(uint64_t tsc);
  const recording::Timeline::CpuSwitch* next_switch();

  const Recording& recording_;
  const recording::Queue& queue_;
  recording::Rows switches_;
  std::optional<int32_t> own_tid_;
  State state_;
  recording::View view_;
  uint64_t until_ = 0;

  // Some rows of the switches, from this one on.
  uint64_t first_read_ = 0;
  std::vector<recording::Timeline::CpuSwitch> read_;
};

}  // namespace iptng::replay
