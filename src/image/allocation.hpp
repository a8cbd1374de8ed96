#pragma once

#include <intel-pt.h>

#include <new>

namespace iptng {

// Runs `work`, and turns a failed allocation into -pte_nomem. It must call no callback of the
// caller's, whose own std::bad_alloc has to pass through.
template <class Work>
[[nodiscard]] int or_nomem(Work work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return -pte_nomem;
  }
}

}  // namespace iptng
