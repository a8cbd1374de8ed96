#pragma once

#include <intel-pt.h>

namespace iptng::tools::ptxed {

// Writes what an event says at `at`, and returns where it stopped.
char* put_event(char* at, const pt_event& event, bool with_addresses);

}  // namespace iptng::tools::ptxed
