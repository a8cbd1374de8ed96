// Starting at a PSB, and finding the way again after an error.
#include "flow/flow.hpp"

namespace iptng {

int Flow::start(EventStream::Start start) {
  state_ = {};
  state_.tracing = start.ip.has_value();
  time_ = {};
  guard_.reset();
  code_.move_to(start.ip.value_or(0));
  code_.set_asid({});
  code_.set_mode(ptem_unknown);
  code_.returns().clear();
  return start.error < 0 ? start.error : announce_if_due();
}

int Flow::resume(const Handover& handover) {
  code_.move_to(handover.ip);
  code_.set_asid(handover.asid);
  code_.returns().clear();
  for (const uint64_t address : handover.returns) code_.returns().push(address);
  guard_.reset();
  state_.since_anchor = 0;
  stream_.resume(handover.bookmark);
  if (handover.after_branch) correct_bdm64();
  return announce_if_due();
}

// Discards events until one says where execution is. If decoding has failed from the place that the
// last resync chose, that place is passed over, so that a loop of resyncs always ends.
int Flow::resync() {
  code_.unlink();
  state_.held.reset();
  const bool failed = std::exchange(state_.failed_since_resync, false);
  if (failed && state_.resync_stopped_at_head) retire();
  for (;; retire()) {
    if (const std::optional<int> result = resync_at_head(failed)) return *result;
  }
}

// These two give the result of resync(), or nothing if the head is to be discarded.
std::optional<int> Flow::resync_at_head(bool failed) {
  if (stream_.is_error()) return stream_.error();
  if (stream_.has_target()) {
    code_.move_to(stream_.target());
    retire();
    return announce_if_due();
  }
  if (!stream_.is_event()) return std::nullopt;

  pt_event& event = stream_.event();
  if (event.status_update) {
    const Position psb = events().sync_position();
    if (failed && psb == state_.resync_restarted_at) return std::nullopt;
    const int result = sync_set(stream_.sync_offset());
    state_.resync_restarted_at = psb;
    return result;
  }
  if (event.type == ptev_disabled) {
    state_.tracing = false;
    code_.move_to(0);
    retire();
    return announce_if_due();
  }
  const std::optional<int> result = resync_at_event(event);
  state_.resync_stopped_at_head = result.has_value();
  return result;
}

std::optional<int> Flow::resync_at_event(pt_event& event) {
  const std::optional<uint64_t> ip = address_of(event);
  switch (event.type) {
    case ptev_enabled: state_.tracing = false; return status(true);
    case ptev_overflow: return status(true);
    case ptev_async_branch:
      if (!ip) return std::nullopt;
      code_.move_to(event.variant.async_branch.from);
      return status(true);
    case ptev_async_disabled:
      code_.move_to(event.variant.async_disabled.at);
      return correct_skd022() ? std::nullopt : std::optional(status(true));
    case ptev_exec_mode:
    case ptev_tsx:
    case ptev_iflags:
    case ptev_interrupt:
      state_.tracing = ip.has_value();
      if (ip) code_.move_to(*ip);
      return status(true);
    case ptev_trig: return std::nullopt;
    default: break;
  }
  if (ip) {
    code_.move_to(*ip);
    // An event that belongs behind the instruction there waits for it. libipt makes an exception of
    // iret, and reports that first.
    const bool waits = placement_of(event, state_.tracing).kind == Placement::Kind::after;
    return status(!waits || event.type == ptev_iret);
  }
  if (event.type == ptev_ptwrite) return -pte_event_ignored;  // The caller would want its payload.
  apply_address_space(event);
  return std::nullopt;
}

}  // namespace iptng
