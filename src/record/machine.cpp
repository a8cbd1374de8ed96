#include "record/machine.hpp"

#include <linux/perf_event.h>

#include <algorithm>

namespace iptng::record {

using virtual_clock::kernel_ticks;

void Machine::run(perf::Thread thread, const Block& block, std::optional<uint64_t> next) {
  Queue& queue = enter(thread, block.begin);
  advance(block.count, next.value_or(0));
  if (next) {
    queue.encoder.leave(block, *next);
  } else {
    queue.encoder.disable();
    running_ = nullptr;
  }
  drain(queue, false);
}

void Machine::run_part(perf::Thread thread, const Block& block, uint32_t count, uint64_t next) {
  enter(thread, block.begin);
  advance(count, next);
}

void Machine::run_unknown() {
  interrupt();
  ++totals_.unknown_blocks;
}

void Machine::interrupt() {
  if (running_ != nullptr) running_->encoder.interrupt(ip_);
  running_ = nullptr;
}

void Machine::name(perf::Thread thread, std::string_view name) {
  report(thread, perf::Comm{thread, name, true});
}

void Machine::map(perf::Thread thread, const Mapping& mapping) {
  const auto& [binary, segment] = mapping;
  report(thread, perf::Mmap{thread, segment.address, segment.size, segment.offset, binary->details,
                            binary->path});
  if (!binary->build_id.empty()) file_.add_build_id(binary->path, binary->build_id);
}

void Machine::fork(perf::Thread parent, perf::Thread child) {
  report(parent, perf::Fork{{child, parent, now_}});
}

void Machine::exit(perf::Thread thread, perf::Thread parent) {
  report(thread, perf::Exit{{thread, parent, now_}});
  Queue& queue = queue_of(thread);
  queue.occupied = false;
  if (settings_.per_cpu) return;
  drain(queue, true);
  queues_.erase(thread.tid);
}

void Machine::finish() {
  interrupt();
  for (auto& [key, queue] : queues_) drain(queue, true);
  if (totals_.lost_records != 0) {
    const auto cpu = settings_.per_cpu ? std::optional(0U) : std::nullopt;
    losses_ += kernel_record(perf::Lost{event_id, totals_.lost_records}, {{}, now_, cpu});
  }
  file_.write(losses_);
}

Totals Machine::totals() const {
  Totals totals = totals_;
  totals.size = file_.size();
  return totals;
}

Machine::Queue& Machine::enter(perf::Thread thread, uint64_t ip) {
  if (running_ != nullptr && running_->thread == thread && ip_ == ip) return *running_;
  interrupt();
  running_ = &queue_of(thread);
  now_ += 2 * kernel_ticks;
  running_->encoder.enable(ip);
  return *running_;
}

void Machine::advance(uint32_t instructions, uint64_t next) {
  now_ += instructions;
  totals_.instructions += instructions;
  ip_ = next;
}

Machine::Queue& Machine::queue_of(perf::Thread thread) {
  if (settings_.per_cpu) return cpu_of(thread);
  const auto known = queues_.find(thread.tid);
  return known != queues_.end() ? known->second : add_queue(thread.tid, thread);
}

// A thread keeps its CPU until another needs one, and none has been unused for longer.
Machine::Queue& Machine::cpu_of(perf::Thread thread) {
  const auto rank = [&](const auto& entry) {
    const Queue& cpu = entry.second;
    return std::tuple(!cpu.occupied || cpu.thread != thread, cpu.occupied, cpu.last_used);
  };
  const auto best = std::ranges::min_element(queues_, {}, rank);
  const bool stays =
      best != queues_.end() && best->second.occupied && best->second.thread == thread;
  Queue& cpu =
      !stays && queues_.size() < settings_.cpus ? add_queue(queue_count_, thread) : best->second;
  if (!stays) {
    if (cpu.occupied) report(cpu, perf::Switch{true, {}});
    cpu.thread = thread;
    cpu.occupied = true;
    report(cpu, perf::Switch{false, {}});
  }
  cpu.last_used = now_;
  return cpu;
}

Machine::Queue& Machine::add_queue(uint32_t key, perf::Thread thread) {
  Queue& queue =
      queues_.emplace(key, Queue{{settings_, now_}, queue_count_++, thread}).first->second;
  report(queue, perf::ItraceStart{thread});
  return queue;
}

// Moves trace to the file's buffer in chunks. A snapshot moves only its end.
void Machine::drain(Queue& queue, bool at_end) {
  std::vector<uint8_t>& bytes = queue.encoder.bytes();
  const uint64_t chunk = std::min<uint64_t>(64 << 10, settings_.max_size / 16);
  const uint64_t snapshot = settings_.snapshot;
  if (bytes.size() < (at_end ? 1 : chunk + snapshot + snapshot / 4)) return;
  if (snapshot != 0 && bytes.size() > snapshot) {
    queue.offset += bytes.size() - snapshot;
    bytes.erase(bytes.begin(), bytes.end() - static_cast<ptrdiff_t>(snapshot));
  }
  if (snapshot != 0 && !at_end) return;

  const std::string_view trace(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const Origin origin = origin_of(queue);
  if (file_.add_trace(auxtrace_record(queue.index, origin, queue.offset, trace))) {
    const uint64_t flags = snapshot != 0 ? PERF_AUX_FLAG_OVERWRITE : 0;
    if (!file_.add(kernel_record(perf::Aux{queue.offset, trace.size(), flags}, origin))) {
      ++totals_.lost_records;
    }
    queue.offset += trace.size();
  } else {
    if (!queue.truncated) {
      losses_ += kernel_record(perf::Aux{queue.offset, 0, PERF_AUX_FLAG_TRUNCATED}, origin);
    }
    queue.truncated = true;
    totals_.lost_trace += trace.size();
  }
  bytes.clear();
}

void Machine::report(perf::Thread thread, const perf::Body& body) {
  interrupt();
  report(queue_of(thread), body);
}

void Machine::report(const Queue& queue, const perf::Body& body) {
  now_ += kernel_ticks;
  if (!file_.add(kernel_record(body, origin_of(queue)))) ++totals_.lost_records;
}

Origin Machine::origin_of(const Queue& queue) const {
  return {queue.thread, now_, settings_.per_cpu ? std::optional(queue.index) : std::nullopt};
}

}  // namespace iptng::record
