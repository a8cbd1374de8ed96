// iptng info: what was recorded, the queues, and which binaries are found.
#pragma once

#include "common/program.hpp"
#include "iptng/input.hpp"

namespace iptng::tools {

struct InfoSettings {
  InputSettings input;
  bool buffers = false;
};

// Returns the exit status.
int run_info(const Program& program, const InfoSettings& settings);

}  // namespace iptng::tools
