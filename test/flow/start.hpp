#pragma once

#include "support/trace.hpp"

namespace iptng::test {

// A trace that starts at 1000, where the tests put their code.
inline Trace start() { return Trace{}.header(0x1000); }

}  // namespace iptng::test
