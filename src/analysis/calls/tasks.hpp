// The coroutines, fibres and goroutines of one process that are not running.
//
// A trace does not say which task a thread switches to, only where that task goes on, and then
// where its functions return to. So each is filed under the return addresses on its stack,
// innermost first, and is found by as many of them as have been seen.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>

#include "analysis/calls/call_stack.hpp"

namespace iptng::analysis::calls {

struct Task {
  CallStack::Contents stack{};
  CallLog* log = nullptr;

  // Where it has last run. That timer may still hold its steps, up to this number.
  StepTimer* timer = nullptr;
  uint64_t step_count = 0;
};

class Tasks {
 public:
  using Returns = CallStack::Returns;

  // Gives a new log its number, from 1.
  using OpenLog = std::function<CallLog&(uint32_t)>;

  explicit Tasks(OpenLog open_log) : open_log_(std::move(open_log)) {}

  // Tasks are numbered as they are suspended. A search sees only those `before` some number.
  [[nodiscard]] uint64_t next_number() const { return next_number_; }

  void suspend(Task task);

  // How many tasks would return to these addresses: 0, 1, or 2 for more.
  [[nodiscard]] size_t count(const Returns& returns, uint64_t before) const;

  // Of those that fit the most of `returns`, the one that has waited longest.
  std::optional<Task> take(Returns returns, uint64_t before);

  // That task, if it is still suspended and has a frame of `function`.
  std::optional<Task> take_if_in(uint64_t number, const Function* function);

  // A task with an empty stack. It uses the log of one that has ended, if there is one.
  Task start();
  void end(Task task) { ended_.push_back(std::move(task)); }

  // Ends the calls of all that are suspended.
  void finish();

 private:
  // Beyond it, the task that has waited longest is given up.
  static constexpr size_t max_suspended = 1 << 16;

  using Index = std::set<std::pair<Returns, uint64_t>>;

  struct Suspended {
    Task task;
    std::vector<Index::iterator> entries;
  };

  [[nodiscard]] std::vector<uint64_t> find(const Returns& returns, uint64_t before,
                                           size_t most) const;
  Task take(uint64_t number);
  void give_up_oldest();

  OpenLog open_log_;
  uint32_t log_count_ = 0;
  uint64_t next_number_ = 0;
  std::map<uint64_t, Suspended> suspended_;
  Index index_;
  std::vector<Task> ended_;
};

}  // namespace iptng::analysis::calls
