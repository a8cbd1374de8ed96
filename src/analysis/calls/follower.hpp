// Follows one thread through its records: what each means for its stack and for its time.
#pragma once

#include "analysis/calls/branches.hpp"
#include "analysis/calls/task_switcher.hpp"

namespace iptng::analysis::calls {

// Each method is told how many instructions the thread has run since the last.
class Follower {
 public:
  // Gives a log. The Thread lasts as long as its Threads, and its name may change.
  using OpenLog = std::function<CallLog&(const Thread&)>;

  Follower(Thread thread, const OpenLog& open_log, Tasks& tasks, bool is_timed)
      : thread_(std::move(thread)),
        log_(open_log(thread_)),
        timer_(log_, is_timed),
        switcher_(stack_, timer_, log_, tasks) {}
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;

  void on_time(uint64_t instructions, uint64_t time);
  void on_branch(const Progress& progress, const Branch& branch, uint64_t instructions);
  void on_arrival(const Progress& progress, const Arrival& arrival, uint64_t instructions);

  // The thread comes to a queue, in a range of selected time that ends at `range_end`.
  void enter(uint64_t range_end);

  void on_absence(uint64_t start, uint64_t end);

  // Ends the calls that are open. With `has_exited`, the trace shows how the thread has ended.
  void finish(bool has_exited);

  [[nodiscard]] const Thread& thread() const { return thread_; }
  [[nodiscard]] bool ends_process() const {
    return stack_.contents().has_near_top(Function::Role::ends_process);
  }
  [[nodiscard]] uint64_t guesses() const { return switcher_.guesses(); }

 private:
  // A task that has not returned far enough to be recognised by then is guessed.
  static constexpr size_t max_postponed = 4096;

  struct Postponed {
    Progress progress;
    Branch branch;  // Unless it is of the kind `time`.
    uint64_t instructions;
  };

  void advance(uint64_t instructions, uint64_t time);
  void take(const Progress& progress, const Branch& branch, uint64_t instructions);
  void take_between_pieces(const Progress& progress, Branch branch, uint64_t instructions);
  uint64_t fall_to(const Piece& source, uint64_t in_source, uint64_t instructions);
  void take_unusual(Progress::Kind kind, const Branch& branch);
  void switch_stack(const CallStack::Target& target);
  void postpone(const Postponed& record);
  void decide();
  void rename(const recording::NamedThread& named);

  Thread thread_;
  CallLog& log_;
  StepTimer timer_;
  CallStack stack_{timer_};
  TaskSwitcher switcher_;
  const recording::NamedThread* named_ = nullptr;  // That of which `thread_` has the name.
  uint64_t owed_ = 0;       // Instructions that ran outside any frame that is shown.
  uint64_t range_end_ = 0;  // Of the selected range in which it has last run.

  const Piece* arrival_ = nullptr;  // Where the last branch has led.
  uint64_t unplaced_ = 0;           // Instructions since then that only the next branch can place.

  // After a switch of stacks, records wait here until their returns show whose stack it is.
  bool is_undecided_ = false;
  std::vector<Postponed> postponed_;
  std::vector<uint64_t> postponed_calls_;  // The return addresses of those that are still open.
};

}  // namespace iptng::analysis::calls
