#include "platform/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace iptng {

uint32_t usable_cores() {
  cpu_set_t allowed;
  // It fails only on a machine that has more than the set holds, which is 1,024.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return std::max(std::thread::hardware_concurrency(), 1U);
  }
  return static_cast<uint32_t>(CPU_COUNT(&allowed));
}

void for_each_in_parallel(size_t count, uint32_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::once_flag first_failure;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    try {
      for (size_t index = 0; (index = next++) < count;) work(index);
    } catch (...) {
      next = count;
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < std::min<size_t>(threads, count)) others.emplace_back(take_turns);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer do the same work.
    }
    take_turns();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace iptng
