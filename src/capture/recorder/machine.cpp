#include "recorder/machine.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace iptng::record {

using perf::auxtrace_record;
using perf::kernel_record;
using virtual_clock::kernel_ticks;

Machine::Machine(const Settings& settings, PerfFile& file, GeneratedCode& generated,
                 BuildIdCache& cache)
    : settings_(settings),
      file_(file),
      generated_(generated),
      cache_(cache),
      drain_size_(std::min<uint64_t>(64 << 10, settings.max_size / 16) + settings.snapshot +
                  settings.snapshot / 4) {}

void Machine::run(perf::Thread thread, const Block& block, uint64_t next) {
  if (!block.can_lead_to(next)) return run_all_but_last(thread, block);
  Queue& queue = enter(thread, block.begin);
  advance(block.count, next);
  queue.encoder.leave(block, next);
  drain(queue, false);
}

size_t Machine::run_plain_blocks(perf::Thread thread, const BlockTable& blocks,
                                 std::span<const uint32_t> numbers) {
  Queue& queue = enter(thread, blocks[numbers.front()].begin);
  const uint64_t start = now_;
  const size_t count = queue.encoder.run(blocks, numbers);
  totals_.instructions += now_ - start;
  ip_ = blocks[numbers[count]].begin;
  return count;
}

void Machine::run_into_kernel(perf::Thread thread, const Block& block) {
  Queue& queue = enter(thread, block.begin);
  advance(block.count, 0);
  queue.encoder.disable();
  running_ = nullptr;
  drain(queue, false);
}

void Machine::run_all_but_last(perf::Thread thread, const Block& block) {
  enter(thread, block.begin);
  advance(std::max<uint32_t>(block.count, 1) - 1, block.last());
}

void Machine::interrupt() {
  if (running_ != nullptr) running_->encoder.interrupt(ip_);
  running_ = nullptr;
}

void Machine::map(perf::Thread thread, const Mapping& mapping) {
  const CodeFile& file = *mapping.file;
  perf::Mmap record{thread, mapping.address, mapping.size, mapping.offset, file.details, file.path};
  record.details->prot = mapping.protection;
  record.details->flags = MAP_PRIVATE;
  // A program may be built and run several times under one name.
  if (!file.build_id.empty() && !file_.add_build_id(file.path, file.build_id)) {
    record.build_id = bytes_of(file.build_id);
  }
  report(thread, record);
  // The generated code is still growing, and the cache may have to copy it.
  if (&file != &generated_.file() && cached_.emplace(file.path, file.build_id).second)
    cache_.add(file);
}

void Machine::fork(perf::Thread parent, perf::Thread child) {
  report(parent, perf::Fork{{child, parent, now_}});
}

void Machine::exit(perf::Thread thread, perf::Thread parent) {
  if (is_stopped_) return;
  report(thread, perf::Exit{{thread, parent, now_}});
  Queue& queue = queue_of(thread);
  queue.occupied = false;
  if (settings_.per_cpu) return;
  drain(queue, true);
  queues_.erase(thread.tid);
}

void Machine::flush() {
  if (is_stopped_) return;
  if (settings_.snapshot == 0) {
    for (auto& [key, queue] : queues_) drain(queue, true);
  }
  file_.flush();
}

void Machine::stop() {
  if (is_stopped_) return;
  is_stopped_ = true;
  interrupt();
  for (auto& [key, queue] : queues_) drain(queue, true);
  if (totals_.lost_records != 0) {
    const auto cpu = settings_.per_cpu ? std::optional(0U) : std::nullopt;
    losses_ +=
        kernel_record(perf::Lost{perf::written_event_id, totals_.lost_records}, {{}, now_, cpu});
  }
  generated_.finish();
  if (generated_.exists()) cache_.add(generated_.file());
  file_.finish(losses_);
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

// A thread keeps its CPU. One that has none takes a new or a free CPU, or else the one that has
// been unused for longest.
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

// Moves trace to the file in chunks, or with `all` however little there is. A snapshot moves only
// its end.
void Machine::drain(Queue& queue, bool all) {
  const uint64_t size = queue.encoder.bytes().size();
  const uint64_t snapshot = settings_.snapshot;
  if (size < (all ? 1 : drain_size_)) return;
  if (snapshot != 0 && size > snapshot) {
    queue.offset += size - snapshot;
    queue.encoder.drop(size - snapshot);
  }
  if (snapshot != 0 && !all) return;

  const std::string_view trace = text_of(queue.encoder.bytes());
  const perf::Origin origin = origin_of(queue);
  if (file_.add_trace(auxtrace_record(queue.index, origin, queue.offset, trace))) {
    const uint64_t flags = snapshot != 0 ? perf::aux_flag::overwrite : 0;
    if (!file_.add(kernel_record(perf::Aux{queue.offset, trace.size(), flags}, origin))) {
      ++totals_.lost_records;
    }
    queue.offset += trace.size();
  } else {
    if (!queue.truncated) {
      losses_ += kernel_record(perf::Aux{queue.offset, 0, perf::aux_flag::truncated}, origin);
    }
    queue.truncated = true;
    totals_.lost_trace += trace.size();
  }
  queue.encoder.drop(trace.size());
}

void Machine::report(perf::Thread thread, const perf::Body& body) {
  if (is_stopped_) return;
  interrupt();
  report(queue_of(thread), body);
}

void Machine::report(const Queue& queue, const perf::Body& body) {
  now_ += kernel_ticks;
  if (!file_.add(kernel_record(body, origin_of(queue)))) ++totals_.lost_records;
}

perf::Origin Machine::origin_of(const Queue& queue) const {
  return {queue.thread, now_, settings_.per_cpu ? std::optional(queue.index) : std::nullopt};
}

}  // namespace iptng::record
