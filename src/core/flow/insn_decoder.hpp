#pragma once

#include <cstddef>

#include "flow/flow.hpp"
#include "flow/words.hpp"
#include "platform/compiler.hpp"

namespace iptng {

// The flow, an instruction at a time. It takes a whole block, trace and all, and hands it out
// piecewise. The block's status comes with its last instruction.
class InsnDecoder {
 public:
  InsnDecoder(const pt_config& config, FlowOptions options, Image& image);

  [[nodiscard]] int sync_forward() { return restart(flow_.sync_forward()); }
  [[nodiscard]] int sync_backward() { return restart(flow_.sync_backward()); }
  [[nodiscard]] int sync_set(uint64_t offset) { return restart(flow_.sync_set(offset)); }
  [[nodiscard]] int resync() { return restart(flow_.resync()); }
  [[nodiscard]] int event(pt_event& event);

  // See Flow::pause().
  [[nodiscard]] bool can_pause() const {
    return step_ == end_ && rest_.empty() && flow_.can_pause();
  }
  [[nodiscard]] int resume(const Handover& handover) { return restart(flow_.resume(handover)); }
  void skip_repeated_headers(Position limit) { flow_.skip_repeated_headers(limit); }

  // Fills `insn` also with an error. Its class then says whether an instruction came with that.
  [[nodiscard, IPTNG_ALWAYS_INLINE]] int next(pt_insn& insn) {
    const Step* const step = step_;
    if (step == end_) return next_block(insn);
    step_ = step + 1;
    describe(origin_, *step, insn);
    return 0;
  }

  void set_image(Image& image) { flow_.set_image(image); }
  void set_asid(const Asid& asid) { flow_.set_asid(asid); }
  [[nodiscard]] const Flow& flow() const { return flow_; }

 private:
  // What the instructions of a run have in common.
  struct Origin {
    const uint8_t* bytes;
    uint64_t ip;
    int32_t isid;
  };

  // Whole words are stored, since the caller's structure need not be initialised.
  void describe(const Origin& origin, const Step& step, pt_insn& insn) const {
    constexpr size_t raw = offsetof(pt_insn, raw);
    static_assert(offsetof(pt_insn, size) == raw + 15);
    const uint8_t* const bytes = origin.bytes + step.offset;
    store_word<raw>(insn, word_at<uint32_t>(bytes));
    store_word<raw + 4>(insn, word_at<uint64_t>(bytes + 4));
    store_word<raw + 12>(insn, word_at<uint32_t>(bytes + 12));
    insn.size = step.size;
    insn.ip = origin.ip + static_cast<uint64_t>(step.distance);
    insn.isid = origin.isid;
    insn.mode = flow_.mode();
    insn.iclass = static_cast<pt_insn_class>(step.iclass);
    store_word<raw + 16>(insn, uint32_t{flow_.speculative()});
  }

  int next_block(pt_insn& insn);
  int next_unlinked(pt_insn& insn);
  void open(const Run& run, pt_insn& first);
  int hold_back_last(int status);
  int conclude();
  int hand_out_rest(pt_insn& insn);
  int walk(pt_insn& insn);
  int restart(int status);

  // The instructions of a run that are left and have status 0.
  const Step* step_ = nullptr;
  const Step* end_ = nullptr;
  Origin origin_{};

  Flow flow_;

  // The instructions to hand out after those steps: all of a walked block, or the last instruction
  // of a run that ends with a status.
  std::span<const pt_insn> rest_;
  int rest_status_ = 0;
  int last_status_ = 0;
  std::vector<pt_insn> listing_;

  pt_insn last_{};          // The last of a run that has a status; afterwards, the last result.
  int repeated_error_ = 0;  // The error that next() repeats.
  bool skip_ = false;       // The last instruction was a branch that the trace did not fit.
};

}  // namespace iptng
