// Runs a command, and writes the perf.data that a processor with Intel PT would have given.
#pragma once

#include "recorder/complaints.hpp"
#include "recorder/engine.hpp"
#include "recorder/machine.hpp"

namespace iptng::record {

struct Outcome {
  enum class Trigger { none, in_no_file, not_called, called };

  int status;  // The command's, as a shell gives it.
  Totals totals;
  Complaints complaints;
  Trigger trigger;
  std::string generated_code;  // The path of its file, if there is any.
  std::string cache_failure;
};

// Calls `progress` often. Throws CannotRun, or another std::runtime_error that names the cause.
Outcome record(Settings settings, const std::function<void(const Totals&)>& progress);

}  // namespace iptng::record
