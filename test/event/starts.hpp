// Traces that start with tracing on and off.
#pragma once

#include "support/trace.hpp"

namespace iptng::test {

inline Trace on() { return Trace{}.psb().fup(0x1000).psbend(); }
inline Trace off() { return Trace{}.psb().psbend(); }

}  // namespace iptng::test
