// Why one call took longer than another: the difference, divided among the paths of their callees.
#pragma once

#include "analysis/latency/specimens.hpp"

namespace iptng::analysis::latency {

struct Cause {
  enum class Kind : uint8_t {
    only_this_time,  // The typical call does not reach the path.
    more_often,
    slower_itself,  // In its own instructions, as when a loop runs long.
    slower_within,  // In many callees, of which none stands out.
    off_cpu,
    in_kernel  // Which was not traced, and may have had the thread wait.
  };

  struct Sum {
    uint64_t duration = 0;  // For slower_itself, without callees.
    uint64_t count = 0;
  };

  Kind kind;
  std::vector<calls::Name> path;  // From the function that was called on.
  uint64_t extra;
  Sum slow;
  Sum typical;
  uint64_t reach;                // How many whole calls get there.
  calls::Name mostly = nullptr;  // A callee at any depth that takes over half of `extra`.
};

// The largest first. No two count the same time. They can add up to more than the difference,
// since the slow call may have been faster elsewhere.
std::vector<Cause> find_causes(const Specimen& slow, const Specimen& typical,
                               const calls::PathTree& reach);

}  // namespace iptng::analysis::latency
