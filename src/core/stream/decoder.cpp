// Stepping, and filling in states and errors.
#include "stream/decoder.hpp"

#include <cerrno>

namespace iptng::stream {

const iptng_state& Decoder::next() {
  while (!step()) {
  }
  return state_;
}

bool Decoder::step() {
  switch (phase_) {
    case Phase::search: return search();
    case Phase::restart: return restart();
    case Phase::emulated_ptwrite: return read_emulated_ptwrite();
    case Phase::header: return read_header();
    case Phase::recover: return recover();
    case Phase::read: return read();
    case Phase::hopped: return sample_address();
    case Phase::to_tnt: return walk_to_tnt();
    case Phase::deferred_tip: return take_deferred_tip();
    case Phase::to_tip: return walk_to_tip();
    case Phase::after_fup: return read_after_fup();
    default: return walk_to_fup();
  }
}

void Decoder::set_image(Image* image) {
  image_ = image;
  walker_.set_image(sees_code() ? image : nullptr);
}

void Decoder::apply_context() {
  if (next_context_ == context_) return;
  context_ = next_context_;
  walker_.set_context(context_.mode, context_.asid);
  set_image(image_);
}

uint32_t Decoder::context_flags() const {
  uint32_t flags = 0;
  if (context_.iflag) flags |= iptng_flag_iflag | iptng_flag_to_iflag;
  if (context_.guest) flags |= iptng_flag_guest | iptng_flag_to_guest;
  if (context_.in_tx) flags |= iptng_flag_in_tx;
  return flags;
}

// Always returns true.
bool Decoder::yield(uint32_t types, uint64_t from, uint64_t to, uint32_t flags) {
  if (phase_ <= Phase::read) reach_packet();
  if (std::exchange(sampled_, false)) types |= iptng_state_instruction;
  if (types != 0 && clock_.cbr() != state_.cbr) {
    types |= iptng_state_cbr_chg;
    state_.cbr = clock_.cbr();
  }
  state_.types = types;
  state_.flags = flags | context_flags();
  state_.from_ip = from;
  state_.to_ip = to;
  state_.timestamp = time_;
  state_.est_timestamp = time_ + clock_.estimate(time_instructions_);
  state_.instructions = instructions_;
  state_.cycles = clock_.cycles();
  state_.offset = reader_.offset();
  state_.insn = {};
  state_.error = iptng_error_none;
  return true;
}

// The walker is still on the instruction.
bool Decoder::yield_instruction(uint32_t types, uint64_t from, uint64_t to) {
  yield(types, from, to);
  state_.insn = walker_.instruction();
  return true;
}

// Yields a branch to the address in a packet, where what has been announced takes effect.
bool Decoder::arrive(uint32_t types, uint64_t from, Address to, uint32_t flags) {
  phase_ = Phase::read;
  if (next_context_.iflag != context_.iflag && from != 0) types |= iptng_state_iflag_chg;
  yield(types, from, to.value_or(0), flags);
  state_.flags &= ~uint32_t{iptng_flag_to_iflag | iptng_flag_to_guest};
  if (next_context_.iflag) state_.flags |= iptng_flag_to_iflag;
  if (next_context_.guest) state_.flags |= iptng_flag_to_guest;
  walker_.jump(to.value_or(walker_.ip()));
  apply_context();
  if (to && tracing_ && hops()) phase_ = Phase::hopped;
  return true;
}

// iptng_error_none stands for missing code that is not to be reported.
bool Decoder::fail(iptng_error error) {
  const bool lacks_code = error == iptng_error_none || error == iptng_error_no_code;
  if (error == iptng_error_bad_packet) {
    clock_.lose_crystal();
    if (phase_ != Phase::recover) phase_ = Phase::read;
  } else {
    wants_full_address_ = lacks_code;
    phase_ = error == iptng_error_overflow   ? Phase::read
             : error == iptng_error_internal ? Phase::search
                                             : Phase::recover;
  }
  sampled_ = false;
  pending_ = {};
  idle_ = {};
  if (error != iptng_error_none) yield(0, walker_.ip(), 0);
  state_.error = error;
  // Also where it stays, since a walk may have stopped at the end of a run that is still linked.
  walker_.jump(lacks_code || error == iptng_error_overflow ? 0 : walker_.ip());
  return error != iptng_error_none;
}

bool Decoder::on_unreadable(Read read) {
  if (read == Read::bad_packet) return fail(iptng_error_bad_packet);
  Input& input = reader_.input();
  const Input::Boundary boundary = input.cross();
  if (boundary == Input::Boundary::gap) {
    const bool may_restart = input.chunk().starts_at_packet != 0 && walks_code();
    phase_ = may_restart ? Phase::restart : Phase::search;
    reader_.forget_packets();
    sampled_ = false;
    clock_.restart(input.chunk().ref_timestamp);
    state_.trace_nr = input.chunk().trace_nr;
    return false;
  }
  // Nothing changes, so that the next step can go on from here.
  const bool sampled = std::exchange(sampled_, false);
  yield(0, walker_.ip(), 0);
  sampled_ = sampled;
  state_.error = boundary == Input::Boundary::end ? iptng_error_no_data
                 : input.failure() == -ENOMEM     ? iptng_error_no_memory
                                                  : iptng_error_unknown;
  return true;
}

}  // namespace iptng::stream
