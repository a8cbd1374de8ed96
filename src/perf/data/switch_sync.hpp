// Moves one cpu's changes of thread to the instruction at which they happen.
//
// The record of a context switch is stamped some way from the kernel's branch to __switch_to. So
// whichever of the two comes first waits for the other.
#pragma once

#include "perf/data/machine.hpp"

namespace iptng::perf {

class SwitchSync {
 public:
  // With an address of 0, every change is immediate.
  explicit SwitchSync(uint64_t switch_to = 0) : switch_to_(switch_to) {}

  [[nodiscard]] bool is_on() const { return switch_to_ != 0; }
  [[nodiscard]] bool awaits_record() const { return phase_ == Phase::awaiting_record; }

  // Returns whether the change takes effect now.
  bool on_record(const Handover& handover, Machine& machine) {
    if (pending_ && !handover.is_done) release(machine);  // Its branch never came.
    pending_.reset();
    if (phase_ == Phase::tracing && !handover.is_done) pending_ = handover;
    if (phase_ == Phase::awaiting_record) phase_ = Phase::tracing;
    return !pending_;
  }

  // Follows a state that has been delivered. Returns whether the queue's next one must wait for a
  // record, or has another thread.
  bool on_state(const iptng_state& state, Machine& machine) {
    if (state.error != iptng_error_none) {
      return state.from_ip >= kernel_start && turn_off(machine);
    }
    if ((state.types & iptng_state_branch) == 0) return false;
    phase_ = state.to_ip == 0 ? Phase::not_tracing : Phase::tracing;
    if (state.to_ip == 0) return release(machine);
    if (state.to_ip != switch_to_ || (state.flags & iptng_flag_async) != 0 ||
        state.insn.branch != iptng_branch_unconditional) {
      return false;
    }
    if (!release(machine)) phase_ = Phase::awaiting_record;
    return true;
  }

  // Returns whether the thread changed.
  bool turn_off(Machine& machine) {
    switch_to_ = 0;
    phase_ = Phase::not_tracing;
    return release(machine);
  }

 private:
  enum class Phase { not_tracing, tracing, awaiting_record };

  bool release(Machine& machine) {
    const auto handover = std::exchange(pending_, std::nullopt);
    if (handover) machine.hand_over(*handover);
    return handover.has_value();
  }

  uint64_t switch_to_;
  Phase phase_ = Phase::not_tracing;
  std::optional<Handover> pending_;
};

}  // namespace iptng::perf
