// The processors and the kernel that a recording appears to come from.
//
// One thread runs at a time, on one clock. When another has something to report, the first is
// interrupted. So time never jumps inside a stretch of trace, and every record falls between two
// stretches, where no decoder can doubt its order.
#pragma once

#include <map>

#include "record/path_encoder.hpp"
#include "record/perf_file.hpp"

namespace iptng::record {

struct Totals {
  uint64_t instructions = 0;
  uint64_t size = 0;            // Of the records kept.
  uint64_t lost_trace = 0;      // Bytes that did not fit.
  uint64_t lost_records = 0;    // Sideband that did not fit.
  uint64_t unknown_blocks = 0;  // Executed, but in no file.
};

class Machine {
 public:
  Machine(const Settings& settings, PerfFile& file) : settings_(settings), file_(file) {}

  // `thread` runs all of `block`, and goes on at `next`, or else in the kernel.
  void run(perf::Thread thread, const Block& block, std::optional<uint64_t> next);

  // It runs the first `count` instructions, which end at `next` and do not branch.
  void run_part(perf::Thread thread, const Block& block, uint32_t count, uint64_t next);

  // It runs code that cannot be traced.
  void run_unknown();

  // Stops the thread that is in user code, if any.
  void interrupt();

  void name(perf::Thread thread, std::string_view name);
  void map(perf::Thread thread, const Mapping& mapping);
  void fork(perf::Thread parent, perf::Thread child);
  void exit(perf::Thread thread, perf::Thread parent);

  // Writes the file.
  void finish();

  [[nodiscard]] Totals totals() const;

 private:
  struct Queue {
    PathEncoder encoder;
    uint32_t index;
    perf::Thread thread;    // The last to use it.
    bool occupied = false;  // That thread is still on this CPU.
    uint64_t last_used = 0;
    uint64_t offset = 0;  // In its stream, of the encoder's bytes.
    bool truncated = false;
  };

  Queue& enter(perf::Thread thread, uint64_t ip);
  Queue& queue_of(perf::Thread thread);
  Queue& cpu_of(perf::Thread thread);
  Queue& add_queue(uint32_t key, perf::Thread thread);
  void advance(uint32_t instructions, uint64_t next);
  void drain(Queue& queue, bool at_end);
  void report(perf::Thread thread, const perf::Body& body);
  void report(const Queue& queue, const perf::Body& body);
  [[nodiscard]] Origin origin_of(const Queue& queue) const;

  const Settings& settings_;
  PerfFile& file_;
  uint64_t now_ = virtual_clock::start;
  std::map<uint32_t, Queue> queues_;  // By CPU, or by the id of a living thread.
  uint32_t queue_count_ = 0;
  Queue* running_ = nullptr;  // Where tracing is enabled.
  uint64_t ip_ = 0;           // What its thread executes next.
  std::string losses_;        // Records that say where each queue was cut.
  Totals totals_;
};

}  // namespace iptng::record
