// The argument of --time, in all of perf's forms.
#pragma once

#include <string_view>

#include "replay/request.hpp"

namespace iptng::tools {

class TimeOption {
 public:
  // "A,B" in seconds, several of those with spaces between, "10%/2,10%/4", "10%" or
  // "0%-10%,90%-100%". Fails with what is wrong.
  static TimeOption parse(std::string_view text);

  [[nodiscard]] bool empty() const { return ranges_.empty() && shares_.empty(); }
  [[nodiscard]] bool has_shares() const { return !shares_.empty(); }

  // Percentages are of `whole`. With `has_open_ends`, 0% and 100% also take what lies beyond it.
  [[nodiscard]] std::vector<replay::TimeRange> ranges(replay::TimeRange whole,
                                                      bool has_open_ends) const;

 private:
  std::vector<replay::TimeRange> ranges_;
  std::vector<std::pair<double, double>> shares_;  // From one fraction of the whole to another.
};

}  // namespace iptng::tools
