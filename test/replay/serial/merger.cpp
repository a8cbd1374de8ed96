#include "replay/serial/merger.hpp"

#include <functional>

namespace iptng::recording::serial {
namespace {

constexpr uint64_t never = UINT64_MAX;

bool enters_user_space(const iptng_state& state) {
  return (state.from_ip == 0 || state.from_ip >= kernel_start) && state.to_ip != 0 &&
         state.to_ip < kernel_start;
}

}  // namespace

Merger::Merger(Recording& recording, const iptng_stream_params& params, bool is_timed)
    : recording_(recording),
      machine_(recording.settings, recording.contents, recording.binaries, mappings_, *this),
      images_(recording.binaries, mappings_),
      missing_files_(recording.binaries),
      records_(recording.contents.sideband) {
  machine_.start();
  for (const Queue& queue : recording.queues()) {
    Runner& runner = runners_.emplace_back(recording, mappings_, machine_, queue, params);
    runner.number = static_cast<int32_t>(runners_.size() - 1);
    by_tid_.emplace(queue.tid, &runner);
    by_cpu_.emplace(queue.cpu, &runner);
    if (is_timed) runner.time = runner.find_first_time();
    if (runner.time == 0) {
      runner.pause_at_losses();
    } else {
      runner.sync = SwitchSync(recording.switch_to());
      schedule(runner);
    }
  }
}

// Returns whether it made a sample. If not, the turn may be over.
bool Merger::step() {
  Runner& runner = *running_;
  const iptng_state& state = runner.next();
  if (state.error != iptng_error_none) [[unlikely]]
    return handle_error(state);
  if (runner.time == 0) return deliver(state);

  if (state.timestamp == 0) [[unlikely]] {
    if (!runner.has_started) return false;
  } else {
    runner.has_started = true;
    runner.time =
        enters_user_space(state) ? state.est_timestamp : std::max(runner.time, state.timestamp);
  }
  if (runner.time < limit_) [[likely]]
    return deliver(state);
  runner.ahead = &state;
  end_turn();
  return false;
}

bool Merger::deliver(const iptng_state& state) {
  Runner& runner = *running_;
  sample_.state = &state;
  sample_.time = runner.time != 0 ? recording_.settings.clock.to_time(runner.time) : 0;
  sample_.repeated = 0;
  if (runner.sync.is_on() && runner.sync.on_state(state, running_on(runner.queue().cpu)))
      [[unlikely]]
    end_turn();
  return true;
}

// As in perf, an error does not wait for its time.
bool Merger::handle_error(const iptng_state& state) {
  Runner& runner = *running_;
  if (state.error == iptng_error_no_data) {
    running_ = nullptr;
    if (const Loss* const loss = runner.take_loss()) {
      timeless_.push_front(&runner);
      describe(iptng_perf_state, loss->cpu, machine_.thread(loss->pid, loss->tid));
      sample_.queue = runner.number;
      report_error(iptng_error_lost, 0, iptng_stream_strerror(iptng_error_lost));
      return true;
    }
    runner.sync.turn_off(running_on(runner.queue().cpu));
    runner.close_if_done();
    return false;
  }
  if (state.error == iptng_error_no_memory) throw std::bad_alloc();
  if (runner.time != 0 && state.timestamp == 0 && !runner.has_started) return false;

  const Process& process = *thread_->process;
  const bool is_repeated =
      state.error == iptng_error_no_code &&
      missing_files_.is_repeated(find(mappings_, machine_, process, state.from_ip), process);
  if (runner.time != 0 && state.timestamp != 0 && !is_repeated) runner.time = state.est_timestamp;
  deliver(state);
  sample_.repeated = is_repeated;
  return true;
}

const iptng_perf_sample* Merger::next_after_turn() {
  for (;;) {
    if (running_ != nullptr) {
      const iptng_state* const ahead = std::exchange(running_->ahead, nullptr);
      if (ahead != nullptr ? deliver(*ahead) : step()) return &sample_;
    } else if (record_is_used_) {
      read_record();
    } else if (!start_timed_turn() && !start_timeless_turn()) {
      if (record_ == nullptr) break;
      record_is_used_ = true;
      machine_.apply(*record_);
      if (report(*record_)) return &sample_;
    }
  }
  const std::vector<std::string>& damage = recording_.contents.damage.notes();
  if (damage_reported_ == damage.size()) return nullptr;
  describe(iptng_perf_damage, -1, machine_.nobody());
  sample_.message = damage[damage_reported_++].c_str();
  return &sample_;
}

void Merger::schedule(Runner& runner) {
  timed_.emplace_back(runner.time, runner.number);
  std::ranges::push_heap(timed_, std::greater{});
}

bool Merger::start_timed_turn() {
  if (timed_.empty() || (record_ != nullptr && timed_.front().first >= record_time_)) return false;
  std::ranges::pop_heap(timed_, std::greater{});
  Runner& runner = runners_[static_cast<size_t>(timed_.back().second)];
  timed_.pop_back();
  const uint64_t rival = timed_.empty() ? never : std::min(timed_.front().first, never - 1) + 1;
  start_turn(runner, std::min(record_time_, rival), thread_of(runner.queue()));
  return true;
}

bool Merger::start_timeless_turn() {
  if (timeless_.empty()) return false;
  Runner& runner = *timeless_.front();
  timeless_.pop_front();
  const bool is_sampled = record_ != nullptr && record_->as<EventSample>() != nullptr;
  const Ids ids = is_sampled ? ids_of(record_->where) : Ids{};
  start_turn(runner, never,
             is_sampled ? machine_.thread(ids.pid, ids.tid) : thread_of(runner.queue()));
  return true;
}

void Merger::start_turn(Runner& runner, uint64_t limit, const ThreadRef& thread) {
  runner.attach(thread, images_.of(*thread->process, machine_));
  describe(iptng_perf_state, runner.queue().cpu, thread);
  sample_.queue = runner.number;
  running_ = &runner;
  limit_ = limit;
}

void Merger::end_turn() {
  Runner& runner = *std::exchange(running_, nullptr);
  if (record_ == nullptr && runner.sync.awaits_record())
    runner.sync.turn_off(running_on(runner.queue().cpu));
  if (!runner.sync.awaits_record()) schedule(runner);
}

void Merger::read_record() {
  record_ = records_.next();
  record_is_used_ = false;
  if (record_ != nullptr) {
    record_time_ = recording_.settings.to_tsc(record_->due);
    return wake_timeless_queues();
  }
  record_time_ = never;
  for (Runner& runner : runners_) {
    if (runner.sync.awaits_record()) {
      runner.sync.turn_off(running_on(runner.queue().cpu));
      schedule(runner);
    } else if (runner.time == 0) {
      runner.allow_up_to(never);
      timeless_.push_back(&runner);
    }
  }
}

void Merger::wake_timeless_queues() {
  const auto* const exit = record_->as<Exit>();
  if (exit != nullptr && recording_.settings.mode != iptng_perf_sample_mode) {
    const auto [first, last] = by_tid_.equal_range(static_cast<int32_t>(exit->thread.tid));
    for (auto entry = first; entry != last; ++entry) {
      if (entry->second->time == 0) timeless_.push_back(entry->second);
    }
  }
  const auto* const sample = record_->as<EventSample>();
  if (sample == nullptr || !sample->trace) return;
  const auto runner = std::ranges::lower_bound(runners_, sample->trace->idx, {},
                                               [](const Runner& at) { return at.queue().idx; });
  if (runner->time != 0) return;
  runner->allow_up_to(sample->trace->buffer_nr);
  timeless_.push_back(&*runner);
}

Merger::Runner* Merger::runner_of(const Ids& ids) const {
  const auto find = [](const auto& runners, int32_t key) -> Runner* {
    const auto found = runners.find(key);
    return found != runners.end() ? found->second : nullptr;
  };
  return recording_.settings.has(iptng_perf_is_per_cpu) ? find(by_cpu_, ids.cpu)
                                                        : find(by_tid_, ids.tid);
}

// Returns whether the record makes a sample.
bool Merger::report(const Entry& entry) {
  const Ids ids = ids_of(entry.where);
  const auto describe_record = [&](iptng_perf_sample_kind kind) {
    describe(kind, ids.cpu, machine_.thread(ids.pid, ids.tid));
    sample_.time = entry.where.time.value_or(0);
  };
  if (const auto* const sample = entry.as<EventSample>()) {
    describe_record(iptng_perf_event_sample);
    callchain_.clear();
    for (Fields in(sample->callchain); in.has(sizeof(uint64_t));) callchain_.push_back(in.u64());
    sample_.event = sample->event;
    sample_.ip = sample->ip;
    sample_.addr = sample->addr;
    sample_.period = sample->period;
    sample_.callchain = callchain_.data();
    sample_.callchain_size = callchain_.size();
  } else if (const auto* const error = entry.as<RecordedError>()) {
    describe_record(iptng_perf_state);
    report_error(error->code != 0 ? error->code : uint32_t{iptng_error_unknown}, error->ip,
                 error->message);
  } else if (const auto* const lost = entry.as<Lost>()) {
    describe_record(iptng_perf_lost_sideband);
    message_ = "the kernel dropped " + std::to_string(lost->lost) + " records";
    sample_.message = message_.c_str();
  } else if (entry.as<Aux>() != nullptr) {
    const Runner* const runner = runner_of(ids);
    if (runner != nullptr && runner->time == 0) return false;  // It reports the loss in its place.
    describe_record(iptng_perf_state);
    if (runner != nullptr) sample_.queue = runner->number;
    report_error(iptng_error_lost, 0, iptng_stream_strerror(iptng_error_lost));
  } else {
    return false;
  }
  return true;
}

void Merger::report_error(uint32_t code, uint64_t ip, std::string_view message) {
  made_up_.error = code;
  made_up_.from_ip = ip;
  made_up_.timestamp = made_up_.est_timestamp = recording_.settings.to_tsc(sample_.time);
  message_ = message;
  sample_.state = &made_up_;
  sample_.message = message_.c_str();
}

void Merger::describe(iptng_perf_sample_kind kind, int32_t cpu, const ThreadRef& thread) {
  thread_ = thread;
  sample_ = {};
  sample_.kind = kind;
  sample_.queue = -1;
  sample_.cpu = cpu;
  sample_.pid = thread->process->pid;
  sample_.tid = thread->tid;
  sample_.comm = thread->comm.c_str();
}

ThreadRef Merger::thread_of(const Queue& queue) {
  return machine_.thread(-1, recording_.follows_cpu(queue) ? running_on(queue.cpu) : queue.tid);
}

void Merger::on_handover(const Handover& handover) {
  const auto found = by_cpu_.find(handover.cpu);
  if (found == by_cpu_.end()) return;
  Runner& runner = *found->second;
  const bool was_waiting = runner.sync.awaits_record();
  runner.sync.on_record(handover, running_on(handover.cpu));
  if (was_waiting && !runner.sync.awaits_record()) schedule(runner);
}

const Mapping* Merger::find_mapping(uint64_t address) {
  return find(mappings_, machine_, *thread_->process, address);
}

}  // namespace iptng::recording::serial
