#include "flow/insn_decoder.hpp"

#include "platform/compiler.hpp"

namespace iptng {
namespace {

FlowOptions for_instructions(FlowOptions options) {
  options.shape = {.with_steps = true};
  options.no_empty_blocks = true;
  return options;
}

int error_to_repeat(int status) {
  if (status < 0) return status;
  return (status & pts_event_pending) != 0 ? -pte_event_ignored : 0;
}

pt_insn no_instruction(uint64_t ip, int isid, pt_exec_mode mode, bool speculative) {
  pt_insn insn;
  std::memset(&insn, 0, sizeof insn);
  insn.ip = ip;
  insn.isid = isid;
  insn.mode = mode;
  insn.speculative = speculative;
  return insn;
}

}  // namespace

InsnDecoder::InsnDecoder(const pt_config& config, FlowOptions options, Image& image)
    : flow_(config, for_instructions(options), image) {}

int InsnDecoder::restart(int status) {
  step_ = end_ = nullptr;
  rest_ = {};
  last_ = {};
  skip_ = false;
  repeated_error_ = status < 0 ? 0 : error_to_repeat(status);
  return status;
}

int InsnDecoder::event(pt_event& event) {
  if (step_ != end_ || !rest_.empty()) return -pte_bad_query;
  if (step_ != nullptr) describe(origin_, step_[-1], last_);
  step_ = end_ = nullptr;
  const int status = flow_.event(event);
  if (status >= 0) {
    repeated_error_ = error_to_repeat(status);
    skip_ = false;
  }
  return status;
}

inline void InsnDecoder::open(const Run& run, pt_insn& first) {
  const std::span<const Step> steps = run.steps();
  const Origin origin = {.bytes = run.bytes(), .ip = run.ip, .isid = run.isid};
  origin_ = origin;
  step_ = steps.data() + 1;
  end_ = steps.data() + steps.size();
  // This often follows a mispredicted branch, so it waits for no load that it can do without.
  const Step& step = steps.front();
  describe(origin, {.distance = 0, .offset = 0, .size = step.size, .iclass = step.iclass}, first);
}

// While instructions are left to hand out or an error is to be repeated, the flow is not linked. So
// the fast path needs no test for those.
int InsnDecoder::next_block(pt_insn& insn) {
  const Run* const run = flow_.linked_run();
  if (run == nullptr) [[unlikely]]
    return next_unlinked(insn);
  open(*run, insn);
  const int status = flow_.execute(*run);
  if (status != 0) [[unlikely]]
    return hold_back_last(status);
  flow_.prefetch();
  return 0;
}

[[IPTNG_NOINLINE]] int InsnDecoder::next_unlinked(pt_insn& insn) {
  step_ = end_ = nullptr;
  if (!rest_.empty()) return hand_out_rest(insn);
  if (std::exchange(skip_, false)) flow_.move_to(last_.ip + last_.size);
  if (repeated_error_ != 0) {
    insn = no_instruction(last_.ip, last_.isid, last_.mode, last_.speculative);
    return repeated_error_;
  }
  const Run* const run = flow_.find_run();
  if (run == nullptr) return walk(insn);
  open(*run, insn);
  const int status = flow_.complete(*run);
  return status != 0 ? hold_back_last(status) : 0;
}

// The run's first instruction is being returned, and its last has `status`.
[[IPTNG_NOINLINE]] int InsnDecoder::hold_back_last(int status) {
  describe(origin_, end_[-1], last_);
  last_status_ = status;
  if (step_ == end_) return conclude();
  --end_;
  rest_ = {&last_, 1};
  return 0;
}

int InsnDecoder::hand_out_rest(pt_insn& insn) {
  insn = rest_.front();
  rest_ = rest_.subspan(1);
  if (!rest_.empty()) return rest_status_;
  last_ = insn;
  return conclude();
}

// The block's last instruction is being returned.
int InsnDecoder::conclude() {
  skip_ = last_status_ == -pte_bad_query;
  repeated_error_ = skip_ ? 0 : error_to_repeat(last_status_);
  return last_status_;
}

// An error about unreadable code gets a call of its own, with the failing address, and is not
// repeated: the caller may supply the code. An event that is due right behind a skipped branch
// could not be announced with that branch's error, so it is announced without an instruction.
int InsnDecoder::walk(pt_insn& insn) {
  rest_status_ = flow_.trace_has_ended() ? pts_eos : 0;
  listing_.clear();
  pt_block block;
  const Flow::Walked walked = flow_.walk(block, &listing_);
  if (!listing_.empty()) {
    rest_ = listing_;
    last_status_ = walked.unreadable ? rest_status_ : walked.status;
    return hand_out_rest(insn);
  }
  insn = last_ = no_instruction(block.ip, block.isid, block.mode, block.speculative);
  if (!walked.unreadable) repeated_error_ = error_to_repeat(walked.status);
  return walked.status;
}

}  // namespace iptng
