#include "replay/replay.hpp"

namespace iptng::replay {

using recording::Entry;

Replay::Replay(const Recording& recording, Request request, const MakeFormatter& make_formatter)
    : plan_(recording, std::move(request)),
      scheduler_(plan_, make_formatter),
      cursors_(plan_.queues.size()),
      records_(recording.contents.sideband) {
  for (const QueuePlan& queue : plan_.queues) {
    const bool is_per_cpu = recording.has(iptng_perf_is_per_cpu);
    by_owner_.emplace(is_per_cpu ? queue.queue->cpu : queue.queue->tid, &queue);
    if (queue.spans.empty()) continue;
    const recording::Stamp start = scheduler_.start_of(queue.number);
    if (queue.is_timed()) {
      cursors_[static_cast<size_t>(queue.number)].time = start.tsc;
      schedule(queue.number);
    } else {
      before_record_.emplace(start.record, queue.number);
    }
  }
  read_record();
}

const Slice* Replay::next() {
  for (;;) {
    if (running_) {
      if (continue_turn()) return &slice_;
    } else if (!start_turn()) {
      if (record_ == nullptr) break;
      if (pass_record()) return &slice_;
    }
  }
  scheduler_.stop();
  return pass_damage() ? &slice_ : nullptr;
}

// Goes as far as the turn and the batch allow. Returns whether that has made a slice.
bool Replay::continue_turn() {
  const int32_t queue = *running_;
  Cursor& cursor = cursors_[static_cast<size_t>(queue)];
  if (!cursor.batch || (cursor.position == cursor.batch->output.size() &&
                        cursor.barrier == cursor.batch->barriers.size())) {
    scheduler_.next_batch(queue, cursor.batch, records_passed_);
    cursor.barrier = cursor.position = 0;
    if (!cursor.batch) {
      running_.reset();
      return false;
    }
    problems_.add(cursor.batch->problems);
    progress_ += cursor.batch->trace_size;
    if (report_progress_) report_progress_(progress_);
  }

  const Batch& batch = *cursor.batch;
  const size_t begin = std::exchange(cursor.position, batch.output.size());
  while (cursor.barrier != batch.barriers.size()) {
    const Barrier& barrier = batch.barriers[cursor.barrier++];
    if (is_stopped_by(barrier)) {
      cursor.position = barrier.position;
      running_.reset();
      break;
    }
  }
  slice_ = {batch.output.bytes().substr(begin, cursor.position - begin), queue, batch.before};
  return !slice_.bytes.empty();
}

// If it ends the turn, the queue is put in line for its next.
bool Replay::is_stopped_by(const Barrier& barrier) {
  const int32_t queue = *running_;
  switch (barrier.kind) {
    case Barrier::Kind::time:
    case Barrier::Kind::new_turn:
      cursors_[static_cast<size_t>(queue)].time = barrier.due;
      if (barrier.kind == Barrier::Kind::time && barrier.due < limit_) return false;
      break;
    case Barrier::Kind::after_record:
      if (record_ == nullptr || barrier.due <= records_passed_) break;
      after_record_.emplace(barrier.due, queue);
      return true;
    case Barrier::Kind::before_record: before_record_.emplace(barrier.due, queue); return true;
  }
  schedule(queue);
  return true;
}

void Replay::schedule(int32_t queue) {
  timed_.emplace_back(cursors_[static_cast<size_t>(queue)].time, queue);
  std::ranges::push_heap(timed_, std::greater{});
}

bool Replay::start_turn() {
  if (!timed_.empty() && (record_ == nullptr || timed_.front().first < next_record_.tsc)) {
    std::ranges::pop_heap(timed_, std::greater{});
    running_ = timed_.back().second;
    timed_.pop_back();
    limit_ = next_record_.tsc;
    if (!timed_.empty()) {
      // In perf, a tie goes to the queue that is running. That takes a barrier at every time.
      const auto [rivals_time, rival] = timed_.front();
      const bool wins_tie = rivals_time != never && (plan_.keeps_turns || *running_ < rival);
      limit_ = std::min(limit_, rivals_time + (wins_tie ? 1 : 0));
    }
  } else if (!before_record_.empty() && before_record_.begin()->first <= next_record_.record) {
    running_ = before_record_.extract(before_record_.begin()).value().second;
    limit_ = never;
  }
  return running_.has_value();
}

void Replay::read_record() {
  record_ = records_.next();
  const perf::Settings& settings = plan_.recording.settings;
  next_record_ = record_ == nullptr
                     ? recording::Stamp{never, never}
                     : recording::Stamp{std::max(next_record_.tsc, settings.to_tsc(record_->due)),
                                        records_passed_ + 1};
  const uint64_t passed = record_ != nullptr ? records_passed_ : never;
  while (!after_record_.empty() && after_record_.begin()->first <= passed) {
    schedule(after_record_.extract(after_record_.begin()).mapped());
  }
}

// Returns whether the record makes a slice.
bool Replay::pass_record() {
  ++records_passed_;
  recorded_.clear();
  if (plan_.request.selection.part.number == 1) format(*record_);
  read_record();
  return deliver_recorded();
}

void Replay::format(const Entry& entry) {
  const auto* const event = entry.as<recording::EventSample>();
  const auto* const error = entry.as<recording::RecordedError>();
  const auto* const lost = entry.as<perf::Lost>();
  if (!entry.is_news() && !plan_.request.interest.records) return;

  const recording::Ids ids = recording::ids_of(entry.where);
  Sample sample;
  sample.cpu = ids.cpu;
  sample.view = plan_.recording.timeline.view(ids.tid, {0, records_passed_});
  sample.time = entry.where.time.value_or(0);
  sample.is_recorded = true;
  sample.entry = &entry;
  if (!entry.is_news()) {
    const auto* const comm = entry.as<perf::Comm>();
    const auto* const mmap = entry.as<perf::Mmap>();
    if (comm != nullptr || (mmap != nullptr && !mmap->kernel)) {
      const auto tid = static_cast<int32_t>((comm != nullptr ? comm->thread : mmap->thread).tid);
      sample.subject = plan_.recording.timeline.view(tid, {0, records_passed_}).thread;
    }
    if (ids.cpu == -1 || plan_.request.selection.has_cpu(ids.cpu))
      formatter().on_sample(sample, recorded_);
    return;
  }

  // Any later sample may have the wrong thread or code, whatever is selected.
  if (lost != nullptr) {
    const std::string message = "the kernel dropped " + std::to_string(lost->lost) + " records";
    ++problems_.sideband_losses;
    sample.kind = iptng_perf_lost_sideband;
    sample.message = message;
    return formatter().on_sample(sample, recorded_);
  }

  const Selection& selection = plan_.request.selection;
  if (event == nullptr && plan_.request.decoding.is_off) return;
  if (!selection.has_cpu(ids.cpu) || (plan_.is_timed && !selection.has_time(sample.time))) return;
  const bool is_selected = selection.has_thread(sample.view.thread->pid, ids.tid);
  if (event != nullptr) {
    sample.kind = iptng_perf_event_sample;
    sample.event = event;
    if (is_selected) formatter().on_sample(sample, recorded_);
    return;
  }

  uint32_t code = iptng_error_lost;
  uint64_t ip = 0;
  if (error != nullptr) {
    code = error->code != 0 ? error->code : uint32_t{iptng_error_unknown};
    ip = error->ip;
    sample.message = error->message;
  } else if (const QueuePlan* const queue = queue_of(ids)) {
    if (!queue->is_timed()) return;  // It reports the loss in its place.
    sample.queue = queue->number;
  }
  if (is_selected) {
    const recording::Mapping* const mapping = plan_.recording.timeline.find(sample.view.space, ip);
    problems_.add({static_cast<iptng_error>(
                       code <= iptng_error_endless_loop ? code : uint32_t{iptng_error_unknown}),
                   mapping != nullptr ? &plan_.recording.binaries.look_up(*mapping) : nullptr,
                   ip >= recording::kernel_start},
                  {1, {sample.time, sample.queue}, ip});
  }
  if (is_selected || plan_.request.interest.all_errors) {
    const uint64_t tsc = plan_.recording.settings.to_tsc(sample.time);
    format_recorded_error(sample, code, ip, tsc, formatter(), recorded_);
  }
}

const QueuePlan* Replay::queue_of(const recording::Ids& ids) const {
  const auto found = by_owner_.find(plan_.recording.has(iptng_perf_is_per_cpu) ? ids.cpu : ids.tid);
  return found != by_owner_.end() ? found->second : nullptr;
}

bool Replay::pass_damage() {
  const std::vector<std::string>& notes = plan_.recording.contents.damage.notes();
  recorded_.clear();
  for (; damage_passed_ < notes.size(); ++damage_passed_) {
    Sample sample;
    sample.kind = iptng_perf_damage;
    sample.view = plan_.recording.timeline.view(-1, {0, never});
    sample.is_recorded = true;
    sample.message = notes[damage_passed_];
    formatter().on_sample(sample, recorded_);
  }
  return deliver_recorded();
}

bool Replay::deliver_recorded() {
  slice_ = {recorded_.bytes(), -1, {}};
  return !slice_.bytes.empty();
}

Statistics Replay::statistics() {
  scheduler_.stop();
  Statistics sum;
  for (const auto& worker : scheduler_.workers()) sum.add(worker->statistics);
  sum.callers_seconds = scheduler_.workers().front()->statistics.decoding_seconds;
  return sum;
}

void Replay::visit_counts(size_t part, CountVisitor& visitor) const {
  scheduler_.workers()[part]->graph.visit_counts(visitor);
}

}  // namespace iptng::replay
