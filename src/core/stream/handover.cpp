#include "stream/handover.hpp"

namespace iptng::stream {

bool Decoder::has_just_passed_psb() const {
  return offset() == state_.psb_offset + psb_size && pending_ == Pending{} && !sampled_ &&
         !pebs_open_ && event_data_count_ == 0;
}

Decoder::Seam Decoder::seam() const {
  Seam seam{
      .psb_offset = state_.psb_offset,
      .clock = clock_,
      .sampler = sampler_,
      .context = context_,
      .next_context = next_context_,
      .idle = idle_,
      .header_address = goal_,
      .ip = walker_.ip(),
      .time = time_,
      .time_instructions = time_instructions_,
      .clock_instructions = clock_instructions_,
      .trace_nr = state_.trace_nr,
      .reported_cbr = state_.cbr,
      .is_tracing = tracing_,
      .has_overflowed = overflowed_,
      .is_lost = lost_,
      .wants_full_address = lost_ && wants_full_address_,
      .has_walked_since_mtc =
          params_.period_type == iptng_period_mtc && mtc_sampled_at_ != instructions_,
  };
  // A Source has no address spaces, so these change no state.
  seam.context.asid = seam.next_context.asid = {};
  seam.clock.count_cycles_from_here();
  seam.sampler.count_from(instructions_);
  return seam;
}

void Decoder::resume(const Seam& seam) {
  phase_ = Phase::header;
  state_.psb_offset = seam.psb_offset;
  reader_.start_behind_psb(seam.psb_offset + psb_size);
  clock_ = seam.clock;
  clock_.watch_anchor();
  sampler_ = seam.sampler;
  next_context_ = seam.context;
  apply_context();
  next_context_ = seam.next_context;
  idle_ = seam.idle;
  goal_ = seam.header_address;
  walker_.jump(seam.ip);
  time_ = seam.time;
  time_instructions_ = seam.time_instructions;
  clock_instructions_ = seam.clock_instructions;
  state_.trace_nr = seam.trace_nr;
  state_.cbr = seam.reported_cbr;
  tracing_ = seam.is_tracing;
  overflowed_ = seam.has_overflowed;
  lost_ = seam.is_lost;
  wants_full_address_ = seam.wants_full_address;
  mtc_sampled_at_ = seam.has_walked_since_mtc ? UINT64_MAX : 0;
}

bool Decoder::is_plain() const {
  const bool has_packet =
      phase_ == Phase::to_tnt || (phase_ == Phase::to_tip && !disables_ && goal_);
  return has_packet && !sampled_ && pending_ == Pending{} && next_context_ == context_ &&
         clock_.cbr() == state_.cbr && sees_code() && !reader_.in_pebs_block();
}

Decoder::Plain Decoder::lend() {
  const bool has_tip = phase_ == Phase::to_tip;
  return {.ip = walker_.ip(),
          .outcomes = has_tip ? Outcomes() : outcomes_,
          .tip = has_tip ? goal_ : std::nullopt,
          .last_ip = last_ip_,
          .idle = idle_,
          .instructions = instructions_,
          .clock_instructions = clock_instructions_,
          .time = time_,
          .time_instructions = time_instructions_,
          .params = params_,
          .sampler = sampler_,
          .clock = clock_,
          .calls = calls_,
          .reader = reader_,
          .flags = context_flags()};
}

void Decoder::take_back(const Plain& plain) {
  phase_ = plain.tip ? Phase::to_tip : plain.outcomes.empty() ? Phase::read : Phase::to_tnt;
  walker_.jump(plain.ip);
  outcomes_ = plain.outcomes;
  goal_ = plain.tip;
  disables_ = false;
  last_ip_ = plain.last_ip;
  idle_ = plain.idle;
  instructions_ = plain.instructions;
  clock_instructions_ = plain.clock_instructions;
  time_ = plain.time;
  time_instructions_ = plain.time_instructions;
}

}  // namespace iptng::stream
