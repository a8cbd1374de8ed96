#include "bulk/counting_loop.hpp"

#include "packet/psb_search.hpp"

namespace iptng::bulk {

CountingLoop::CountingLoop(Job& job, SharedImage::View& image, Tally& tally, FastPath& fast_path)
    : job_(job),
      image_(image),
      tally_(tally),
      fast_path_(fast_path),
      decoder_(job.config, {.events = {.ignore_cyc = true}, .shape = {}}, image.image()),
      path_(tally) {}

void CountingLoop::start(Position psb, bool certain) {
  psb_ = psb;
  phase_ = psb != nullptr ? Phase::before_psb : Phase::ended;
  certain_ = certain;
  in_doubt_ = false;
  path_.restart();
}

bool CountingLoop::run_to_seam(uint64_t offset) {
  const Position seam = job_.config.begin + std::min(offset, job_.size());
  while (!is_at_seam(seam) && (certain_ || !in_doubt_)) step(seam);
  return certain_ || !(in_doubt_ || flow().events().has_passed_corrupt_tma());
}

bool CountingLoop::is_at_seam(Position seam) const {
  if (phase_ == Phase::ended) return true;
  if (phase_ == Phase::before_psb) return psb_ >= seam;
  const pt_event* const event = has_event() ? flow().next_event() : nullptr;
  return event != nullptr && event->status_update && flow().events().sync_position() >= seam;
}

bool CountingLoop::enters(Position psb) {
  if (phase_ != Phase::running) return phase_ == Phase::before_psb && psb_ == psb;
  if (flow().events().sync_position() != psb) return false;
  for (bool done = false; !done;) {
    done = has_event() && !flow().events().has_ready_events();
    step(psb);
    if (phase_ != Phase::running || in_doubt_) return false;
  }
  return !flow().events().has_passed_corrupt_tma();
}

void CountingLoop::step(Position seam) {
  if (phase_ == Phase::before_psb) {
    sync();
  } else if (has_event()) {
    take_event(seam);
  } else if ((status_ & pts_eos) != 0) {
    status_ = -pte_eos;
  } else {
    if (flow().mode() == ptem_unknown) in_doubt_ = true;
    if (!take_fast_path(seam)) take_instruction();
  }
  if (status_ < 0) fail();
}

void CountingLoop::sync() {
  phase_ = Phase::first_header;
  status_ = decoder_.sync_set(job_.offset_of(psb_));
}

void CountingLoop::take_event(Position seam) {
  const bool ends_header = phase_ == Phase::first_header && !flow().events().has_ready_events();
  const bool had_mode = flow().mode() != ptem_unknown;
  const Asid asid = flow().asid();
  const pt_event* const head = flow().next_event();
  const bool is_gap = head != nullptr && head->type == ptev_overflow;
  const Position place = is_gap ? flow().events().position() : nullptr;

  // A trace can begin and end with many headers while tracing is off. The unknown-opcode callback
  // would have to see each of them.
  if (head != nullptr && head->type == ptev_disabled && head->status_update &&
      job_.config.decode.callback == nullptr) {
    decoder_.skip_repeated_headers(seam);
  }

  pt_event event;
  status_ = decoder_.event(event);
  if (status_ < 0) return;
  path_.apply(event, asid);
  if (!job_.switches.empty()) follow_switches(event.tsc);
  if (is_gap) report(0, place);

  // A decoder that knew the mode might have refused this one.
  if (event.type == ptev_exec_mode && !had_mode && phase_ == Phase::running &&
      (event.status_update || event.ip_suppressed)) {
    in_doubt_ = true;
  }
  if (ends_header) {
    phase_ = Phase::running;
    if (!certain_) check_first_header(event);
  }
}

void CountingLoop::check_first_header(const pt_event& last) {
  const Asid asid = flow().asid();
  const bool lacks_space =
      job_.switches.empty()
          ? (asid.cr3 == Asid::any && job_.asid_history.has_pip_before(psb_)) ||
                (asid.vmcs == Asid::any && job_.asid_history.has_vmcs_before(psb_))
          : job_.switches.need_time() && !last.has_tsc;
  if (lacks_space || (flow().is_tracing() && flow().mode() == ptem_unknown)) in_doubt_ = true;
}

bool CountingLoop::take_fast_path(Position seam) {
  if (!path_.is_between_blocks() || !decoder_.can_pause()) return false;
  WalkBounds bounds{.seam = seam, .period = {}};
  if (!job_.switches.empty()) {
    const Switches::Turn turn = job_.switches.at(flow().events().time().tsc);
    if (turn.asid != flow().asid()) return false;
    bounds.period = turn.period;
  }
  const std::optional<int> status = fast_path_.run(decoder_, path_, job_, bounds);
  status_ = status.value_or(status_);
  return status.has_value();
}

void CountingLoop::take_instruction() {
  pt_insn insn;
  const int status = decoder_.next(insn);
  if (status == -pte_nomem) throw std::bad_alloc();
  if (insn.iclass != ptic_unknown) {
    path_.execute(insn, flow().asid());
    const bool is_far = x86::Instruction{.iclass = insn.iclass}.is_far_transfer();
    if (is_far && !job_.switches.empty()) follow_switches(flow().time().tsc);
  } else if ((status == -pte_nomap || status == -pte_bad_insn) &&
             image_.supply(flow().asid(), insn.ip, status)) {
    return;
  }
  status_ = status;
}

void CountingLoop::follow_switches(uint64_t tsc) { decoder_.set_asid(job_.switches.at(tsc).asid); }

void CountingLoop::fail() {
  // The trace compresses returns after all. The memo keeps no return stack, so the missing address
  // may be our own fault, and the share has to be counted again without it.
  if (status_ == -pte_retstack_empty && fast_path_.keep_returns()) {
    certain_ = false;
  }
  // Each of these errors may come from starting in mid-trace. For example, a TMA looks out of place
  // (pte_bad_context) if its TSC lies before the header.
  if (phase_ == Phase::first_header || flow().events().has_passed_corrupt_tma() ||
      flow().mode() == ptem_unknown || status_ == -pte_retstack_empty ||
      status_ == -pte_bad_context) {
    in_doubt_ = true;
  }
  if (in_doubt_ && !certain_) return;

  path_.cut();
  if (status_ == -pte_eos) return start(nullptr, true);
  const Position place = std::max(psb_, flow().events().position());
  report(status_, place);
  start(place != job_.config.end ? find_psb_forward(job_.config, place + 1) : nullptr, true);
}

void CountingLoop::report(int error, Position place) {
  tally_.add_problem(flow().asid(), {.trace = job_.number,
                                     .offset = job_.offset_of(place),
                                     .ip = flow().is_tracing() ? flow().position() : 0,
                                     .space = 0,
                                     .error = error});
}

}  // namespace iptng::bulk
