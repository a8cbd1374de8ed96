// Where the paths of two runs first differ.
//
// Paths are too long to keep. So a first pass over each run keeps a hash of every thousand turns,
// and a second keeps the turns of the first thousand that differ. The threads of the two runs are
// paired in the order in which they were made.
#pragma once

#include "analysis/diff/path.hpp"

namespace iptng::analysis::diff {

// Gives all turns of a run to its argument.
using Pass = std::function<void(const Paths::Visit&)>;

struct Parting {
  struct Way {
    Turn turn;
    std::vector<uint64_t> stack;  // The source of the turn, and then return addresses.
  };

  enum class Kind : uint8_t {
    condition,  // One run takes a conditional branch, and the other goes on.
    target,     // An indirect branch or a return leads to two places.
    end,        // One thread's trace ends.
    gap,        // One cannot be decoded further.
    other       // As when a signal arrives in one.
  };

  [[nodiscard]] const Way& deciding_way() const { return *ways[decider]; }

  Kind kind = Kind::other;
  uint64_t equal_turns = 0;
  std::array<std::optional<Way>, 2> ways;  // The next turn of each run, if it has one.
  size_t decider = 0;                      // The run whose turn shows the place.
};

struct Comparison {
  std::optional<Parting> parting;  // The earliest, in the first run.
  std::array<size_t, 2> threads{};
  size_t differing_threads = 0;
};

Comparison compare(const std::array<Pass, 2>& runs);

}  // namespace iptng::analysis::diff
