// The instructions and cycles of one queue between its samples, for their ratio.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "analysis/listing/flags.hpp"

namespace iptng::analysis::listing {

struct Work {
  uint64_t instructions = 0;
  uint64_t cycles = 0;
};

class CycleCounter {
 public:
  // Each kind of sample counts from its own last.
  enum class Mark : uint8_t { branches, instructions, cycles };

  // Takes the running totals of each state. Cycles do not count while tracing is off.
  void advance(const Work& totals, uint32_t flags) {
    const bool begins = (flags & flag::trace_begin) != 0;
    if (is_tracing_ && !begins) now_.cycles += totals.cycles - std::min(totals.cycles, seen_);
    seen_ = std::max(seen_, totals.cycles);
    now_.instructions = totals.instructions;
    is_tracing_ = (is_tracing_ || begins) && (flags & flag::trace_end) == 0;
  }

  // What has been done since the mark, which then moves. Nothing if no cycle has passed.
  std::optional<Work> take(Mark which) {
    Work& mark = marks_[static_cast<size_t>(which)];
    if (now_.cycles == mark.cycles) return std::nullopt;
    const Work since{now_.instructions - mark.instructions, now_.cycles - mark.cycles};
    mark = now_;
    return since;
  }

 private:
  Work now_;
  uint64_t seen_ = 0;
  bool is_tracing_ = true;
  std::array<Work, 3> marks_;
};

}  // namespace iptng::analysis::listing
