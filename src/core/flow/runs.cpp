// Taking a predecoded run, and using trace for the branch that ends a block.
#include "flow/flow.hpp"
#include "platform/compiler.hpp"

namespace iptng {

using x86::Successor;

const Run* Flow::find_run() {
  if (!options_.events.fast_path || !state_.tracing || guard_.is_suspicious(progress())) {
    return nullptr;
  }
  if (stream_.kind() == EventStream::Kind::branch) [[likely]] {
    code_.refresh();
    return code_.find_run(std::nullopt);
  }

  // Under address filters, and at each system call, a disable is the other common head.
  const pt_event& event = stream_.event();
  if (!stream_.is_event() || event.type != ptev_disabled || state_.announced) return nullptr;
  const std::optional<uint64_t> target = address_of(event);
  if (event.status_update || (!target && skl014_applies())) return nullptr;
  code_.unlink();
  code_.refresh();
  const Run* const run = code_.find_run(target);
  if (run == nullptr || run->last().needs_trace() || run->next[1].address() == target) return run;
  // A guided block goes on beyond its section, but not into one with another isid.
  const Run& next = code_.known_run(run->next[1]);
  return next.kind == Run::Kind::in_section && next.isid != run->isid ? run : nullptr;
}

int Flow::complete(const Run& run) {
  if (!stream_.is_event() && !options_.tick_events) [[likely]]
    return execute(run);
  state_.announced = false;  // A TNT's tick is announced again later.
  enter(run);
  return finish_carefully(run);
}

int Flow::cut_short(const Run& run) {
  code_.follow(run.next[1]);
  guard_.cut(progress());
  if (guard_.is_suspicious(progress())) {
    code_.unlink();
  } else if (run.next[1].run() == &elsewhere) {
    code_.follow(run.next[1].address());
  }
  return 0;
}

int Flow::execute_deferred(const Run& run) {
  uint64_t target = 0;
  if (stream_.take_deferred_tip(target) < 0) return finish_carefully(run);
  code_.follow(target);
  return 0;
}

// Ends a run whose last instruction execute() cannot resolve. The head is a branch or a disable.
int Flow::finish_carefully(const Run& run) {
  const x86::Instruction last = run.last();
  if (last.needs_trace()) {
    code_.move_to(run.end_ip);
    return stream_.is_event() ? disable_at(last) : finish_free_block(last);
  }
  code_.move_to(run.next[1].address());
  guard_.cut(progress());
  return status(stream_.is_event() && address_of(stream_.event()) == code_.position());
}

int Flow::advance_past_filler() { return stream_.advance_past_filler() ? 0 : advance_carefully(); }

[[IPTNG_NOINLINE]] int Flow::advance_carefully() {
  stream_.advance_carefully();
  if (stream_.kind() == EventStream::Kind::branch) return 0;
  state_.since_anchor = 0;
  code_.unlink();
  correct_bdm64();
  return announce_if_due();
}

// Uses the head for the branch that ends a free block. The position is at that branch.
int Flow::finish_free_block(const x86::Instruction& branch) {
  if (stream_.ended()) return exhaust();
  if (const int error = resolve(branch); error < 0) return fail(error);

  // A TNT's tick follows a branch that could have used it, even one that used the packet before.
  const bool may_tick = branch.successor != Successor::indirect;
  if (stream_.kind() == EventStream::Kind::used_tnt && !owes_tick()) retire();
  if (may_tick && owes_tick()) return status(true);
  correct_bdm64();
  return announce_if_due();
}

// Moves from the branch at the position to where the head says. A TIP is retired; a TNT is not.
int Flow::resolve(const x86::Instruction& branch) {
  const uint64_t ip = code_.position();
  if (stream_.has_outcomes()) {
    uint64_t target = 0;
    if (branch.successor == Successor::conditional) {
      target = stream_.take_outcome() ? branch.target(ip) : branch.following(ip);
    } else if (branch.successor == Successor::near_return) {
      if (!stream_.take_outcome()) return -pte_bad_retcomp;
      if (code_.returns().empty()) return -pte_retstack_empty;
      target = code_.returns().pop().address();
    } else if (const int error = stream_.take_deferred_tip(target); error < 0) {
      return error;
    }
    code_.move_to(target);
    return 0;
  }

  if (!stream_.is_tip() || branch.successor == Successor::conditional) return -pte_bad_query;
  if (!stream_.has_target()) return -pte_bad_packet;
  code_.move_to(stream_.target());
  if (options_.tick_events && stream_.time().tsc != time_.tsc) {
    stream_.replace_with_tick(ip);
  } else {
    retire();
  }
  return 0;
}

// The branch at the position has turned tracing off. After a call it may resume behind it.
int Flow::disable_at(const x86::Instruction& branch) {
  const bool is_call = branch.iclass == ptic_call || branch.iclass == ptic_far_call;
  code_.move_to(is_call ? branch.following(code_.position()) : 0);
  return status(true);
}

// Erratum bdm64: the branch before a transaction abort may have a wrong target. It has, if the
// abort's address cannot be reached from there.
void Flow::correct_bdm64() {
  const pt_event& event = stream_.event();
  if (!config_.errata.bdm64 || !stream_.is_event() || event.type != ptev_tsx) return;
  if (!event.variant.tsx.aborted || event.ip_suppressed) return;

  constexpr int max_steps = 256;
  const uint64_t abort = event.variant.tsx.ip;
  uint64_t ip = code_.position();
  for (int steps = 0; ip != abort && steps < max_steps; ++steps) {
    Fetched fetched;
    if (code_.peek(ip, fetched) < 0 || fetched.insn.needs_trace()) break;
    ip = fetched.insn.target(ip);
  }
  if (ip != abort) code_.move_to(abort);
}

}  // namespace iptng
