// The way to a recording with real times, on a machine that has Intel PT.
#pragma once

#include <optional>

#include "recorder/settings.hpp"

namespace iptng::record {

// The shell command with which perf would record the same, or nothing if `pmus` has no Intel PT.
std::optional<std::string> perf_command(const Settings& settings,
                                        const std::string& pmus = "/sys/bus/event_source/devices");

}  // namespace iptng::record
