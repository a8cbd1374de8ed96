// Tells when a thread goes from one stack to another, and exchanges the stacks.
//
// No branch looks like a switch, so the functions that make one are known by their roles:
//
// - swapcontext leaves a task that goes on where that call returns.
// - longjmp and setcontext leave one that goes on at its last setjmp or getcontext. Without one,
//   it has ended. Most longjmps stay on their own stack.
// - In Go, mcall parks a goroutine and calls the scheduler on the thread's own stack, and gogo
//   leaves that for good.
//
// A switch goes to a suspended task that can go on at its target, or else it starts a new one.
#pragma once

#include "analysis/calls/tasks.hpp"

namespace iptng::analysis::calls {

class TaskSwitcher {
 public:
  using Target = CallStack::Target;

  TaskSwitcher(CallStack& stack, StepTimer& timer, CallLog& log, Tasks& tasks)
      : stack_(stack), timer_(timer), tasks_(tasks), own_log_(&log), log_(&log) {}

  // Whether a return or an indirect jump leads to another stack.
  [[nodiscard]] bool is_switch(const Target& target, bool is_return) const;

  // A switch is these two. Between them, add_return() may say where the next task returns to.
  void depart(const Target& target);
  void arrive();

  void add_return(uint64_t address) { returns_.push_back(address); }
  [[nodiscard]] bool is_undecided() const {
    return returns_.size() < CallStack::max_returns && tasks_.count(returns_, before_) > 1;
  }

  // For a call out of a function that parks tasks.
  void park();

  // How many switches could have gone to several tasks.
  [[nodiscard]] uint64_t guesses() const { return guesses_; }

 private:
  void put_down(bool has_ended);
  void pick_up(Task task);

  CallStack& stack_;
  StepTimer& timer_;
  Tasks& tasks_;
  CallLog* own_log_;
  CallLog* log_;                    // Of the task that runs.
  std::optional<Task> own_;         // The thread's own stack, while it is empty and not in use.
  std::optional<uint64_t> parked_;  // The number of the last task that it has parked.
  uint64_t guesses_ = 0;

  // Of the switch under way.
  Target target_;
  Tasks::Returns returns_;
  uint64_t before_ = 0;
};

}  // namespace iptng::analysis::calls
