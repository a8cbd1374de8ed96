#pragma once

#include <map>
#include <memory>

#include "iptng/calls/call_stack.hpp"
#include "iptng/calls/functions.hpp"
#include "iptng/calls/settings.hpp"

namespace iptng::tools::calls {

// Follows the stack of every thread through a recording. It owns the names of the calls.
class Threads {
 public:
  // Gives the log of a new thread. The Thread lasts as long as this object, and its name may
  // change.
  using OpenLog = std::function<CallLog&(const Thread&)>;

  Threads(const Program& program, const Settings& settings);

  void follow(const OpenLog& open_log);

  [[nodiscard]] TimeUnit unit() const { return unit_; }

  // Sums up the errors, and returns the exit status. `has_calls` tells if any were selected.
  [[nodiscard]] int finish(bool has_calls);

 private:
  struct Followed {
    Followed(Thread who, const OpenLog& open_log, bool timed)
        : thread(std::move(who)), clock(open_log(thread), timed), stack(clock) {}

    Thread thread;
    Clock clock;
    CallStack stack;
  };

  struct Queue {
    Followed* running = nullptr;
    uint64_t instructions = 0;
    uint64_t trace_nr = 0;

    // Returns how many instructions have run since the last state.
    uint64_t advance(const iptng_state& state);
  };

  Followed& thread_of(const Sample& sample, Queue& queue, const OpenLog& open_log);
  void take(Followed& thread, const Sample& sample, uint64_t instructions);
  void take_branch(Followed& thread, const iptng_state& state);

  const Program& program_;
  const Settings& settings_;
  Samples samples_;
  Functions functions_{samples_};
  TimeUnit unit_;
  std::map<std::pair<int32_t, int32_t>, Followed> threads_;
  std::map<uint32_t, Queue> queues_;
};

}  // namespace iptng::tools::calls
