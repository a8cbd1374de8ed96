// The perf.data file that a subcommand is given.
#pragma once

#include <iptng/perf-data.h>

#include "common/program.hpp"
#include "iptng/input.hpp"

namespace iptng::tools {

using PerfData = Owned<iptng_perf, iptng_perf_close>;

// Fails with the reader's message. The size and the folders in `options` are filled in here.
PerfData open_perf_data(const InputSettings& input, iptng_perf_options options = {});

}  // namespace iptng::tools
