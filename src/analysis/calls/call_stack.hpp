// The stack of one thread, inferred from its branches.
//
// A trace has no stack pointer, and calls and returns do not pair up: longjmp and exceptions skip
// returns, tail calls and signals skip calls, and a trace starts wherever it likes. So a frame
// holds two things to be recognised by, its return address and its function, and wherever the
// thread arrives we look for the innermost frame that explains it. A wrong guess, as between the
// frames of a recursive function, lasts only until the next return to another place.
#pragma once

#include <optional>
#include <vector>

#include "analysis/calls/inlining.hpp"
#include "analysis/calls/step_timer.hpp"

namespace iptng::analysis::calls {

class CallStack {
 public:
  // Why a thread leaves its code, to come back later.
  enum class Trap : uint8_t { system_call, interrupt };

  enum class Gap : uint8_t { no_code, overflow, lost, undecodable };

  // An address, which is 0 if the trace does not say, and what is there.
  struct Target : Spot {
    uint64_t address = 0;
  };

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

    [[nodiscard]] bool is_tail() const { return kind == Kind::tail_call || kind == Kind::binder; }
    [[nodiscard]] bool is_barrier() const { return kind == Kind::trap || kind == Kind::gap; }

    const Function* function;
    uint64_t return_address;
    uint64_t jump_point;  // Where its last call of setjmp returns to, or 0.
    Kind kind;
    Function::Role role;  // That of its function, or of one that it does the work for.
    bool is_shown;
    bool is_returned_into;  // A return instruction has led to its entry.
    uint8_t scopes;         // How many of Contents::scopes are its own.
  };

  // Addresses that a stack goes on at, one after another.
  using Returns = std::vector<uint64_t>;
  static constexpr size_t max_returns = 16;

  // All that a task takes with it.
  struct Contents {
    [[nodiscard]] bool has(const Function* function) const;
    [[nodiscard]] bool has_near_top(Function::Role role) const;
    [[nodiscard]] bool returns_to(uint64_t address) const;  // From the innermost call.
    [[nodiscard]] std::optional<size_t> find_jump_point(uint64_t address) const;

    // These three are for a stack whose innermost function is about to leave it.
    [[nodiscard]] uint64_t yield_point() const;  // A jump point that was set just before, or 0.
    [[nodiscard]] std::vector<Returns> ways_back() const;
    [[nodiscard]] bool is_ending() const;

    std::vector<Frame> frames;
    std::vector<const Scope*> scopes;  // The inlined calls in all of them.
    size_t shown = 0;                  // Of the frames.
    size_t revealed = 0;               // Callers found since the last cut.
    bool is_cut = true;
  };

  explicit CallStack(StepTimer& timer) : timer_(timer) {}
  CallStack(const CallStack&) = delete;
  CallStack& operator=(const CallStack&) = delete;

  // Whether the thread is in no function, as before it starts and during a trap or a gap.
  [[nodiscard]] bool is_away() const { return frames_.empty() || frames_.back().is_barrier(); }

  [[nodiscard]] bool shows_nothing() const { return contents_.shown == 0; }
  [[nodiscard]] bool is_unused() const { return frames_.empty() && contents_.is_cut; }

  // Whether it is in this function, which does nothing but call and return.
  [[nodiscard]] bool is_plainly_in(const Function* function) const {
    return !frames_.empty() && frames_.back().function == function &&
           frames_.back().role == Function::Role::ordinary;
  }

  // The thread is here. Call it with the source of each branch, before one of those below.
  void pass(const Spot& spot) {
    if (frames_.empty() || frames_.back().function != spot.function) catch_up(spot);
  }

  // Does the work of return_to() if the innermost frame has that return address.
  bool return_plainly(uint64_t address) {
    if (frames_.back().return_address != address || address == 0) return false;
    pop();
    return true;
  }

  void call(const Target& target, uint64_t return_address);
  void jump(const Target& target, bool is_indirect);
  void return_to(const Target& target);
  void trap(Trap trap, const Target& handler, uint64_t return_address);
  void return_from_trap(const Target& target);

  // The thread is in this piece of the innermost function, or with null in its own code.
  void move_to(const Function* function, const Piece* piece, bool may_start_calls);

  // The thread has not run between these two times.
  void show_absence(uint64_t start, uint64_t end);

  // The trace goes on.
  void resume(const Target& target);

  void gap(Gap gap);

  // The thread has got to an address where nothing is mapped.
  void go_astray();

  // The thread has ended. If a signal has done that, a frame says so.
  void exit();

  // Leaves all frames, and forgets them.
  void cut();

  // The rest is for a TaskSwitcher.
  [[nodiscard]] Function::Role role() const { return frames_.back().role; }
  [[nodiscard]] bool may_switch_in(const Function& function) const {
    return function.role >= Function::Role::long_jump || &function == switcher_;
  }
  [[nodiscard]] const Contents& contents() const { return contents_; }
  Contents exchange(Contents contents) { return std::exchange(contents_, std::move(contents)); }
  void go_on_at(const Target& target);  // After an exchange.

 private:
  static constexpr size_t max_depth = 100'000;  // A deeper stack is cut.
  static constexpr size_t max_tail_calls = 8;   // In a row. Further ones replace the last.

  void catch_up(const Spot& spot);
  void tail_call(const Function& function, bool is_call = true);
  void turn_up_in(const Spot& spot);

  // Each unwinds to a frame that explains where the thread is, if there is one.
  bool unwind_to_address(uint64_t address);
  bool unwind_to_jump_point(uint64_t address);
  bool unwind_to_function(const Function* function, size_t floor = 0);

  bool learn_switcher(uint64_t address, bool is_return);

  [[nodiscard]] size_t last_call() const;  // The innermost frame that is not a tail call.
  [[nodiscard]] size_t floor() const;      // The first frame above all traps and gaps.
  [[nodiscard]] Name name_for(const Function& function) const;

  void push(const Function& function, Frame::Kind kind, uint64_t return_address = 0,
            bool is_call = true);
  void take_role(Frame& frame);
  void leave_scopes(size_t depth);
  void pop() {
    if (frames_.back().scopes != 0) [[unlikely]]
      leave_scopes(0);
    if (frames_.back().is_shown) {
      timer_.add(Step::Kind::leave);
      --contents_.shown;
    }
    frames_.pop_back();
  }
  void pop_to(size_t depth) {
    while (frames_.size() > depth) pop();
  }

  StepTimer& timer_;
  Contents contents_;
  std::vector<Frame>& frames_ = contents_.frames;
  const Function* switcher_ = nullptr;  // One that is known to switch stacks only by its deeds.
};

}  // namespace iptng::analysis::calls
