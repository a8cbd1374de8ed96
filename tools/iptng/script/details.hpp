// The payloads of events, worded as in the `synth` field of perf script.
#pragma once

#include <iptng/stream.h>

#include <string>

namespace iptng::tools::script {

// What turns a core-to-bus ratio into a frequency.
struct BusClock {
  uint64_t kilohertz = 100'000;
  uint32_t nominal_ratio = 0;  // 0 if unknown.
};

// `type` is one iptng_state_type bit of `state`. The text starts with a space, or is empty.
std::string details(iptng_state_type type, const iptng_state& state, const BusClock& clock);

}  // namespace iptng::tools::script
