// One thread's share of the counting, and the seams between shares.
//
// A *seam* is where one share ends and the next begins: just before a PSB header. The counts of a
// share are those that a decoder coming all the way from the start of the trace would make between
// its two seams. They depend on nothing but the trace, so shares add up whichever thread or machine
// takes them. To be in that decoder's state at its first seam, a worker starts a little earlier,
// and throws away what it counts on the way.
//
// Say that there is a PSB every 4 KiB, and that workers A and B divide the trace at 10 KiB:
//
//     0           4K          8K          12K         16K
//     PSB ....... PSB ....... PSB ....... PSB ....... PSB ...
//     A: counted ------------------------>|
//                 B: probe -->| warm-up ->| counted -------->
//
// Both put the seam at 12K, the first PSB at or behind 10K. An error can make a decoder skip a PSB,
// so B first runs the *probe*, which shows that A does reach the PSB at 8K. There B starts afresh,
// so that it relies on nothing from the probe, and the *warm-up* gives it A's state at 12K. A block
// that is under way at the seam is counted when it ends, and so only by B, which has seen its
// start.
//
// If B meets a compressed return whose call lies before 8K, it is in doubt (see counting_loop.hpp).
// Whenever that happens it starts over from further back, and at worst from the start of the trace.
#pragma once

#include "bulk/counting_loop.hpp"
#include "bulk/schedule.hpp"

namespace iptng::bulk {

// It keeps its caches from job to job. After an exception it is fit only to be destroyed.
class Worker {
 public:
  Worker(SharedImage& image, uint64_t memo_limit)
      : image_(image), fast_path_(image_.image(), tally_, memo_limit) {}

  // Counts a share of the schedule. Returns its counts, which the caller must take away.
  Tally& count(Job& job, Schedule::Share& share);

  // Takes over the memory of an empty tally.
  void reuse(Tally& tally) { std::swap(tally_, tally); }

 private:
  static bool warm_up(CountingLoop& loop, const Job& job, uint64_t begin, uint64_t distance);

  SharedImage::View image_;
  Tally tally_;
  FastPath fast_path_;
};

}  // namespace iptng::bulk
