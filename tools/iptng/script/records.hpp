// The records of the sideband, in the words of perf script's --show-*-events.
#pragma once

#include "analysis/dsos.hpp"

namespace iptng::tools::script {

// From "PERF_RECORD_" on, without the last line break.
std::string record_text(const recording::Entry& entry, analysis::Locator& locator);

}  // namespace iptng::tools::script
