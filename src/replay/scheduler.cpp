#include "replay/scheduler.hpp"

#include <chrono>
#include <system_error>

#include "recording/psb_index.hpp"

namespace iptng::replay {
namespace {

using Stop = SegmentDecoder::Stop;

constexpr size_t memory_for_batches = 32 << 20;
constexpr size_t memory_per_thread = 2 << 20;

// A guess costs the decoding of one PSB period, which is 4 to 16 KiB. Longer segments would gain
// little more, and leave threads idle at the end.
constexpr double max_segment_size = 256 << 10;

// Adds the time of its life to a sum.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(seconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  double& seconds_;
  Clock::time_point start_ = Clock::now();
};

// Lets go of a lock for its life.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

size_t memory_of(const Batch& batch) { return batch.size() + sizeof(SegmentDecoder); }

}  // namespace

bool Scheduler::Earlier::operator()(const Segment* a, const Segment* b) const {
  return std::tie(a->urgency, a->lane->plan->number, a->begin) <
         std::tie(b->urgency, b->lane->plan->number, b->begin);
}

Scheduler::Scheduler(const Plan& plan, const MakeFormatter& make_formatter)
    : plan_(plan), shared_{plan} {
  constexpr uint64_t least_work = 16 << 10;  // Bytes of trace that are worth a thread.
  const uint64_t share = plan.request.segment_size != 0 ? plan.request.segment_size : least_work;
  const uint64_t threads = std::clamp<uint64_t>(plan.request.threads, 1, 1 + plan.size() / share);
  while (workers_.size() < threads) {
    workers_.push_back(std::make_unique<Worker>(plan, make_formatter()));
  }
  for (const QueuePlan& queue : plan.queues) {
    Lane& lane = lanes_.emplace_back(Lane{&queue});
    if (!queue.spans.empty()) runnable_.insert(&lane.segments.emplace_back(first_of_span(lane, 0)));
  }
}

recording::Stamp Scheduler::start_of(int32_t queue) const {
  return lanes_[static_cast<size_t>(queue)].segments.front().urgency;
}

void Scheduler::start_threads() {
  has_started_ = true;
  workers_.front()->statistics.threads = 1;
  try {
    for (size_t index = 1; index < workers_.size(); ++index) {
      threads_.emplace_back([this, index] { work(*workers_[index]); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer do the same work.
  }
}

void Scheduler::stop() {
  {
    const Lock lock(mutex_);
    shared_.is_cancelled = true;
  }
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Scheduler::work(Worker& worker) {
  worker.statistics.threads = 1;
  for (Lock lock(mutex_); !shared_.is_cancelled;) {
    if (Segment* const segment = most_urgent()) {
      run(*segment, worker, lock);
    } else {
      changed_.wait(lock);
    }
  }
}

Scheduler::Segment* Scheduler::most_urgent() const {
  const bool has_room = batches_held_ < batches_at_once() &&
                        bytes_held_ < memory_for_batches + workers_.size() * memory_per_thread;
  return has_room && !runnable_.empty() ? *runnable_.begin() : nullptr;
}

void Scheduler::next_batch(int32_t queue, std::unique_ptr<Batch>& batch, uint64_t records) {
  using enum Segment::Status;
  Worker& worker = *workers_.front();
  Lane& lane = lanes_[static_cast<size_t>(queue)];
  Lock lock(mutex_);
  if (batch && spare_batches_.size() < 4 * workers_.size()) {
    spare_batches_.push_back(std::move(batch));
  }
  batch.reset();
  if (!has_started_) start_threads();

  while (!lane.segments.empty()) {
    Segment& head = lane.segments.front();
    if (!head.is_certain && head.status != waiting && head.status != running)
      check_seam(head, lock);
    if (head.is_certain && !head.batches.empty()) {
      batch = take_batch(head);
      batch->before = lane.totals;
      changed_.notify_all();
      return;
    }
    if (head.status == finished) {
      if (head.failure) std::rethrow_exception(head.failure);
      retire(lane);
    } else if (head.status != running) {
      if (head.status == asking) {
        head.decoder->answer(shared_.missing_files.count_error(head.decoder->question(), records));
      }
      run(head, worker, lock);
    } else if (Segment* const other = most_urgent()) {
      run(*other, worker, lock);
    } else {
      const Stopwatch stopwatch(worker.statistics.waiting_seconds);
      changed_.wait(lock);
    }
  }
}

// Decodes one batch of the segment. It never throws: a failure waits for the merge to get there.
void Scheduler::run(Segment& segment, Worker& worker, Lock& lock) {
  using enum Segment::Status;
  const Stopwatch stopwatch(worker.statistics.decoding_seconds);
  runnable_.erase(&segment);
  const bool is_new = std::exchange(segment.status, running) == waiting;
  Lane& lane = *segment.lane;
  if (!std::exchange(lane.is_active, true)) ++active_lanes_;
  ++batches_held_;

  std::unique_ptr<Batch> batch;
  Stop stop = Stop::finished;
  try {
    bool must_warm_up = false;
    if (is_new) {
      const Segment* const previous = segment.previous;
      const bool guesses = plan_.request.guesses_always && segment.end == 0 && segment.begin != 0;
      segment.is_certain = previous == nullptr && !guesses;
      if (segment.is_certain && follows_seam(segment)) {
        segment.start = lane.seam;
      } else if (previous != nullptr && previous->status == finished && !segment.starts_span &&
                 !guesses) {
        segment.start = previous->finish;
      } else {
        must_warm_up = segment.begin != 0;
        // The start of a span is not checked, so it must not depend on how far the lane has got.
        segment.warm_up.follows_switch_to =
            segment.starts_span || !lane.seam || lane.seam->thread.sync.is_on();
      }
      ++worker.statistics.segments;
      if (!segment.is_certain) ++worker.statistics.guesses;
      if (segment.end == 0) add_successor(segment, lock);
    }
    batch = new_batch();
    const size_t size = batch_size();

    const Unlocked unlocked(lock);
    if (must_warm_up) {
      const auto early =
          std::make_unique<SegmentDecoder>(shared_, *lane.plan, segment.warm_up, segment.begin);
      early->warm_up(worker);
      segment.start = early->seam();
    }
    if (is_new && segment.start) {
      segment.decoder =
          std::make_unique<SegmentDecoder>(shared_, *lane.plan, *segment.start, segment.end);
    } else if (is_new && segment.begin == 0) {
      segment.decoder = std::make_unique<SegmentDecoder>(shared_, *lane.plan,
                                                         SegmentDecoder::ColdStart{}, segment.end);
    }
    if (segment.decoder) stop = segment.decoder->decode(worker, *batch, 2 * size);
  } catch (const Failure&) {
    segment.failure = std::current_exception();  // What was decoded before it is whole.
  } catch (...) {
    segment.failure = std::current_exception();
    batch.reset();
  }

  try {
    if (batch) {
      output_per_byte_ +=
          (static_cast<double>(batch->size()) / static_cast<double>(batch->trace_size + 64) -
           output_per_byte_) /
          4;
      segment.batches.push_back(std::move(batch));
      bytes_held_ += memory_of(*segment.batches.back());
    }
    if (stop == Stop::full) {
      if (lane.plan->is_timed()) segment.urgency.tsc = segment.decoder->time();
      runnable_.insert(&segment);
    } else if (stop == Stop::finished && !segment.failure) {
      if (const auto decoder = std::move(segment.decoder)) {
        segment.finish = decoder->seam();
        segment.last_clock = decoder->clock();
        segment.totals = decoder->totals();
      }
      const auto next = std::ranges::find(lane.segments, &segment, &Segment::previous);
      if (next != lane.segments.end() && next->status == waiting) runnable_.insert(&*next);
    }
  } catch (const std::bad_alloc&) {
    segment.failure = std::current_exception();
  }
  segment.status = segment.failure || stop == Stop::finished ? finished
                   : stop == Stop::full                      ? paused
                                                             : asking;
  changed_.notify_all();
}

// Chooses where a segment ends, so that its output is likely to fill one batch.
void Scheduler::add_successor(Segment& segment, Lock& lock) {
  Lane& lane = *segment.lane;
  const Span& span = lane.plan->spans[segment.span];
  const double likely =
      std::min(static_cast<double>(batch_size()) / (output_per_byte_ + 1), max_segment_size);
  const uint64_t size =
      plan_.request.segment_size != 0 ? plan_.request.segment_size : static_cast<uint64_t>(likely);
  std::optional<Segment> next;
  {
    const Unlocked unlocked(lock);
    const recording::PsbIndex index(plan_.recording.contents.queues, *lane.plan->queue);
    const auto before = index.from(segment.begin + size - std::min<uint64_t>(size, 4 << 10));
    const auto behind = before ? index.from(before->offset + psb_size) : std::nullopt;
    if (behind && behind->offset < span.end) {
      next = {.lane = &lane,
              .span = segment.span,
              .begin = behind->offset,
              .warm_up = {before->offset, before->tsc},
              .urgency = segment.urgency};
      if (lane.plan->is_timed()) next->urgency.tsc = std::max(segment.urgency.tsc, behind->tsc);
    } else if (segment.span + 1 < lane.plan->spans.size()) {
      next = first_of_span(lane, segment.span + 1);
    }
  }
  segment.end = next && !next->starts_span ? next->begin : span.end;
  if (!next) return;
  next->previous = &segment;
  Segment& added = lane.segments.emplace_back(std::move(*next));
  if (!plan_.can_start_anywhere()) return;
  runnable_.insert(&added);
  changed_.notify_all();
}

// Its guess cannot be checked, since the trace before it is not decoded. So it starts earlier.
Scheduler::Segment Scheduler::first_of_span(Lane& lane, size_t span) const {
  constexpr int periods_before = 3;
  const QueuePlan& queue = *lane.plan;
  Segment segment{
      .lane = &lane, .span = span, .starts_span = true, .begin = queue.spans[span].begin};
  const recording::PsbIndex index(plan_.recording.contents.queues, *queue.queue);
  segment.warm_up.offset = segment.begin;
  for (int left = periods_before; left != 0 && segment.warm_up.offset != 0; --left) {
    const recording::Psb psb = index.before(segment.warm_up.offset).value_or(recording::Psb{});
    segment.warm_up = {psb.offset, psb.tsc};
  }
  if (queue.is_timed()) {
    segment.urgency.tsc = std::max(queue.first_time, segment.warm_up.tsc);
  } else {
    const auto samples = plan_.recording.timeline.samples_of(*queue.queue);
    segment.urgency = samples.empty() ? plan_.last_turn_of(*queue.queue) : samples.front().stamp;
  }
  return segment;
}

// For the head of its lane: whether it has to go on where the lane has got to.
bool Scheduler::follows_seam(const Segment& segment) {
  const Lane& lane = *segment.lane;
  return lane.has_seam &&
         (!segment.starts_span || !lane.seam || lane.seam->offset() >= segment.begin);
}

// The segment is the head of its lane, and has run from a guess.
void Scheduler::check_seam(Segment& segment, Lock& lock) {
  if (segment.failure) {
    const bool is_right = !follows_seam(segment) || segment.start == segment.lane->seam;
    if (!is_right || plan_.request.interest.counts) std::rethrow_exception(segment.failure);
    segment.is_certain = true;
    return;
  }
  const std::optional<Seam>& actual = segment.lane->seam;
  segment.is_certain = !follows_seam(segment) || (!segment.start && !actual);
  if (!segment.is_certain && segment.start == actual) {
    stream::Clock& clock = segment.decoder  ? segment.decoder->clock()
                           : segment.finish ? segment.finish->decoder.clock
                                            : *segment.last_clock;
    segment.is_certain = clock.confirm_anchor(segment.start->decoder.clock, actual->decoder.clock);
  }
  if (segment.is_certain) return;

  Worker& worker = *workers_.front();
  ++worker.statistics.wrong_guesses;
  runnable_.erase(&segment);
  while (!segment.batches.empty()) take_batch(segment);
  const uint64_t errors = segment.decoder ? segment.decoder->errors() : never;
  segment.decoder.reset();
  segment.finish.reset();
  segment.totals = {};
  segment.status = Segment::Status::waiting;
  if (plan_.request.interest.counts && segment.start) {
    const Stopwatch stopwatch(worker.statistics.decoding_seconds);
    const Unlocked unlocked(lock);
    std::make_unique<SegmentDecoder>(shared_, *segment.lane->plan, *segment.start, segment.end)
        ->take_back(worker, errors);
  }
}

void Scheduler::retire(Lane& lane) {
  lane.seam = lane.segments.front().finish;
  lane.has_seam = true;
  lane.totals.add(lane.segments.front().totals);
  lane.segments.pop_front();
  if (lane.segments.empty()) {
    --active_lanes_;
  } else {
    lane.segments.front().previous = nullptr;
  }
}

// The merge holds one batch of every queue that has begun, so with many queues they are small.
size_t Scheduler::batch_size() const {
  constexpr size_t smallest = 4 << 10;
  if (plan_.request.batch_size != 0) return plan_.request.batch_size;
  // With one thread, a batch should still be in its cache when the merge gets it.
  const size_t largest = workers_.size() == 1 ? 256 << 10 : memory_per_thread;
  const size_t memory = memory_for_batches + workers_.size() * memory_per_thread;
  return std::clamp(memory / batches_at_once(), smallest, largest);
}

size_t Scheduler::batches_at_once() const { return 2 * active_lanes_ + 4 * workers_.size(); }

std::unique_ptr<Batch> Scheduler::new_batch() {
  while (!spare_batches_.empty()) {
    std::unique_ptr<Batch> batch = std::move(spare_batches_.back());
    spare_batches_.pop_back();
    batch->clear();
    if (batch->output.capacity() <= 8 * batch_size() + (64 << 10)) return batch;
  }
  return std::make_unique<Batch>();
}

std::unique_ptr<Batch> Scheduler::take_batch(Segment& segment) {
  std::unique_ptr<Batch> batch = std::move(segment.batches.front());
  segment.batches.pop_front();
  --batches_held_;
  bytes_held_ -= memory_of(*batch);
  return batch;
}

}  // namespace iptng::replay
