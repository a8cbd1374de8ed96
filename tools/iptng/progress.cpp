#include "iptng/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace iptng::tools {
namespace {

using namespace std::chrono_literals;

constexpr size_t bar_width = 30;
constexpr const char* erase_line = "\033[K";

double mebibytes(uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(uint64_t done, uint64_t total) {
  if (!enabled_ || total == 0 || Clock::now() < due_) return;
  due_ = Clock::now() + 100ms;
  visible_ = true;

  done = std::min(done, total);
  const double share = mebibytes(done) / mebibytes(total);
  const std::string filled(static_cast<size_t>(share * bar_width), '#');
  // The cursor goes back to the start, so that any other text overwrites the bar.
  std::fputs(fmt::format("{}[{:{}}] {:3.0f}%  {:.1f} of {:.1f} MiB\r", erase_line, filled,
                         bar_width, 100 * share, mebibytes(done), mebibytes(total))
                 .c_str(),
             stderr);
}

void ProgressBar::clear() {
  if (visible_) std::fputs(erase_line, stderr);
  visible_ = false;
}

}  // namespace iptng::tools
