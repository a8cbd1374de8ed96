// The oracle for src/replay: perf's rules at their plainest, a state at a time and on one thread.
// It merges the queues and the sideband into one sequence, and applies each record as it comes.
//
// Each queue has a time, and one state decoded in advance. The earliest queue gets a *turn*: it
// runs until its time reaches that of the next record, or passes that of another queue. During a
// turn the thread and its code stay the same, so a sample costs a step of the decoder and one
// comparison. When no queue is earlier than the next record, that takes effect.
//
// A queue without time gets one turn, to its end: when its thread exits, or after the last record.
// In sample mode it gets one for each sample.
#pragma once

#include "recording/switch_sync.hpp"
#include "replay/serial/lane.hpp"
#include "replay/serial/missing_files.hpp"

namespace iptng::recording::serial {

class Merger : Machine::Observer {
 public:
  Merger(Recording& recording, const iptng_stream_params& params, bool is_timed);

  // Valid until the next call. Null at the end.
  const iptng_perf_sample* next() {
    if (running_ != nullptr && step()) [[likely]]
      return &sample_;
    return next_after_turn();
  }

  const Mapping* find_mapping(uint64_t address);

 private:
  struct Runner : Lane {
    using Lane::Lane;

    int32_t number = 0;
    uint64_t time = 0;  // In ticks, as perf prints it. 0 for a queue without time.
    const iptng_state* ahead = nullptr;
    bool has_started = false;  // A state has had a time.
    SwitchSync sync;
  };

  bool step();
  bool handle_error(const iptng_state& state);
  bool deliver(const iptng_state& state);
  const iptng_perf_sample* next_after_turn();

  void schedule(Runner& runner);
  bool start_timed_turn();
  bool start_timeless_turn();
  void start_turn(Runner& runner, uint64_t limit, const ThreadRef& thread);
  void end_turn();

  void read_record();
  void wake_timeless_queues();
  bool report(const Entry& entry);
  void report_error(uint32_t code, uint64_t ip, std::string_view message);
  void describe(iptng_perf_sample_kind kind, int32_t cpu, const ThreadRef& thread);
  [[nodiscard]] Runner* runner_of(const Ids& ids) const;

  ThreadRef thread_of(const Queue& queue);
  int32_t& running_on(int32_t cpu) { return running_tids_.try_emplace(cpu, -1).first->second; }

  void on_handover(const Handover& handover) override;
  void on_attempt(const Binary& binary) override { missing_files_.on_attempt(binary); }

  Recording& recording_;
  Mappings mappings_;
  Machine machine_;
  std::map<int32_t, int32_t> running_tids_;  // By cpu.
  Images images_;
  MissingFiles missing_files_;
  std::deque<Runner> runners_;
  std::multimap<int32_t, Runner*> by_tid_;
  std::map<int32_t, Runner*> by_cpu_;

  Sideband::Cursor records_;
  const Entry* record_ = nullptr;  // The next to take effect.
  uint64_t record_time_ = 0;       // In ticks.
  bool record_is_used_ = true;

  std::vector<std::pair<uint64_t, int32_t>> timed_;  // A heap of times and numbers.
  std::deque<Runner*> timeless_;                     // They run before the next record.
  Runner* running_ = nullptr;
  uint64_t limit_ = 0;
  size_t damage_reported_ = 0;

  iptng_perf_sample sample_{};
  ThreadRef thread_;  // The sample's.
  iptng_state made_up_{};
  std::string message_;
  std::vector<uint64_t> callchain_;
};

}  // namespace iptng::recording::serial
