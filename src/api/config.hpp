#pragma once

#include <intel-pt.h>

#include <optional>

namespace iptng {

// A whole copy of a caller's configuration, or nothing if it is refused.
std::optional<pt_config> read_config(const pt_config* config);

}  // namespace iptng
