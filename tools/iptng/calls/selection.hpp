#pragma once

#include <unordered_map>

#include "iptng/calls/call.hpp"
#include "iptng/calls/settings.hpp"

namespace iptng::tools::calls {

// Chooses calls by --function and --depth.
class Selection {
 public:
  explicit Selection(const Settings& settings) : settings_(settings) {}

  // Passes on what is chosen, with depths counted from the function that was asked for.
  Visit apply(Visit visit);

 private:
  bool is_asked_for(Name name);

  const Settings& settings_;
  std::unordered_map<Name, bool> answers_;
};

// Passes on the calls that last long enough. No callee lasts longer than its caller.
Visit at_least(uint64_t duration, Visit visit);

}  // namespace iptng::tools::calls
