// A recording is described in the terms of the perf.data format, so its names are ours too.
#pragma once

#include "perf/failure.hpp"
#include "perf/fields.hpp"

namespace iptng::recording {

using namespace perf;

}  // namespace iptng::recording
