// The loop that defines the counts. It takes every instruction and event of the instruction
// decoder, and after an error starts again at the next PSB. The FastPath stands in for the decoder
// where it can.
//
// The counts must be those of a decoder that came all the way from the start of the trace. A loop
// that starts in mid-trace lacks what a PSB header does not restate: the return stack, and perhaps
// the mode, the address space or the time. It gives up *in doubt* as soon as any of those could
// matter. After an error that none of them caused it is *certain*, since a decoder that came all
// the way would start afresh too.
#pragma once

#include "bulk/fast_path.hpp"
#include "bulk/shared_image.hpp"

namespace iptng::bulk {

// Methods throw as SharedImage's do.
class CountingLoop {
 public:
  CountingLoop(Job& job, SharedImage::View& image, Tally& tally, FastPath& fast_path);

  // It is `certain` if a decoder that came all the way would start afresh at `psb`, which may be
  // null for the end of the trace.
  void start(Position psb, bool certain);

  // Goes on to the *seam* for an offset: just before the first header at or behind it, or the end
  // of the trace. Returns false if it is in doubt.
  [[nodiscard]] bool run_to_seam(uint64_t offset);

  // Call at a seam. Whether decoding goes on with the PSB at `psb`, either by starting there or by
  // passing through its header. An error could have made it skip that PSB.
  [[nodiscard]] bool enters(Position psb);

  [[nodiscard]] bool is_certain() const { return certain_; }

  // Whether a block or an edge that it has yet to count is the same for one that came all the way.
  [[nodiscard]] bool is_settled() const { return certain_ || path_.is_settled(); }

 private:
  enum class Phase : uint8_t { before_psb, first_header, running, ended };

  [[nodiscard]] const Flow& flow() const { return decoder_.flow(); }
  [[nodiscard]] bool is_at_seam(Position seam) const;
  [[nodiscard]] bool has_event() const { return (status_ & pts_event_pending) != 0; }
  void step(Position seam);
  void sync();
  void take_event(Position seam);
  bool take_fast_path(Position seam);
  void take_instruction();
  void follow_switches(uint64_t tsc);
  void check_first_header(const pt_event& last);
  void fail();
  void report(int error, Position place);

  Job& job_;
  SharedImage::View& image_;
  Tally& tally_;
  FastPath& fast_path_;
  InsnDecoder decoder_;
  Path path_;
  Phase phase_ = Phase::ended;
  Position psb_ = nullptr;  // Where it starts next, or has last started.
  int status_ = 0;
  bool certain_ = true;
  bool in_doubt_ = false;  // Ignored while certain_ is set.
};

}  // namespace iptng::bulk
