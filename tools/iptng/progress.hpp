// A bar on standard error, if that is a terminal.
#pragma once

#include <chrono>
#include <cstdint>

namespace iptng::tools {

class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // In bytes of trace. It reads the clock, and draws at most ten times a second.
  void show(uint64_t done, uint64_t total);

  // Takes the bar off the screen, to make way for other text.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool visible_ = false;
  Clock::time_point due_;
};

}  // namespace iptng::tools
