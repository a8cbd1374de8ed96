// Plays a recording to one consumer, in order of time, on any number of threads.
//
//   Recording -> Plan -> segments -> SegmentDecoder + Formatter -> batches -> this merge ->
//   consumer
//
// The merge is all that is serial, and it sees only barriers and bytes. The earliest queue gets a
// *turn*: its output is passed on until a barrier is as late as the next record of the sideband, or
// later than another queue. When no queue is earlier than the next record, that is passed.
//
// A queue without time gets one turn, to its end: when its thread exits, or after the last record.
// In sample mode it gets one for each sample.
#pragma once

#include "replay/scheduler.hpp"

namespace iptng::replay {

// Bytes that a formatter has written, for some samples of one queue or for a record.
struct Slice {
  std::string_view bytes;
  int32_t queue = -1;  // -1 if they come from the sideband.
  Totals before;       // To be added to the running totals in those samples.
};

class Replay {
 public:
  // `make_formatter` is called once for each thread, before this returns.
  Replay(const Recording& recording, Request request, const MakeFormatter& make_formatter);

  // Never empty, and valid until the next call. Null at the end. After it has thrown, it must
  // not be called again.
  const Slice* next();

  // `report` is called from next() for each batch, with how many bytes of plan().size() are done.
  void on_progress(std::function<void(uint64_t)> report) { report_progress_ = std::move(report); }

  // Ends the other threads, if next() has not.
  void stop() { scheduler_.stop(); }

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // How many bytes of plan().size() have been decoded for the slices so far.
  [[nodiscard]] uint64_t progress() const { return progress_; }

  [[nodiscard]] const Problems& problems() const { return problems_; }

  // These are for after the end. The counts are in one part for each thread, and several threads
  // may visit different parts at once.
  [[nodiscard]] Statistics statistics();
  [[nodiscard]] size_t parts_of_counts() const { return scheduler_.workers().size(); }
  void visit_counts(size_t part, CountVisitor& visitor) const;

 private:
  // How far the merge has got in a queue.
  struct Cursor {
    std::unique_ptr<Batch> batch;
    size_t barrier = 0;
    size_t position = 0;
    uint64_t time = 0;
  };

  bool continue_turn();
  bool is_stopped_by(const Barrier& barrier);
  bool start_turn();
  void schedule(int32_t queue);
  void read_record();
  bool pass_record();
  void format(const recording::Entry& entry);
  [[nodiscard]] const QueuePlan* queue_of(const recording::Ids& ids) const;
  bool pass_damage();
  bool deliver_recorded();
  Formatter& formatter() { return *scheduler_.workers().front()->formatter; }

  Plan plan_;
  Scheduler scheduler_;
  std::vector<Cursor> cursors_;
  std::map<int32_t, const QueuePlan*> by_owner_;  // That is its cpu, or else its thread.

  recording::Sideband::Cursor records_;
  const recording::Entry* record_ = nullptr;  // The next to be passed.
  recording::Stamp next_record_;              // Its time is `never` after the last.
  uint64_t records_passed_ = 0;
  size_t damage_passed_ = 0;

  std::vector<std::pair<uint64_t, int32_t>> timed_;       // A heap of times and queues.
  std::multimap<uint64_t, int32_t> after_record_;         // Timed queues that wait for one.
  std::set<std::pair<uint64_t, int32_t>> before_record_;  // Queues without time, and theirs.
  std::optional<int32_t> running_;
  uint64_t limit_ = 0;  // Of the turn.

  Output recorded_;
  Slice slice_;
  Problems problems_;
  uint64_t progress_ = 0;
  std::function<void(uint64_t)> report_progress_;
};

}  // namespace iptng::replay
