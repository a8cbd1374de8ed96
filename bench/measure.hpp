// Time and memory.
#pragma once

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "common/program.hpp"

namespace iptng::bench {

// Of several runs, in milliseconds.
class Times {
 public:
  template <class Work>
  void add(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    sorted_.insert(std::ranges::upper_bound(sorted_, time.count()), time.count());
  }

  [[nodiscard]] double best() const { return sorted_.front(); }

  // "best / median"
  [[nodiscard]] std::string text() const {
    return fmt::format("{:.2f} / {:.2f}", best(), sorted_[sorted_.size() / 2]);
  }

 private:
  std::vector<double> sorted_;
};

// The peak resident memory of a child process that does the work.
template <class Work>
double peak_mib(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) tools::fail_with_errno("run", "a child");
  if (status != 0) tools::fail("a child process has failed");
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace iptng::bench
