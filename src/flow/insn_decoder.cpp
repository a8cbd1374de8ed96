#include "flow/insn_decoder.hpp"

namespace iptng {
namespace {

FlowOptions for_instructions(FlowOptions options) {
  options.shape = {.with_steps = true};
  options.no_empty_blocks = true;
  return options;
}

int refusal_after(int status) {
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
  refusal_ = status < 0 ? 0 : refusal_after(status);
  return status;
}

int InsnDecoder::event(pt_event& event) {
  if (step_ != end_ || !rest_.empty()) return -pte_bad_query;
  if (step_ != nullptr) describe(step_[-1], last_);
  const int status = flow_.event(event);
  if (status >= 0) {
    refusal_ = refusal_after(status);
    skip_ = false;
  }
  return status;
}

inline void InsnDecoder::open(const Run& run) {
  step_ = run.steps().data();
  end_ = step_ + run.ninsn;
  shared_ = {.bytes = run.bytes(),
             .ip = run.ip,
             .isid_and_mode = static_cast<uint32_t>(run.isid) | uint64_t{flow_.mode()} << 32,
             .speculative = flow_.speculative() ? 1U : 0U};
}

inline int InsnDecoder::hand_out(int status, pt_insn& insn) {
  if (status != 0) [[unlikely]]
    return hand_out_with_status(status, insn);
  describe(*step_++, insn);
  return 0;
}

// Whenever this decoder has anything to remember, the flow is not linked.
int InsnDecoder::next_block(pt_insn& insn) {
  const Run* const run = flow_.linked_run();
  if (run == nullptr) [[unlikely]]
    return next_unlinked(insn);
  open(*run);
  return hand_out(flow_.execute(*run), insn);
}

[[gnu::noinline]] int InsnDecoder::next_unlinked(pt_insn& insn) {
  step_ = end_ = nullptr;
  if (!rest_.empty()) return hand_out_rest(insn);
  if (std::exchange(skip_, false)) flow_.move_to(last_.ip + last_.size);
  if (refusal_ != 0) {
    insn = no_instruction(last_.ip, last_.isid, last_.mode, last_.speculative);
    return refusal_;
  }
  const Run* const run = flow_.find_run();
  if (run == nullptr) return walk(insn);
  open(*run);
  return hand_out(flow_.complete(*run), insn);
}

[[gnu::noinline]] int InsnDecoder::hand_out_with_status(int status, pt_insn& insn) {
  describe(*--end_, last_);
  rest_ = {&last_, 1};
  last_status_ = status;
  return next(insn);
}

int InsnDecoder::hand_out_rest(pt_insn& insn) {
  insn = rest_.front();
  rest_ = rest_.subspan(1);
  if (!rest_.empty()) return rest_status_;
  last_ = insn;
  skip_ = last_status_ == -pte_bad_query;
  refusal_ = skip_ ? 0 : refusal_after(last_status_);
  return last_status_;
}

// An error about unreadable code gets a call of its own, with the failing address, and is not
// repeated: the caller may supply the code.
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
  if (walked.unreadable) return walked.status;
  return refusal_ = refusal_after(walked.status);
}

}  // namespace iptng
