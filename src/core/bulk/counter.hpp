// Counts of the blocks and edges of whole traces, made by any number of threads.
//
//   Counter       divides a trace among threads by a Schedule, and adds up what they count.
//   Worker        finds the decoder's state at the start of one thread's share.
//   CountingLoop  runs the instruction decoder over the share. It defines the counts.
//   FastPath      takes over from that decoder where the packets are plain, a FastWalk at a time.
//   Graph, Memo   hold the code and the counts of those walks, until they go to the Tally.
//   Report        is the Tally, sorted for the caller.
#pragma once

#include <exception>
#include <memory>

#include "bulk/report.hpp"
#include "bulk/worker.hpp"

namespace iptng::bulk {

class Counter {
 public:
  static constexpr uint64_t default_memo_limit = 16 << 20;

  // `image` is the object behind the handle `params.image`. Allocates nothing.
  Counter(const iptng_counter_params& params, Image& image);

  // Returns 0 or an error. Throws only what a callback does.
  [[nodiscard]] int add(const pt_config& config, const iptng_trace_params& params);
  void reset();

  Report& report() { return report_; }

 private:
  void run(Job& job, Schedule& schedule);
  void work(std::unique_ptr<Worker>& worker, Job& job, Schedule& schedule);

  iptng_counter_params params_;
  SharedImage image_;
  std::vector<std::unique_ptr<Worker>> workers_;
  uint64_t traces_ = 0;

  std::mutex mutex_;  // Guards tally_ and failure_ while threads run.
  Tally tally_;
  std::exception_ptr failure_;

  Report report_{tally_};
};

}  // namespace iptng::bulk
