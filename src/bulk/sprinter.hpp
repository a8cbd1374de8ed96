// The fast path: from packet bytes straight to the memo's counts.
//
// It takes over from the instruction decoder between two blocks, and follows TNTs, TIPs and
// interludes for as long as they fit the code. It never reports an error or makes an event. At
// anything else it stops, before the packet or outcome in question, and hands back.
#pragma once

#include "bulk/interlude.hpp"
#include "bulk/memo.hpp"
#include "bulk/path.hpp"
#include "flow/insn_decoder.hpp"

namespace iptng::bulk {

// Methods throw std::bad_alloc.
class Sprinter {
 public:
  Sprinter(Image& image, Tally& tally, size_t memo_limit)
      : tally_(tally), graph_(image), memo_(graph_, tally, memo_limit) {}

  // Call before each trace.
  void begin() { graph_.retry(); }

  // `decoder` must be able to pause, and `path` be between blocks. Returns the decoder's new
  // status, or nothing if neither has moved.
  std::optional<int> run(InsnDecoder& decoder, Path& path, const Job& job, const Bounds& bounds);

  // Its counts are in the tally only after flush().
  void flush() { memo_.flush(); }
  void discard() { memo_.discard(); }

 private:
  // Where execution is. The return stack is stack_ up to `top`, and from `high` less the capacity.
  struct State {
    Key key = 0;  // With a code, a return and the outcomes behind it are left of the last TNT.
    uint64_t* top = nullptr;
    uint64_t* high = nullptr;
    Symbol last{};  // The last that executed anything.

    [[nodiscard]] bool can_return() const { return top + ReturnStack::capacity > high; }
    void take(Transition& transition, Memo::View& memo);
  };

  class Lap;

  void forget_if_outdated();
  void load_returns(const ReturnStack& returns);
  void lower_stack();
  [[nodiscard]] std::span<const uint64_t> returns() const {
    return {state_.high - ReturnStack::capacity, state_.top};
  }

  static constexpr size_t stack_size = 1024;

  Tally& tally_;
  Graph graph_;
  Memo memo_;
  State state_;
  std::array<uint64_t, stack_size + ReturnStack::capacity + Memo::max_pushes> stack_{};
};

}  // namespace iptng::bulk
