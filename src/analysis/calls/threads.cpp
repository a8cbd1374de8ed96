#include "analysis/calls/threads.hpp"

namespace iptng::analysis::calls {

Threads::Threads(const replay::Plan& plan, bool is_timed, Follower::OpenLog open_log)
    : plan_(plan), is_timed_(is_timed), open_log_(std::move(open_log)), queues_(1) {
  for (const replay::QueuePlan& queue : plan.queues) queues_.push_back({queue.queue->cpu});
  if (is_timed) absences_.emplace(plan.recording);
}

// All that a plain call or return needs is inlined here.
[[gnu::flatten]] void Threads::follow(const replay::Slice& slice) {
  Queue& queue = queues_[static_cast<size_t>(slice.queue) + 1];
  uint64_t selected = queue.selected - slice.before.selected;
  const auto instructions_until = [&](const Progress& progress) {
    return progress.selected() - std::exchange(selected, progress.selected());
  };
  for (std::string_view bytes = slice.bytes; !bytes.empty();) {
    const auto& progress = replay::take_in_place<Progress>(bytes);
    if (progress.kind() == Progress::Kind::time) {
      queue.running->follower.on_time(instructions_until(progress), progress.time);
    } else if (progress.kind() >= Progress::Kind::resume) {
      const auto& branch = replay::take_in_place<Branch>(bytes);
      if (branch.thread != queue.named || progress.kind() == Progress::Kind::resume) [[unlikely]]
        resume(queue, *branch.thread, progress.time);
      queue.running->follower.on_branch(progress, branch, instructions_until(progress));
    } else {
      const auto& arrival = replay::take_in_place<Arrival>(bytes);
      on_arrival(queue, progress, arrival, arrival.is_recorded ? 0 : instructions_until(progress));
    }
  }
  queue.selected = selected + slice.before.selected;
}

void Threads::finish() {
  // When a process exits, its other threads are stopped wherever they are.
  std::set<uint32_t> exited;
  for (const auto& [id, thread] : threads_) {
    if (thread.follower.ends_process()) exited.insert(thread.follower.thread().process);
  }
  for (auto& [id, thread] : threads_) {
    thread.follower.finish(!exited.contains(thread.follower.thread().process) &&
                           is_traced_to_its_exit(id.first, thread));
  }
  for (auto& [process, tasks] : tasks_) tasks.finish();
}

uint64_t Threads::guesses() const {
  uint64_t sum = 0;
  for (const auto& [id, thread] : threads_) sum += thread.follower.guesses();
  return sum;
}

Threads::Known& Threads::find(const recording::NamedThread& named, int32_t cpu) {
  if (named.tid > 0) cpu = -1;
  if (const auto known = threads_.find({named.number, cpu}); known != threads_.end()) {
    return known->second;
  }
  const Thread thread{named.pid, named.tid, "", cpu, named.number, named.process};
  return threads_.try_emplace({named.number, cpu}, thread, open_log_, tasks_of(named), is_timed_)
      .first->second;
}

Tasks& Threads::tasks_of(const recording::NamedThread& named) {
  const auto open_log = [this, &named](uint32_t task) -> CallLog& {
    // By now the process may have another name.
    const auto& last = *plan_.recording.timeline.last_name_of(named);
    return open_log_(names_of_tasks_.emplace_back(Thread{.pid = named.pid,
                                                         .name = named.tid != -1 ? last : "",
                                                         .process = named.process,
                                                         .task = task}));
  };
  return tasks_.try_emplace(named.process, open_log).first->second;
}

// A thread may have been away even if its cpu's trace shows no other.
[[gnu::noinline]] void Threads::resume(Queue& queue, const recording::NamedThread& named,
                                       uint64_t time) {
  if (&named != queue.named) enter(queue, named, time);
  if (!absences_) return;
  Known& thread = *queue.running;
  if (!thread.switches) thread.switches = absences_->start(named.tid, time);
  absences_->pass(*thread.switches, time,
                  [&](uint64_t start, uint64_t end) { thread.follower.on_absence(start, end); });
}

// The queue has no thread now, since each is left before another comes.
[[gnu::noinline]] void Threads::enter(Queue& queue, const recording::NamedThread& named,
                                      uint64_t time) {
  queue.running = &find(named, queue.cpu);
  queue.named = &named;
  const std::vector<replay::TimeRange>& ranges = plan_.request.selection.times;
  const auto range = std::ranges::lower_bound(ranges, time, {}, &replay::TimeRange::last);
  queue.running->follower.enter(range != ranges.end() ? range->last : UINT64_MAX);
}

[[gnu::noinline]] void Threads::on_arrival(Queue& queue, const Progress& progress,
                                           const Arrival& arrival, uint64_t instructions) {
  if (arrival.is_recorded) {
    return find(*arrival.thread, arrival.cpu).follower.on_arrival(progress, arrival, 0);
  }
  if (queue.running == nullptr) {
    if (instructions == 0 && progress.kind() != Progress::Kind::error) return;
    resume(queue, *arrival.thread, progress.time);
  }
  queue.running->follower.on_arrival(progress, arrival, instructions);
  if (progress.kind() == Progress::Kind::leave) {
    queue.running->cpu = queue.cpu;
    queue.running->time = progress.time;
    queue.running = nullptr;
    queue.named = nullptr;
  }
}

// It may have gone on elsewhere: on a cpu or at a time that is not selected, or after a snapshot.
bool Threads::is_traced_to_its_exit(uint32_t number, const Known& thread) const {
  constexpr uint64_t time_to_exit = 10'000'000;
  const recording::Recording& recording = plan_.recording;
  const auto exit = recording.timeline.end_of(number);
  if (!exit || (thread.cpu != -1 && thread.cpu != exit->cpu)) return false;
  if (!plan_.is_timed) return recording.settings.mode == iptng_perf_full_mode;
  const bool is_whole =
      recording.settings.mode == iptng_perf_full_mode && plan_.request.selection.times.empty();
  return is_whole ||
         (plan_.request.selection.has_time(exit->time) && exit->time < thread.time + time_to_exit);
}

}  // namespace iptng::analysis::calls
