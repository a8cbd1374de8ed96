// Counts of whole traces, made by any number of threads. docs/architecture.md has the overview.
#pragma once

#include <exception>
#include <memory>

#include "bulk/report.hpp"
#include "bulk/worker.hpp"

namespace iptng::bulk {

class Counter {
 public:
  static constexpr uint64_t default_memo_limit = 16 << 20;

  // `image` is the core of `params.image`. Allocates nothing.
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

  std::mutex mutex_;  // For these two, while threads run.
  Tally tally_;
  std::exception_ptr failure_;

  Report report_{tally_};
};

}  // namespace iptng::bulk
