// The benchmarks of the counter. Each time includes getting the sorted edges.
#pragma once

#include "workload.hpp"

namespace iptng::bench {

// One thread, cold and warm, turn by turn with the block decoder of `baseline`.
void time_counting(const Library& ours, const Library& baseline, const Input& input, unsigned runs);

// One thread and two, on the trace `repeats` times in a row; and memory, on that and a tenth of it.
void time_threads(const Library& ours, const Input& input, unsigned repeats, unsigned runs);

}  // namespace iptng::bench
