// Which functions lose the most time in calls that are far slower than their usual ones.
// Memory grows with the number of functions, and not with that of calls.
#pragma once

#include <deque>
#include <unordered_map>

#include "analysis/calls/call.hpp"
#include "analysis/latency/histogram.hpp"

namespace iptng::analysis::latency {

class Ranking {
 public:
  // `median` and `cost` are estimates, to within a sixteenth of the median for each call.
  struct Row {
    calls::Name name;
    uint64_t calls;
    uint64_t median;
    uint64_t maximum;
    uint64_t outliers;
    uint64_t cost;  // What the outliers took beyond the median.
  };

  Ranking();
  ~Ranking();

  calls::CallLog& open_log(const calls::Thread& thread);

  [[nodiscard]] bool empty() const { return functions_.empty(); }

  // The functions that have outliers, the most costly first.
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  class Log;

  struct Durations {
    Histogram histogram;
    uint64_t maximum = 0;
  };

  std::unordered_map<calls::Name, Durations> functions_;
  std::vector<std::unique_ptr<Log>> logs_;
};

}  // namespace iptng::analysis::latency
