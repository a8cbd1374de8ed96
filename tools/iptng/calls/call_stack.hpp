// The stack of one thread, inferred from its branches.
//
// A trace has no stack pointer, and calls and returns do not pair up: longjmp and exceptions skip
// returns, tail calls and signals skip calls, and a trace starts wherever it likes. So a frame
// holds two things to be recognised by, its return address and its function, and wherever the
// thread arrives we look for the innermost frame that explains it. A wrong guess, as between the
// frames of a recursive function, lasts only until the next return to another place.
#pragma once

#include <vector>

#include "iptng/calls/clock.hpp"
#include "iptng/calls/function.hpp"

namespace iptng::tools::calls {

class CallStack {
 public:
  // Why a thread leaves its code, to come back later.
  enum class Trap : uint8_t { system_call, interrupt };

  enum class Gap : uint8_t { no_code, overflow, lost, undecodable };

  // An address, which is 0 if the trace does not say, and what is there.
  struct Target : Spot {
    uint64_t address = 0;
  };

  explicit CallStack(Clock& clock) : clock_(clock) {}

  // Whether the thread is in no function, as before it starts and during a trap or a gap.
  [[nodiscard]] bool is_away() const { return frames_.empty() || frames_.back().is_barrier(); }

  // The thread is here. Call it with the source of each branch, before one of those below.
  void pass(const Spot& spot) {
    if (frames_.empty() || frames_.back().function != spot.function) catch_up(spot);
  }

  void call(const Target& target, uint64_t return_address);
  void jump(const Target& target, bool is_indirect);
  void return_to(const Target& target);
  void trap(Trap trap, const Target& handler, uint64_t return_address);
  void return_from_trap(const Target& target);

  // The trace goes on.
  void resume(const Target& target);

  void gap(Gap gap);

  // Leaves all frames, and forgets them.
  void cut();

 private:
  static constexpr size_t max_depth = 100'000;  // A deeper stack is cut.
  static constexpr size_t max_tail_calls = 8;   // In a row. Further ones replace the last.

  struct Frame {
    enum class Kind : uint8_t {
      call,
      inner_call,  // To the middle of the same function, as a retpoline makes.
      tail_call,   // It returns together with the frame below.
      binder,      // The dynamic linker, which makes way for the function that it has found.
      found,       // The thread turned up in it, so its return address is unknown.
      trap,
      gap
    };

    const Function* function;
    uint64_t return_address;
    Kind kind;

    [[nodiscard]] bool is_shown() const { return kind != Kind::inner_call && !function->is_stub(); }
    [[nodiscard]] bool is_tail() const { return kind == Kind::tail_call || kind == Kind::binder; }
    [[nodiscard]] bool is_barrier() const { return kind == Kind::trap || kind == Kind::gap; }
  };

  void catch_up(const Spot& spot);
  void tail_call(const Function& function);
  void turn_up_in(const Spot& spot);

  // Each unwinds to a frame that explains where the thread is, if there is one.
  bool unwind_to_address(uint64_t address);
  bool unwind_to_function(const Function* function, size_t floor = 0);

  [[nodiscard]] size_t last_call() const;  // The innermost frame that is not a tail call.
  [[nodiscard]] size_t floor() const;      // The first frame above all traps and gaps.
  [[nodiscard]] Name name_for(const Function& function) const;

  void push(const Function& function, Frame::Kind kind, uint64_t return_address = 0);
  void pop_to(size_t depth);

  Clock& clock_;
  std::vector<Frame> frames_;
  size_t revealed_ = 0;  // Callers found since the last cut.
  bool is_cut_ = true;
};

}  // namespace iptng::tools::calls
