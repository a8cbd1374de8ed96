// The ways in which the tests' traces begin. Their code is at 1000.
#pragma once

#include "support/trace.hpp"

namespace iptng::test {

// With a whole header.
inline Trace start() { return Trace{}.header(0x1000); }

// With the least header that has tracing on, or off.
inline Trace on() { return Trace{}.psb().fup(0x1000).psbend(); }
inline Trace off() { return Trace{}.psb().psbend(); }

}  // namespace iptng::test
