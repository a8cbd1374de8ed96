// Moves one cpu's changes of thread to the instruction at which they happen.
//
// The record of a context switch is stamped some way from the kernel's branch to __switch_to. So
// whichever of the two comes first waits for the other. Each method takes the id of the thread that
// the cpu runs, and changes it when the time has come.
#pragma once

#include "recording/machine.hpp"

namespace iptng::recording {

class SwitchSync {
 public:
  // Without an address, or with 0, every change is immediate.
  SwitchSync() = default;
  explicit SwitchSync(uint64_t switch_to) : switch_to_(switch_to) {}

  [[nodiscard]] bool is_on() const { return switch_to_ != 0; }
  [[nodiscard]] bool awaits_record() const { return phase_ == Phase::awaiting_record; }

  // Whether it can do without branches that have a target other than __switch_to.
  [[nodiscard]] bool is_idle() const { return !is_on() || phase_ == Phase::tracing; }

  void on_record(const Handover& handover, int32_t& running) {
    if (handover.kind != Handover::Kind::start) {
      const bool is_announced = handover.kind == Handover::Kind::announced;
      if (is_announced) release(running);  // The branch of the one before never came.
      pending_.reset();
      if (phase_ == Phase::tracing && is_announced) pending_ = handover.tid;
      if (phase_ == Phase::awaiting_record) phase_ = Phase::tracing;
      if (pending_) return;
    }
    running = handover.tid;
  }

  // Follows a state that has been delivered. Returns whether the queue's next one must wait for a
  // record, or has another thread.
  bool on_state(const iptng_state& state, int32_t& running) {
    if (state.error != iptng_error_none) return state.from_ip >= kernel_start && turn_off(running);
    if ((state.types & iptng_state_branch) == 0) return false;
    phase_ = state.to_ip == 0 ? Phase::not_tracing : Phase::tracing;
    if (state.to_ip == 0) return release(running);
    if (state.to_ip != switch_to_ || (state.flags & iptng_flag_async) != 0 ||
        state.insn.branch != iptng_branch_unconditional) {
      return false;
    }
    if (!release(running)) phase_ = Phase::awaiting_record;
    return true;
  }

  // Returns whether the thread changed.
  bool turn_off(int32_t& running) {
    switch_to_ = 0;
    phase_ = Phase::not_tracing;
    return release(running);
  }

  bool operator==(const SwitchSync&) const = default;

 private:
  enum class Phase { not_tracing, tracing, awaiting_record };

  bool release(int32_t& running) {
    const auto next = std::exchange(pending_, std::nullopt);
    running = next.value_or(running);
    return next.has_value();
  }

  uint64_t switch_to_ = 0;
  Phase phase_ = Phase::not_tracing;
  std::optional<int32_t> pending_;
};

}  // namespace iptng::recording
