// The processors and the kernel that a recording appears to come from.
//
// One thread runs at a time, on one clock. When another has something to report, the first is
// interrupted. So time never jumps inside a stretch of trace, and every record falls between two
// stretches, where no decoder can doubt its order.
#pragma once

#include <map>

#include "recorder/address_space.hpp"
#include "recorder/build_id_cache.hpp"
#include "recorder/path_encoder.hpp"
#include "recorder/perf_file.hpp"

namespace iptng::record {

struct Totals {
  uint64_t instructions = 0;
  uint64_t size = 0;          // Of the records kept.
  uint64_t lost_trace = 0;    // Bytes that did not fit.
  uint64_t lost_records = 0;  // Sideband that did not fit.
};

class Machine {
 public:
  Machine(const Settings& settings, PerfFile& file, GeneratedCode& generated, BuildIdCache& cache);

  // `thread` runs `block`, and goes on at `next` in user code.
  void run(perf::Thread thread, const Block& block, uint64_t next);

  // The same for as many blocks of a row as PathEncoder::run() takes. Returns their number.
  size_t run_plain_blocks(perf::Thread thread, const BlockTable& blocks,
                          std::span<const uint32_t> numbers);

  // The block ends in a system call or a software interrupt.
  void run_into_kernel(perf::Thread thread, const Block& block);

  // The last instruction is not done. Either it has a REP prefix, and the engine comes back to it
  // for each repeat, or the thread goes on elsewhere, which then looks like an interrupt.
  void run_all_but_last(perf::Thread thread, const Block& block);

  // Stops the thread that is in user code, if any.
  void interrupt();

  // A record that `thread` causes.
  void report(perf::Thread thread, const perf::Body& body);
  void map(perf::Thread thread, const Mapping& mapping);
  void fork(perf::Thread parent, perf::Thread child);
  void exit(perf::Thread thread, perf::Thread parent);

  // Writes what there is so far, but for snapshots.
  void flush();

  // Completes the files. Records are ignored from then on, and no more blocks may be run.
  void stop();
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }

  [[nodiscard]] Totals totals() const;

 private:
  struct Queue {
    PathEncoder encoder;
    uint32_t index;
    perf::Thread thread;    // The thread that used it last.
    bool occupied = false;  // That thread is still on this CPU.
    uint64_t last_used = 0;
    uint64_t offset = 0;  // Where the encoder's bytes start in the queue's trace.
    bool truncated = false;
  };

  Queue& enter(perf::Thread thread, uint64_t ip);
  void advance(uint32_t instructions, uint64_t next);
  Queue& queue_of(perf::Thread thread);
  Queue& cpu_of(perf::Thread thread);
  Queue& add_queue(uint32_t key, perf::Thread thread);
  void drain(Queue& queue, bool all);
  void report(const Queue& queue, const perf::Body& body);
  [[nodiscard]] perf::Origin origin_of(const Queue& queue) const;

  const Settings& settings_;
  PerfFile& file_;
  GeneratedCode& generated_;
  BuildIdCache& cache_;
  uint64_t drain_size_;  // A queue holds about so many bytes at most.
  bool is_stopped_ = false;
  std::set<std::pair<std::string, std::string>> cached_;  // Paths and build ids.
  uint64_t now_ = virtual_clock::start;
  std::map<uint32_t, Queue> queues_;  // By CPU, or by the id of a living thread.
  uint32_t queue_count_ = 0;
  Queue* running_ = nullptr;  // Where tracing is enabled.
  uint64_t ip_ = 0;           // What its thread executes next.
  std::string losses_;        // Records that say where each queue was cut.
  Totals totals_;
};

}  // namespace iptng::record
