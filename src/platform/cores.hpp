#pragma once

#include <cstdint>
#include <functional>

namespace iptng {

// How many cores this process may run on, which a batch system may have limited. At least 1.
uint32_t usable_cores();

// Calls `work` with each index below `count`, in about that order, on up to so many threads with
// the caller's among them. If a call throws, the rest are skipped and one exception is passed on.
void for_each_in_parallel(size_t count, uint32_t threads, const std::function<void(size_t)>& work);

}  // namespace iptng
