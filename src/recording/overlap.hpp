// Joins snapshots.
//
// A snapshot is whatever the ring buffer held, so it may repeat the end of the one before it:
//
//   earlier   ...PSB 100......PSB 200....00
//   later            ..........PSB 200.......PSB 300...
//                                        ^ the later one continues from here
//
// The two are lined up at a PSB that both have, which the TSC in its header identifies, or else the
// bytes that follow it. The zeros at the end of the earlier one may be trace or padding; where the
// later one differs, they were padding.
#pragma once

#include "recording/buffer.hpp"

namespace iptng::recording {

// Sets the part of `later` that is in use, which may be empty, and whether it is consecutive. If it
// is, cuts the padding off `earlier`: the last buffer with a part in use, or null.
void remove_overlap(const TraceBytes& bytes, Buffer* earlier, Buffer& later, bool has_tsc);

}  // namespace iptng::recording
