#pragma once

#include <intel-pt.h>

namespace iptng::sideband {

// Which side of the kernel boundary the trace is on.
enum class Location { unknown, user, kernel };

// Where the trace is after `event`. Addresses from `kernel_start` up are the kernel's.
Location location_after(const pt_event& event, Location before, uint64_t kernel_start);

}  // namespace iptng::sideband
