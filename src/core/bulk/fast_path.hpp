// One thread's fast path, with the caches that it keeps from one FastWalk to the next.
#pragma once

#include "bulk/fast_walk.hpp"
#include "bulk/path.hpp"
#include "flow/insn_decoder.hpp"

namespace iptng::bulk {

// Methods throw std::bad_alloc.
class FastPath {
 public:
  FastPath(Image& image, Tally& tally, uint64_t memo_limit)
      : tally_(tally), graph_(image, tally), memo_(graph_, memo_limit) {}

  // Call before each trace. The trace is assumed to have no compressed returns, which allows the
  // memo, until keep_returns() is called.
  void begin() {
    graph_.retry();
    memo_.begin_trace();
    keeps_returns_ = false;
  }

  // From now on, it keeps the decoder's return stack. Returns whether that is a change.
  bool keep_returns() { return !std::exchange(keeps_returns_, true); }

  // `decoder` must be able to pause, and `path` be between blocks. Returns the decoder's new
  // status, or nothing if neither has moved.
  std::optional<int> run(InsnDecoder& decoder, Path& path, const Job& job,
                         const WalkBounds& bounds);

  // Moves the counts from the memo and the graph to the tally.
  void flush();

 private:
  Tally& tally_;
  Graph graph_;
  Memo memo_;
  bool keeps_returns_ = false;
};

}  // namespace iptng::bulk
