// One thread's fast path, with the caches that it keeps from lap to lap.
#pragma once

#include "bulk/lap.hpp"
#include "bulk/path.hpp"
#include "flow/insn_decoder.hpp"

namespace iptng::bulk {

// Methods throw std::bad_alloc.
class Sprinter {
 public:
  Sprinter(Image& image, Tally& tally, uint64_t memo_limit)
      : tally_(tally), graph_(image, tally), memo_(graph_, memo_limit) {}

  // Call before each trace. It is taken to have no compressed returns, until keep_returns().
  void begin() {
    graph_.retry();
    memo_.begin_trace();
    keeps_returns_ = false;
  }

  // From now on, it keeps the decoder's return stack. Returns whether that is a change.
  bool keep_returns() { return !std::exchange(keeps_returns_, true); }

  // `decoder` must be able to pause, and `path` be between blocks. Returns the decoder's new
  // status, or nothing if neither has moved.
  std::optional<int> run(InsnDecoder& decoder, Path& path, const Job& job, const Bounds& bounds);

  // Its counts are in the tally only after this.
  void flush();

 private:
  Tally& tally_;
  Graph graph_;
  Memo memo_;
  bool keeps_returns_ = false;
};

}  // namespace iptng::bulk
