#include "analysis/calls/task_switcher.hpp"

namespace iptng::analysis::calls {

bool TaskSwitcher::is_switch(const Target& target, bool is_return) const {
  using enum Function::Role;
  const CallStack::Contents& own = stack_.contents();
  const Function::Role role = stack_.role();
  const bool switches =
      role == swaps_stack || role == sets_stack || (role == long_jump && !is_return);
  if (!switches || target.address == 0) return false;
  if (!is_return && target.function == own.frames.back().function) return false;

  const bool has_candidate = tasks_.count({target.address}, tasks_.next_number()) != 0;
  if (role == swaps_stack) return has_candidate || !own.returns_to(target.address);
  if (own.returns_to(target.address)) return false;

  // Where tasks yield to each other through one function, every stack has the same jump point.
  const uint64_t yield_point = own.yield_point();
  if (own.find_jump_point(target.address)) return has_candidate && yield_point == target.address;
  return role == sets_stack || has_candidate || yield_point != 0;
}

void TaskSwitcher::depart(const Target& target) {
  target_ = target;
  returns_ = {target.address};
  before_ = tasks_.next_number();
  put_down(stack_.contents().ways_back().empty());
}

void TaskSwitcher::arrive() {
  if (tasks_.count(returns_, before_) > 1) ++guesses_;
  std::optional<Task> task = tasks_.take(returns_, before_);
  // After a recovered panic, a goroutine goes on further down its stack.
  if (!task && parked_ && !target_.is_entry) task = tasks_.take_if_in(*parked_, target_.function);
  parked_.reset();
  pick_up(task ? std::move(*task) : tasks_.start());
  stack_.go_on_at(target_);
}

void TaskSwitcher::park() {
  parked_ = tasks_.next_number();
  put_down(stack_.contents().is_ending());
  pick_up(own_ ? *std::exchange(own_, std::nullopt) : tasks_.start());
}

void TaskSwitcher::put_down(bool has_ended) {
  if (has_ended) stack_.cut();
  timer_.add(Step::Kind::suspend);
  Task task{stack_.exchange({}), log_, &timer_, timer_.step_count()};
  if (!has_ended) {
    tasks_.suspend(std::move(task));
  } else if (log_ == own_log_) {
    own_ = std::move(task);
  } else {
    tasks_.end(std::move(task));
  }
}

void TaskSwitcher::pick_up(Task task) {
  if (task.timer != nullptr && task.timer != &timer_) task.timer->flush_until(task.step_count);
  log_ = task.log;
  timer_.resume(*log_);
  stack_.exchange(std::move(task.stack));
}

}  // namespace iptng::analysis::calls
