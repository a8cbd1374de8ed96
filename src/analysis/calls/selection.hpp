#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/calls/call.hpp"

namespace iptng::analysis::calls {

// Which calls to show.
struct Criteria {
  std::vector<std::string> functions;  // Shell patterns for those that trees start at.
  uint32_t depth = UINT32_MAX;         // How many levels are kept.
  uint64_t min_duration = 0;

  // Stands in for the patterns, if it is given. It can know a function's other names.
  std::function<bool(Name)> is_asked_for{};
};

// Chooses calls by function and depth.
class Selection {
 public:
  explicit Selection(const Criteria& criteria) : criteria_(criteria) {}

  // Passes on what is chosen, with depths counted from the function that was asked for.
  Visit apply(Visit visit);

 private:
  bool is_asked_for(Name name);

  const Criteria& criteria_;
  std::unordered_map<Name, bool> answers_;
};

// Passes on the calls that last long enough. No callee lasts longer than its caller.
Visit at_least(uint64_t duration, Visit visit);

}  // namespace iptng::analysis::calls
