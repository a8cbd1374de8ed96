#include "event/event_stream.hpp"

namespace iptng {

void EventStream::advance_carefully() {
  error_ = decoder_.next();
  const pt_event& head = event();
  time_ = decoder_.time();
  branch_ = {};
  if (error_ < 0) {
    kind_ = Kind::error;
  } else if (head.type == ptev_tnt) {
    kind_ = Kind::branch;
    branch_.outcomes = Outcomes({head.variant.tnt.size, head.variant.tnt.bits});
  } else if (head.type == ptev_tip) {
    kind_ = head.ip_suppressed ? Kind::suppressed_tip : Kind::branch;
    branch_.target = head.variant.tip.ip;
  } else {
    kind_ = Kind::event;
  }
}

int EventStream::take_deferred_tip(uint64_t& target) {
  decoder_.skip_filler();
  if (Branch tip; decoder_.at_tip() && decoder_.next_branch(tip)) {
    target = tip.target;
    return 0;
  }
  EventDecoder ahead = decoder_;
  if (ahead.next() < 0 || ahead.event().type != ptev_tip) return -pte_bad_query;
  if (ahead.event().ip_suppressed) return -pte_bad_packet;
  target = ahead.event().variant.tip.ip;
  decoder_ = ahead;
  return 0;
}

void EventStream::replace_with_tick(uint64_t ip) {
  kind_ = Kind::event;
  stamp(reset(event(), ptev_tick), time_);
  event().variant.tick.ip = ip;
}

// Reading the head of a header without events can go past the place that the search began at, and
// would then find the same PSB for ever.
EventStream::Start EventStream::sync_backward() {
  const Position mark = decoder_.read_mark();
  const Position bound = mark != nullptr ? mark : config_->end;
  for (;;) {
    const int status = decoder_.sync_backward();
    if (status < 0) return begin(status);
    const uint64_t psb = sync_offset();
    const Start start = begin(status);
    if (decoder_.read_mark() < bound) return start;
    (void)decoder_.sync_set(psb);
  }
}

EventStream::Start EventStream::begin(int status) {
  Start start{.error = status};
  if (status == 0) {
    const bool header_has_events = decoder_.has_ready_events();
    advance_carefully();
    start = find_start(header_has_events);
  }
  if (start.error < 0) {
    kind_ = Kind::error;
    error_ = -pte_nosync;
    branch_ = {};
    time_ = {};
  }
  return start;
}

// If the header says that tracing is off, the first event behind its status updates is examined
// too: it may be an error, or belong to a second header that says otherwise.
EventStream::Start EventStream::find_start(bool header_has_events) const {
  const auto judge = [](int status, const pt_event& event) -> Start {
    if (status < 0) return {.error = status == -pte_eos ? 0 : status};
    if (event.type != ptev_enabled || !event.status_update) return {};
    return {.ip = event.variant.enabled.ip};
  };
  if (!header_has_events || event().type == ptev_enabled) return judge(error_, event());

  EventDecoder ahead = decoder_;
  while (ahead.event().status_update) {
    const bool beyond_header = !ahead.has_ready_events();
    const int status = ahead.next();
    if (beyond_header) return judge(status, ahead.event());
  }
  return {};
}

}  // namespace iptng
