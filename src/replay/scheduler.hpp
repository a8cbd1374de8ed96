// Cuts the queues into segments, has threads decode them, and checks their seams.
//
// The merge asks for the next batch of a queue. If nobody has made it yet, the caller's thread
// does. The others work ahead, at whatever is earliest in time, as long as the batches that wait
// fit a budget. With one thread nothing is guessed, and nothing waits.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <set>
#include <thread>

#include "replay/segment_decoder.hpp"

namespace iptng::replay {

using MakeFormatter = std::function<std::unique_ptr<Formatter>()>;

class Scheduler {
 public:
  Scheduler(const Plan& plan, const MakeFormatter& make_formatter);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { stop(); }

  // When a queue that has spans is first needed: at this time, or without time before this record.
  [[nodiscard]] recording::Stamp start_of(int32_t queue) const;

  // Replaces a batch that is used up, or null, with the queue's next. That is null at its end.
  // So many `records` of the sideband have been passed. Throws what decoding has thrown.
  void next_batch(int32_t queue, std::unique_ptr<Batch>& batch, uint64_t records);

  // The caller's own is first. The others may be used only after stop().
  [[nodiscard]] const std::vector<std::unique_ptr<Worker>>& workers() const { return workers_; }
  void stop();

 private:
  struct Lane;

  struct Segment {
    enum class Status { waiting, running, paused, asking, finished };

    Lane* lane = nullptr;
    Segment* previous = nullptr;  // In its lane, while that is there.
    size_t span = 0;
    bool starts_span = false;
    uint64_t begin = 0;
    uint64_t end = 0;                     // 0 until it has first run.
    SegmentDecoder::ColdStart warm_up{};  // Where a guess of its start comes from.
    recording::Stamp urgency{};

    Status status = Status::waiting;
    bool is_certain = false;      // That it has the right start.
    std::optional<Seam> start{};  // Nothing at either end of the queue.
    std::optional<Seam> finish{};
    std::optional<stream::Clock> last_clock{};  // Of the decoder, when that has finished.
    Totals totals{};
    std::unique_ptr<SegmentDecoder> decoder{};
    std::list<std::unique_ptr<Batch>> batches{};
    std::exception_ptr failure{};
  };

  // A queue, and its segments that the merge has not used up. The last has not started, unless
  // there are no more.
  struct Lane {
    const QueuePlan* plan = nullptr;
    std::list<Segment> segments{};
    std::optional<Seam> seam{};  // Where those before them have ended.
    Totals totals{};
    bool has_seam = false;
    bool is_active = false;
  };

  struct Earlier {
    bool operator()(const Segment* a, const Segment* b) const;
  };

  using Lock = std::unique_lock<std::mutex>;

  void start_threads();
  void work(Worker& worker);
  [[nodiscard]] Segment* most_urgent() const;
  void run(Segment& segment, Worker& worker, Lock& lock);
  void add_successor(Segment& segment, Lock& lock);
  [[nodiscard]] Segment first_of_span(Lane& lane, size_t span) const;
  [[nodiscard]] static bool follows_seam(const Segment& segment);
  void check_seam(Segment& segment, Lock& lock);
  void retire(Lane& lane);

  [[nodiscard]] size_t batch_size() const;
  [[nodiscard]] size_t batches_at_once() const;
  std::unique_ptr<Batch> new_batch();
  std::unique_ptr<Batch> take_batch(Segment& segment);

  const Plan& plan_;
  SegmentDecoder::Shared shared_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::thread> threads_;
  bool has_started_ = false;

  std::mutex mutex_;  // For all below. A running segment's start and decoder are its thread's.
  std::condition_variable changed_;
  std::deque<Lane> lanes_;
  std::set<Segment*, Earlier> runnable_;
  std::vector<std::unique_ptr<Batch>> spare_batches_;
  size_t active_lanes_ = 0;
  size_t batches_held_ = 0;  // Those that wait for the merge, or are being made.
  size_t bytes_held_ = 0;
  double output_per_byte_ = 64;  // Lately.
};

}  // namespace iptng::replay
