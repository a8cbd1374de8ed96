// One thread's share of the counting, and the seams between shares.
//
// The counts of a part are those that a decoder coming all the way from the start of the trace
// would make between two seams. They depend on nothing but the trace, so parts add up whichever
// thread or machine takes them. To be in that decoder's state at its first seam, a worker starts a
// little earlier, and throws away what it counts on the way:
//
//       probe        warm-up      counted
//     PSB ...... PSB ....... PSB | ....... PSB ....... | PSB
//
// An error can make the decoder skip a segment. The probe shows that it enters the next one in any
// case. There the worker starts afresh, so that it relies on nothing from the probe. If it gets
// into doubt, then or later, it goes further back, and at worst to the start of the trace.
#pragma once

#include "bulk/schedule.hpp"
#include "bulk/tracker.hpp"

namespace iptng::bulk {

// It keeps its caches from job to job. After an exception it is fit only to be destroyed.
class Worker {
 public:
  Worker(SharedImage& image, uint64_t memo_limit)
      : image_(image), sprinter_(image_.image(), tally_, memo_limit) {}

  // Counts a share of the schedule. Returns its counts, which the caller must take away.
  Tally& count(Job& job, Schedule::Share& share);

  // Takes an empty tally for its memory.
  void reuse(Tally& tally) { std::swap(tally_, tally); }

 private:
  static bool warm_up(Tracker& tracker, const Job& job, uint64_t begin, uint64_t distance);

  SharedImage::View image_;
  Tally tally_;
  Sprinter sprinter_;
};

}  // namespace iptng::bulk
