// The store behind --slowest and --nth: it gives single calls of a function, with all their
// callees.
#pragma once

#include "analysis/calls/writer.hpp"

namespace iptng::analysis::latency {

// One of the two is not 0.
struct Pick {
  uint64_t slowest = 0;  // So many.
  uint64_t nth = 0;      // As SelectedCalls numbers them.

  [[nodiscard]] bool empty() const { return slowest == 0 && nth == 0; }
};

// They are written the slowest first, but on a timeline in order of time. `criteria` must outlive
// it. Its write() throws a Failure if there are calls, and the nth is not among them.
std::unique_ptr<calls::CallStore> make_picking_store(const calls::Criteria& criteria,
                                                     calls::Merging merging, Pick pick);

}  // namespace iptng::analysis::latency
