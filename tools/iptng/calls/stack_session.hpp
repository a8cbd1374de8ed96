// A Session that follows the stack of every thread: the pipeline of calls, export and latency.
//
//   StackSession stacks(program, settings);
//   const auto store = stacks.collect([&] { return a new store, which has open_log(); });
//   write what it holds;
//   return stacks.finish(...);
#pragma once

#include "analysis/calls/threads.hpp"
#include "iptng/calls/settings.hpp"

namespace iptng::tools::calls {

class StackSession {
 public:
  // With `looks_inside`, inlined functions are shown as callees even without --inline.
  StackSession(const Program& program, const Settings& settings, bool looks_inside = false);

  Output& output() { return session_.output(); }
  [[nodiscard]] TimeUnit unit() const { return unit_; }
  [[nodiscard]] const Criteria& criteria() const { return criteria_; }

  // If a function that is asked for turns out to exist only inlined, it starts again to find that.
  // What it has returned before must no longer be used.
  template <class Make>
  auto collect(Make make) {
    for (;;) {
      auto store = make();
      follow([&logs = *store](const Thread& thread) -> CallLog& { return logs.open_log(thread); });
      if (!turn_to_inlined()) return store;
    }
  }

  // Warns of what the result lacks, and returns the exit status.
  [[nodiscard]] int finish(bool has_calls, bool has_run_out);

 private:
  void follow(const Follower::OpenLog& open_log);
  bool turn_to_inlined();

  const Program& program_;
  const Settings& settings_;
  Functions::Inlined inlined_;
  std::unique_ptr<Functions> functions_;  // The session's threads use it to their end.
  Session session_;
  TimeUnit unit_;
  Criteria criteria_;
  std::optional<Threads> threads_;
};

TimeUnit time_unit_of(const recording::Recording& recording);

void warn_of_too_many_stacks(const Program& program, size_t limit);
void warn_of_guesses(const Program& program, const Threads& threads);

}  // namespace iptng::tools::calls
