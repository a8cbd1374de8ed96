// Walking the code towards the instruction that uses a packet.
#include "platform/compiler.hpp"
#include "stream/decoder.hpp"
#include "stream/emulated_ptwrite.hpp"

namespace iptng::stream {
namespace {

constexpr bool on_one_side(uint64_t from, uint64_t to) { return (from ^ to) >> 63 == 0; }

}  // namespace

// One walk, with the counting, sampling and calls that every phase needs.
[[IPTNG_ALWAYS_INLINE]] inline Walker::Stop Decoder::walk(uint64_t until) {
  const uint64_t allowance = sampler_.allowance(instructions_, clock_.now() + clock_instructions_);
  const Walker::Stop stop = walker_.walk(until, allowance);
  instructions_ += stop.count;
  clock_instructions_ += stop.count;
  time_instructions_ += stop.count;
  if (stop.count == allowance) {
    sampled_ = true;
    sampler_.sampled(clock_.now() + clock_instructions_);
  }
  if (stop.op == iptng_op_ret) {
    return_address_ = calls_.pop();
  } else if (stop.op == iptng_op_call) {
    // A call to the next address only reads the instruction pointer.
    const uint64_t following = walker_.following();
    if (stop.branch == iptng_branch_indirect || walker_.target() != following) {
      calls_.push(following);
    }
  }
  return stop;
}

// Yields the branch that the walker is on, unless the caller does without.
[[IPTNG_ALWAYS_INLINE]] inline bool Decoder::take_branch(uint64_t to) {
  const uint64_t from = walker_.ip();
  if (time_ < skip_until_ && !sampled_ && on_one_side(from, to) && from != 0) return false;
  return yield_instruction(iptng_state_branch, from, to);
}

// The walk has ended on something that needs no packet.
[[IPTNG_ALWAYS_INLINE]] inline bool Decoder::pass_on_the_way(const Walker::Stop& stop) {
  if (stop.failed) return fail(walker_.error());
  if (stop.branch == iptng_branch_none) {
    yield_instruction(0, walker_.ip(), 0);
    walker_.pass(false);
    return true;
  }
  if (idle_.is_endless_with(walker_.target())) {
    walker_.pass(true);
    return fail(iptng_error_endless_loop);
  }
  const bool yielded = take_branch(walker_.target());
  if (stop.op == iptng_op_jmp && walker_.target() - walker_.following() == ptwrite_mark.size())
      [[unlikely]]
    look_for_ptwrite_mark();
  walker_.pass(true);
  return yielded;
}

void Decoder::look_for_ptwrite_mark() {
  std::array<uint8_t, ptwrite_mark.size()> code{};
  walker_.read(walker_.following(), code);
  if (is_ptwrite_mark(code)) paused_phase_ = std::exchange(phase_, Phase::emulated_ptwrite);
}

// The outcomes stay where they are, for the branches that use them. As in perf, there is no value
// if anything else happens before the last.
bool Decoder::read_emulated_ptwrite() {
  phase_ = paused_phase_;
  if (phase_ == Phase::to_tip) return false;
  Outcomes outcomes = phase_ == Phase::to_tnt ? outcomes_ : Outcomes();
  PacketReader::Lookahead ahead(reader_);
  uint64_t value = 0;
  for (int left = 64; left != 0; --left) {
    for (Packet packet; outcomes.empty();) {
      if (ahead.next(packet) != Read::packet) return false;
      switch (packet.type) {
        case ppt_tnt_8:
        case ppt_tnt_64: outcomes = Outcomes(packet.payload.tnt); break;
        case ppt_tip:
        case ppt_tip_pge:
        case ppt_tip_pgd:
        case ppt_ovf:
        case ppt_stop: return false;
        default: break;
      }
    }
    value = value << 1 | (outcomes.take() ? 1 : 0);
  }
  state_.ptw = {};
  state_.ptw.payload = value;
  state_.ptw.plc = 1;  // Eight bytes.
  return yield(iptng_state_ptw, walker_.ip(), 0);
}

bool Decoder::walk_to_tnt() {
  while (phase_ == Phase::to_tnt) {
    const Walker::Stop stop = walk(0);
    if (stop.branch != iptng_branch_conditional && stop.branch != iptng_branch_indirect) {
      if (pass_on_the_way(stop)) return true;
      continue;
    }
    idle_ = {};
    const bool returns = stop.op == iptng_op_ret;
    if (stop.branch == iptng_branch_indirect && !returns) {
      phase_ = Phase::deferred_tip;
      return false;
    }
    const bool taken = outcomes_.take();
    if (returns && (!taken || return_address_ == 0 || params_.return_compression == 0)) {
      const bool is_lost = lacks_callers_ && taken && return_address_ == 0;
      return fail(is_lost ? iptng_error_lost : iptng_error_mismatch);
    }
    reach_packet();
    if (outcomes_.empty()) phase_ = Phase::read;

    bool yielded = false;
    if (returns) {
      yielded = take_branch(return_address_);
      walker_.jump(return_address_);
    } else {
      yielded =
          taken ? take_branch(walker_.target()) : sampled_ && yield_instruction(0, walker_.ip(), 0);
      walker_.pass(taken);
    }
    if (yielded) return true;
  }
  return false;
}

bool Decoder::take_deferred_tip() {
  Packet packet;
  if (const Read read = reader_.next(packet); read != Read::packet) return on_unreadable(read);
  if (packet.type != ppt_tip || packet.payload.ip.ipc == pt_ipc_suppressed) {
    reader_.unread(packet);
    return fail(iptng_error_mismatch);
  }
  const uint64_t target = last_ip_.update(packet.payload.ip.ipc, packet.payload.ip.ip);
  phase_ = Phase::to_tnt;
  const bool yielded = take_branch(target);
  walker_.jump(target);
  return yielded;
}

bool Decoder::walk_to_tip() {
  const Walker::Stop stop = walk(0);
  if (stop.branch == iptng_branch_indirect) {
    idle_ = {};
    return take_tip();
  }
  if (stop.branch != iptng_branch_none && disables_ && params_.pgd_ip != nullptr &&
      params_.pgd_ip(walker_.target(), params_.data) != 0) {
    goal_ = walker_.target();
    return take_tip();
  }
  if (stop.branch == iptng_branch_conditional) return fail(iptng_error_mismatch);
  return pass_on_the_way(stop);
}

// The walker is on the branch that uses the TIP or TIP.PGD.
bool Decoder::take_tip() {
  if (!disables_ && goal_ && next_context_ == context_) {
    phase_ = Phase::read;
    reach_packet();
    const bool yielded = take_branch(*goal_);
    walker_.jump(*goal_);
    return yielded;
  }
  const iptng_insn insn = walker_.instruction();
  arrive(iptng_state_branch | (disables_ ? iptng_state_trace_end : 0), walker_.ip(), goal_);
  state_.insn = insn;
  if (disables_) stop_tracing();
  return true;
}

// Also to the FUP of a PSB+.
bool Decoder::walk_to_fup() {
  const uint64_t goal = goal_.value_or(0);
  const Walker::Stop stop = walk(goal);
  const bool binds_to_branch = stop.branch == iptng_branch_indirect &&
                               has_flag(iptng_stream_fup_with_nlip) && walker_.following() == goal;
  if (!stop.arrived && !binds_to_branch) {
    if (stop.branch != iptng_branch_conditional && stop.branch != iptng_branch_indirect) {
      return pass_on_the_way(stop);
    }
    return fail(iptng_error_mismatch);
  }
  idle_ = {};
  if (phase_ == Phase::to_header) {
    start_header();
    return false;
  }
  if (!pending_.lone_fup) {
    phase_ = Phase::after_fup;
    return false;
  }
  phase_ = Phase::read;
  return yield_pending();
}

}  // namespace iptng::stream
