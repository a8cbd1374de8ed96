// What a consumer asks of a replay: how to decode, which part, and what to be told.
#pragma once

#include <iptng/stream.h>

#include <set>
#include <vector>

namespace iptng::replay {

// As the letters of perf's --itrace.
struct Decoding {
  iptng_period_type period_type = iptng_period_none;
  uint64_t period = 0;
  bool is_period_in_ns = false;  // And not in ticks.
  bool is_timeless = false;      // Decode one queue after another.
  unsigned quick = 0;            // 1 reads no code, and 2 only PSB+.
  bool is_off = false;           // Only the sideband is replayed.

  // With the fields of iptng_perf_options.
  static Decoding of(uint32_t period_type, uint64_t period, uint32_t flags);
};

// In nanoseconds. Both ends are included.
struct TimeRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// One of the equal parts of a recording's trace, with its queues laid end to end.
struct Part {
  static constexpr uint64_t max_total = 1'000'000;

  uint64_t number = 1;  // From 1.
  uint64_t total = 1;

  [[nodiscard]] bool is_valid() const {
    return 1 <= number && number <= total && total <= max_total;
  }
};

// A sample must pass each of these that is not empty. One without a time passes any range.
struct Selection {
  std::vector<TimeRange> times;  // Ascending, and disjoint.
  std::set<int32_t> cpus;
  std::set<int32_t> pids;
  std::set<int32_t> tids;
  Part part;

  [[nodiscard]] bool has_time(uint64_t time) const;
  [[nodiscard]] bool has_cpu(int32_t cpu) const { return cpus.empty() || cpus.contains(cpu); }
  [[nodiscard]] bool has_thread(int32_t pid, int32_t tid) const {
    return (pids.empty() || pids.contains(pid)) && (tids.empty() || tids.contains(tid));
  }
  [[nodiscard]] bool limits_threads() const { return !pids.empty() || !tids.empty(); }
  [[nodiscard]] bool is_everything() const {
    return times.empty() && cpus.empty() && !limits_threads();
  }
};

// Nearly all states of a decoder are *plain branches*: an instruction has branched within user code
// or within the kernel, and nothing else has happened. A consumer names those that it needs, and
// the fewer they are, the faster the replay. It is given every other state.
struct Interest {
  bool calls = false;    // Also system calls and software interrupts.
  bool returns = false;  // Also from those.
  bool jumps = false;

  // Branches that go from one function to another, or that follow a fall into another.
  bool function_changes = false;

  bool clock = false;              // Formatter::on_time() and on_leave().
  bool instruction_bytes = false;  // Otherwise insn.raw may be zeros.
  bool all_errors = false;    // Also those of threads that are not selected, as perf lists them.
  bool perfs_order = false;   // Queues that tie in time take turns as in perf.
  bool counts = false;        // Replay::counts().
  bool exact_cycles = false;  // Sample::cycles. It does without the fast path.
  // As in perf, the first state of a range of time reports a frequency that has been set before.
  bool frequency = false;

  bool records = false;  // Every record of the sideband, as a Sample with an `entry`.

  // The same code at two addresses is kept apart. Edges and label_at() may need that.
  bool addresses = false;

  [[nodiscard]] bool has(iptng_op op) const;
};

struct Request {
  Decoding decoding{};
  Selection selection{};
  Interest interest{};
  uint32_t threads = 1;  // The caller's included.

  // The rest changes no result, and is for tests. A size of 0 is left to the scheduler.
  uint64_t segment_size = 0;  // In bytes of trace.
  size_t batch_size = 0;      // In bytes of output.
  bool guesses_always =
      false;  // Also where the right seam is known, as if other threads were busy.
};

}  // namespace iptng::replay
