#pragma once

#include <intel-pt.h>

#include <new>
#include <type_traits>

namespace iptng {

// Runs `work`, and turns a failed allocation into -pte_nomem. It returns a status, or nothing for
// 0. It must call no callback of the caller's, whose own std::bad_alloc has to pass through.
template <class Work>
[[nodiscard]] int or_nomem(Work work) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      work();
      return 0;
    } else {
      return work();
    }
  } catch (const std::bad_alloc&) {
    return -pte_nomem;
  }
}

// The same for work that can be done without. Returns whether there was memory for it.
template <class Work>
bool try_to(Work work) {
  return or_nomem(work) == 0;
}

}  // namespace iptng
