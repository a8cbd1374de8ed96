// From a recording to its counts.
#pragma once

#include "iptng/counts/recording.hpp"
#include "iptng/counts/shard.hpp"

namespace iptng::tools::counts {

// Counts the shard in `settings`, or else everything. Binaries are left out if only edges are to be
// printed.
Counts count(Recording& recording, const CountSettings& settings);

Origin origin_of(Recording& recording, const InputSettings& input, Part part);

}  // namespace iptng::tools::counts
