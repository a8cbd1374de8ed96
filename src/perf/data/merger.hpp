// Merges the queues and the sideband into one sequence of samples.
//
// Each queue has a time, and one state decoded in advance. The earliest queue gets a *turn*: it
// runs until its time reaches that of the next record, or passes that of another queue. During a
// turn the thread and its code stay the same, so a sample costs a step of the decoder and one
// comparison. When no queue is earlier than the next record, that takes effect.
//
// A queue without time gets one turn, to its end: when its thread exits, or after the last record.
// In sample mode it gets one for each sample.
#pragma once

#include "perf/data/lane.hpp"
#include "perf/data/missing_files.hpp"
#include "perf/data/switch_sync.hpp"

namespace iptng::perf {

class Merger : Machine::Observer {
 public:
  explicit Merger(Recording& recording);

  // Valid until the next call. Null at the end.
  const iptng_perf_sample* next() {
    if (running_ != nullptr && step()) [[likely]]
      return &sample_;
    return next_after_turn();
  }

  const Mapping* find_mapping(uint64_t address);
  [[nodiscard]] uint64_t progress() const;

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

  void on_map(Process* process, const Mapping& mapping, bool displaces) override;
  void on_poke(const TextPoke& poke) override { images_.on_poke(poke); }
  bool on_handover(const Handover& handover) override;

  Recording& recording_;
  Machine machine_;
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
  uint64_t machine_version_ = 0;
  iptng_state made_up_{};
  std::string message_;
  std::vector<uint64_t> callchain_;
};

}  // namespace iptng::perf
