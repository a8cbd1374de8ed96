// From a replay to its counts.
#pragma once

#include "analysis/counts/shard.hpp"
#include "replay/replay.hpp"

namespace iptng::analysis::counts {

// Which parts of Counts are needed. Edges cost more, since they keep processes apart.
struct Wanted {
  bool edges = true;
  bool binaries = true;
  bool call_sites = true;

  [[nodiscard]] replay::Interest interest() const { return {.counts = true, .addresses = edges}; }
};

// The replay has ended. Its errors are left to the caller.
Counts collect(const replay::Replay& replay, Wanted wanted);

// Reads parts of the whole trace. `name` is that of the input.
Origin origin_of(const replay::Plan& plan, std::string name);

}  // namespace iptng::analysis::counts
