// Runs a command, and writes the perf.data that a processor with Intel PT would have given.
#pragma once

#include "record/engine.hpp"
#include "record/machine.hpp"

namespace iptng::record {

struct Outcome {
  int status;  // The command's, as a shell gives it.
  Totals totals;
};

// Calls `progress` often. Throws CannotRun, or another std::runtime_error that names the cause.
Outcome record(Settings settings, const std::function<void(const Totals&)>& progress);

}  // namespace iptng::record
