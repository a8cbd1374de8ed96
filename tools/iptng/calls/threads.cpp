#include "iptng/calls/threads.hpp"

#include <algorithm>
#include <utility>

namespace iptng::tools::calls {
namespace {

CallStack::Gap gap_for(uint32_t error) {
  switch (error) {
    case iptng_error_no_code: return CallStack::Gap::no_code;
    case iptng_error_overflow: return CallStack::Gap::overflow;
    case iptng_error_lost: return CallStack::Gap::lost;
    default: return CallStack::Gap::undecodable;
  }
}

TimeUnit unit_for(const Settings& settings, const Samples& samples) {
  if (settings.instructions || !samples.timed()) return TimeUnit::instructions;
  return settings.input.is_raw() ? TimeUnit::ticks : TimeUnit::nanoseconds;
}

}  // namespace

Threads::Threads(const Program& program, const Settings& settings)
    : program_(program),
      settings_(settings),
      samples_(program, settings.input, {}),
      unit_(unit_for(settings, samples_)) {}

void Threads::follow(const OpenLog& open_log) {
  const std::vector<int32_t>& wanted = settings_.tids;
  while (const Sample* const sample = samples_.next()) {
    const iptng_state& state = *sample->state;
    if ((state.types & iptng_state_branch) == 0 && state.error == iptng_error_none) continue;

    Queue& queue = queues_[sample->queue];
    const uint64_t instructions = queue.advance(state);
    if (wanted.empty() || std::ranges::count(wanted, sample->tid) != 0) {
      take(thread_of(*sample, queue, open_log), *sample, instructions);
    } else if (queue.running != nullptr) {
      std::exchange(queue.running, nullptr)->clock.stop();
    }
  }
  for (auto& [id, thread] : threads_) {
    thread.stack.cut();
    thread.clock.flush();
  }
}

uint64_t Threads::Queue::advance(const iptng_state& state) {
  // Errors that the sideband reports have no counts.
  if (state.error == iptng_error_lost || state.instructions < instructions) return 0;
  if (std::exchange(trace_nr, state.trace_nr) != state.trace_nr && running != nullptr) {
    running->stack.gap(CallStack::Gap::lost);
    running->clock.stop();
  }
  return state.instructions - std::exchange(instructions, state.instructions);
}

void Threads::take(Followed& thread, const Sample& sample, uint64_t instructions) {
  const iptng_state& state = *sample.state;
  if (state.error != iptng_error_none) {
    if (state.error == iptng_error_lost) thread.clock.stop();
    thread.clock.advance(instructions, sample.time);
    thread.stack.gap(gap_for(state.error));
    thread.clock.stop();
  } else {
    // No state says so if the trace starts at a PSB.
    if (state.from_ip != 0 && thread.stack.is_away()) {
      thread.clock.advance(0, sample.time);
      thread.stack.resume({functions_.at(state.from_ip), state.from_ip});
    }
    thread.clock.advance(instructions, sample.time);
    take_branch(thread, state);
  }
  // Only now, so that what came before an exec keeps the old name.
  if (sample.tid != -1 && thread.thread.name != sample.comm) thread.thread.name = sample.comm;
}

Threads::Followed& Threads::thread_of(const Sample& sample, Queue& queue, const OpenLog& open_log) {
  Followed*& running = queue.running;
  if (running == nullptr || running->thread.tid != sample.tid ||
      running->thread.pid != sample.pid) {
    if (running != nullptr) running->clock.stop();
    running = &threads_
                   .try_emplace({sample.pid, sample.tid}, Thread{sample.pid, sample.tid, ""},
                                open_log, unit_ != TimeUnit::instructions)
                   .first->second;
    running->clock.stop();
  }
  return *running;
}

void Threads::take_branch(Followed& thread, const iptng_state& state) {
  CallStack& stack = thread.stack;
  const uint64_t next = state.from_ip + state.insn.length;
  const auto target = [&](bool is_called) -> CallStack::Target {
    if (state.to_ip == 0) return {};
    return {is_called ? functions_.called_at(state.to_ip) : functions_.at(state.to_ip),
            state.to_ip};
  };

  if (state.from_ip == 0) {
    stack.resume(target(false));
  } else {
    const Spot source = functions_.at(state.from_ip);
    stack.pass(source);
    if ((state.flags & iptng_flag_abort_tx) != 0) {
      stack.jump(target(false), true);
    } else if ((state.flags & iptng_flag_async) != 0) {
      stack.trap(CallStack::Trap::interrupt, target(true), state.from_ip);
    } else {
      switch (state.insn.op) {
        case iptng_op_call: stack.call(target(true), next); break;
        case iptng_op_ret: stack.return_to(target(false)); break;
        case iptng_op_syscall: stack.trap(CallStack::Trap::system_call, target(true), next); break;
        case iptng_op_int: stack.trap(CallStack::Trap::interrupt, target(true), next); break;
        case iptng_op_iret:
        case iptng_op_sysret: stack.return_from_trap(target(false)); break;
        default:
          stack.jump(target(source.function != nullptr),
                     state.insn.branch == iptng_branch_indirect);
      }
    }
  }
  if ((state.types & iptng_state_trace_end) != 0) thread.clock.stop();
}

int Threads::finish(bool has_calls) {
  const int status = samples_.finish();
  if (!has_calls) {
    program_.warn(threads_.empty() && settings_.tids.empty()
                      ? "the trace has no branches, and so no calls"
                      : "no call matches the options");
  } else if (unit_ == TimeUnit::instructions && !settings_.instructions) {
    program_.warn("the trace has no timestamps, so durations are instruction counts");
  }
  return status;
}

}  // namespace iptng::tools::calls
