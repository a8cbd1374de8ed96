// The packets from a TIP.PGD to the next TIP.PGE, while tracing is off.
//
// Under an address filter such a span comes every few branches, and most PSB headers lie inside
// one. As a rule its packets change no more than the address space and the time, so the fast path
// skips them here, without making an event of each.
#pragma once

#include "bulk/header.hpp"

namespace iptng::bulk {

// Moves a bookmark from behind the TIP.PGD to behind the TIP.PGE, so that its last address is where
// execution resumes. False if anything unusual comes first; it and `asid` are then garbage.
[[nodiscard]] bool skip_untraced_span(const Job& job, const WalkBounds& bounds,
                                      HeaderReader& headers, Bookmark& bookmark, Asid& asid);

}  // namespace iptng::bulk
