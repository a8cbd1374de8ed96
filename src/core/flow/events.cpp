// Announcing events, handing them out, and what they change.
#include "flow/flow.hpp"

namespace iptng {

using Kind = Placement::Kind;

int Flow::status(bool announce) {
  state_.announced = announce;
  return (announce ? pts_event_pending : 0) | (state_.tracing ? 0 : pts_ip_suppressed) |
         (stream_.ended() ? pts_eos : 0);
}

int Flow::fail(int error) {
  state_.failed_since_resync = true;
  return error;
}

// Returns 1 if the head belongs before the position, 0 if not, or an error.
int Flow::is_due(const Placement& placement) {
  const pt_event& event = stream_.event();
  switch (placement.kind) {
    case Kind::immediate: return 1;
    case Kind::before: return placement.address == code_.position() ? 1 : 0;
    case Kind::after_disable: return address_of(event) == code_.position() ? 1 : 0;
    case Kind::counted:
      if (state_.since_anchor > UINT32_MAX) return -pte_overflow;
      if (!state_.since_anchor || state_.since_anchor > event.variant.trig.icnt) {
        return -pte_bad_packet;
      }
      return state_.since_anchor == event.variant.trig.icnt ? 1 : 0;
    default: return 0;
  }
}

// The status after the head or the position has changed.
int Flow::announce_if_due() {
  // Behind a held branch, libipt leaves the new head to the next block. We announce it if it is
  // due, but must not refuse a trig that the block would still have reached.
  const bool leaves_held_branch = state_.held && state_.held->insn.needs_trace();
  if (state_.held) {
    if (const std::optional<int> result = deal_with_held()) return *result;
  }
  if (!stream_.is_event()) return status(stream_.is_error() && !stream_.ended());

  correct_skd022();
  const pt_event& event = stream_.event();
  const Placement placement = placement_of(event, state_.tracing);
  if (placement.kind == Kind::immediate) return status(true);
  const int due = is_due(placement);
  if (due < 0) return fail(due);
  switch (event.type) {
    case ptev_trig:
      if (due != 0 || placement.kind != Kind::before || leaves_held_branch) return status(due != 0);
      return fail(-pte_bad_packet);
    case ptev_disabled:
    case ptev_swintr:
    case ptev_syscall: return status(due != 0 && options_.no_empty_blocks);
    default: return status(due != 0);
  }
}

// Binds the head to the held instruction, or else moves past that instruction. Returns the status
// to report, or nothing if the head has yet to be placed.
std::optional<int> Flow::deal_with_held() {
  const Held held = *std::exchange(state_.held, std::nullopt);
  if (!state_.tracing) return std::nullopt;
  const pt_event& event = stream_.event();
  const Kind kind = stream_.is_event() ? placement_of(event, true).kind : Kind::immediate;

  if (const uint64_t type = uint64_t{1} << event.type; kind == Kind::after_group &&
                                                       (held.bound_types & type) == 0 &&
                                                       can_cause(held.insn, event.type)) {
    state_.held = Held{held.insn, held.bound_types | type};
    return status(true);
  }
  if (kind == Kind::after_disable) {
    if (held.insn.needs_trace()) return disable_at(held.insn);
    if (event.ip_suppressed && held.insn.group == x86::Group::mov_to_cr3) return status(true);
  }
  if (!held.insn.needs_trace()) {
    code_.move_to(held.insn.target(code_.position()));
    if (kind == Kind::after_disable) return status(address_of(event) == code_.position());
    return std::nullopt;
  }
  if (const int error = resolve(held.insn); error < 0) return fail(error);
  if (stream_.kind() == EventStream::Kind::used_tnt) retire();
  return std::nullopt;
}

// Erratum skd022: a VM entry that turns tracing off looks like an asynchronous disable before it.
// The head must be an event. Returns whether it was such a disable at the position, now corrected.
bool Flow::correct_skd022() {
  pt_event& event = stream_.event();
  if (event.type != ptev_async_disabled || !config_.errata.skd022 ||
      event.variant.async_disabled.at != code_.position()) {
    return false;
  }
  Fetched fetched;
  if (code_.peek(code_.position(), fetched) < 0 || fetched.insn.group != x86::Group::vm_entry) {
    return false;
  }
  const uint64_t target = std::exchange(event.variant.async_disabled.ip, 0);
  event.type = ptev_disabled;
  event.variant.disabled.ip = target;
  return true;
}

bool Flow::owes_tick() const {
  return options_.tick_events && stream_.is_tnt() && stream_.time().absolute &&
         stream_.time().tsc != time_.tsc;
}

int Flow::event(pt_event& event) {
  if (stream_.is_error()) return stream_.error();
  if (!stream_.is_event()) return owes_tick() ? tick_from_tnt(event) : -pte_bad_query;

  pt_event& head = stream_.event();
  if (!state_.announced) {
    const Placement placement = placement_of(head, state_.tracing);
    if (placement.kind == Kind::before || placement.kind == Kind::counted) {
      if (is_due(placement) <= 0) return fail(-pte_bad_query);
    }
  }
  if (const int error = apply(head); error < 0) return fail(error);
  copy_event(head, event);
  retire();
  return announce_if_due();
}

int Flow::tick_from_tnt(pt_event& event) {
  time_ = stream_.time();
  stamp(reset(event, ptev_tick), time_);
  event.variant.tick.ip = code_.position();
  if (!stream_.has_outcomes()) retire();
  return announce_if_due();
}

// Changes nothing if it fails.
int Flow::apply(pt_event& event) {
  auto& fields = event.variant;
  switch (event.type) {
    case ptev_enabled:
      if (event.ip_suppressed) return -pte_noip;
      if (event.status_update && !state_.tracing) return -pte_bad_status_update;
      if (!event.status_update && state_.tracing) return -pte_bad_context;
      fields.enabled.resumed = fields.enabled.ip == code_.position();
      if (!event.status_update) code_.move_to(fields.enabled.ip);
      state_.tracing = true;
      return 0;
    case ptev_disabled:
    case ptev_async_disabled:
      if (event.status_update) return state_.tracing ? -pte_bad_status_update : 0;
      if (!state_.tracing) return -pte_bad_context;
      state_.tracing = false;
      return 0;
    case ptev_async_branch:
      if (!state_.tracing) return -pte_bad_context;
      if (event.ip_suppressed) return -pte_noip;
      code_.move_to(fields.async_branch.to);
      return 0;
    case ptev_overflow:
      state_.tracing = !event.ip_suppressed;
      state_.speculative = false;
      code_.move_to(fields.overflow.ip);
      return 0;
    case ptev_exec_mode:
      if (event.status_update && state_.tracing && mode() != ptem_unknown &&
          mode() != fields.exec_mode.mode) {
        return -pte_bad_status_update;
      }
      code_.set_mode(fields.exec_mode.mode);
      return 0;
    case ptev_trig:
      if (state_.tracing && !event.ip_suppressed) {
        fields.trig.ip = code_.position();
        fields.trig.icnt = 0;
      }
      return 0;
    case ptev_tsx: state_.speculative = fields.tsx.speculative; return 0;
    case ptev_cbr: state_.ratio = fields.cbr.ratio; return 0;
    case ptev_stop: return state_.tracing ? -pte_bad_context : 0;
    default: apply_address_space(event); return 0;
  }
}

void Flow::apply_address_space(const pt_event& event) {
  Asid space = asid();
  switch (event.type) {
    case ptev_paging: space.cr3 = event.variant.paging.cr3; break;
    case ptev_async_paging: space.cr3 = event.variant.async_paging.cr3; break;
    case ptev_vmcs: space.vmcs = event.variant.vmcs.base; break;
    case ptev_async_vmcs: space.vmcs = event.variant.async_vmcs.base; break;
    default: break;
  }
  code_.set_asid(space);
}

// The head is used up: takes its time, and moves to the next event.
void Flow::retire() {
  if (stream_.is_event()) {
    const pt_event& event = stream_.event();
    time_ = {.tsc = event.tsc,
             .lost_cyc = event.lost_cyc,
             .absolute = static_cast<uint16_t>(event.has_tsc)};
    move_anchor(event);
  } else {
    time_ = stream_.time();
    state_.since_anchor = 0;
  }
  state_.announced = state_.resync_stopped_at_head = false;
  guard_.reset();
  stream_.advance();
}

void Flow::move_anchor(const pt_event& event) {
  switch (event.type) {
    case ptev_enabled:
    case ptev_async_branch: state_.since_anchor = 0; break;
    case ptev_disabled:
    case ptev_async_disabled: state_.since_anchor.reset(); break;
    case ptev_overflow:
      state_.since_anchor = event.ip_suppressed ? std::nullopt : std::optional<uint64_t>(0);
      break;
    case ptev_mwait: break;
    default:
      if (address_of(event)) state_.since_anchor = 0;
  }
}

}  // namespace iptng
