// What --header and --header-only print.
#pragma once

#include "recording/recording.hpp"

namespace iptng::tools::script {

// The lines that perf has for the machine, the command and the events.
std::string header_text(const recording::Recording& recording);

}  // namespace iptng::tools::script
