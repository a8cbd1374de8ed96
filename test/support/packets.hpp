// Plain readings of packets, to compare the library's with.
#pragma once

#include <intel-pt.h>

#include <vector>

namespace iptng::test {

// The type, and the fields that it has.
std::vector<uint64_t> fields(const pt_packet& packet);

// By the definition: sixteen bytes of pattern that no further pair follows.
std::vector<const uint8_t*> sync_points(const pt_config& config);

}  // namespace iptng::test
