#include "record/follower.hpp"

#include <algorithm>
#include <utility>

namespace iptng::record {
namespace {

// A child whose parent is killed in mid-fork is never announced. Its log must not pile up.
constexpr size_t most_unread = 16 << 20;

bool can_lead_to(const Block& block, uint64_t next) {
  const uint64_t following = block.end.following(block.last);
  switch (block.end.successor) {
    case x86::Successor::following: return next == following;
    case x86::Successor::direct: return next == block.end.target(block.last);
    case x86::Successor::conditional:
      return next == following || next == block.end.target(block.last);
    default: return true;
  }
}

bool enters_kernel(const Block& block) {
  return block.end.group == x86::Group::system_call ||
         block.end.group == x86::Group::software_interrupt;
}

}  // namespace

Follower::Thread* Follower::Process::running() {
  const auto thread = threads.find(slot);
  return thread != threads.end() ? &thread->second : nullptr;
}

Follower::Follower(Machine& machine, uint32_t pid) : machine_(machine) {
  processes_[pid].pid = pid;
}

void Follower::catch_up() {
  for (auto& [pid, text] : unread_) {
    const auto process = processes_.find(pid);
    std::string_view rest = text;
    while (process != processes_.end()) {
      const std::string_view line = log::first_line(rest);
      if (line.empty()) break;
      if (const auto event = log::parse(line)) {
        std::visit([&, this](const auto& kind) { this->on(process->second, kind); }, *event);
      }
      rest.remove_prefix(line.size());
    }
    text.erase(0, text.size() - (rest.size() > most_unread ? 0 : rest.size()));
  }
  std::erase_if(unread_, [](const auto& entry) { return entry.second.empty(); });
}

void Follower::finish() {
  for (size_t before = SIZE_MAX; unread_.size() < before;) {
    before = unread_.size();
    catch_up();
  }
  for (auto& [pid, process] : processes_) end_threads(process);
}

void Follower::on(Process& process, const log::Block& block) {
  process.signal.reset();
  Thread* const thread = process.running();
  if (thread == nullptr) return;
  close_block(process, *thread, block.address, false);
  const Block& code = process.code.block_at(block.address);
  if (code.count == 0) return machine_.run_unknown();
  thread->open = code;
}

void Follower::close_block(Process& process, Thread& thread, uint64_t next, bool faulted) {
  if (!thread.open) return;
  const Block block = *thread.open;
  thread.open.reset();

  // The engine comes back to a string instruction for each repeat. Only the last one counts.
  if (block.repeats && next == block.last) {
    return machine_.run_part(thread.id, block, block.count - 1, next);
  }
  const bool explained = !enters_kernel(block) && can_lead_to(block, next);
  if (faulted || !explained) {
    if (const auto count = process.code.index_in(block, next)) {
      return machine_.run_part(thread.id, block, *count, next);
    }
  }
  if (enters_kernel(block)) return machine_.run(thread.id, block, std::nullopt);
  if (explained) return machine_.run(thread.id, block, next);
  // The engine itself has sent the thread elsewhere, which looks like an interrupt.
  machine_.run_part(thread.id, block, block.count - 1, block.last);
}

void Follower::on(Process& process, const log::Exec& exec) {
  const perf::Thread main{process.pid, process.pid};
  end_threads(process, main.tid);
  process.slot = 1;
  process.threads[process.slot] = {main};
  machine_.name(main, exec.name);
}

void Follower::on(Process& process, const log::Loading& loading) { process.loading = loading.path; }

void Follower::on(Process& process, const log::Loaded& loaded) {
  const Thread* const thread = process.running();
  const auto binary = Binary::load(std::exchange(process.loading, {}));
  if (thread == nullptr || !binary) return;
  for (Binary::Segment segment : binary->segments) {
    segment.address += loaded.bias;
    process.code.map({binary, segment});
    machine_.map(thread->id, {binary, segment});
  }
}

void Follower::on(Process& process, const log::Unloaded& unloaded) {
  process.code.unmap(unloaded.address, 1);
}

// The log does not say which slot a new thread got. It is the lowest free one, unless a thread was
// just ending.
void Follower::on(Process& process, const log::Scheduled& scheduled) {
  process.slot = scheduled.slot;
  if (process.running() != nullptr || process.unborn.empty()) return;
  auto born = std::ranges::find(process.unborn, scheduled.slot, &Unborn::likely_slot);
  if (born == process.unborn.end()) born = process.unborn.begin();
  process.threads[scheduled.slot] = {{process.pid, born->tid}};
  process.unborn.erase(born);
}

void Follower::on(Process& process, const log::SystemCall& call) {
  using enum log::SystemCall::Effect;
  Thread* const thread = process.running();
  if (thread == nullptr) return;
  if (thread->open && enters_kernel(*thread->open)) {
    machine_.run(thread->id, *thread->open, std::nullopt);
  }
  thread->open.reset();

  switch (call.effect) {
    case none: break;
    case new_thread: {
      uint32_t slot = 1;
      while (process.threads.contains(slot) ||
             std::ranges::count(process.unborn, slot, &Unborn::likely_slot) != 0) {
        ++slot;
      }
      process.unborn.push_back({call.child, slot});
      machine_.fork(thread->id, {process.pid, call.child});
      break;
    }
    case new_process: {
      Process& child = processes_[call.child];
      end_threads(child);  // An earlier process with this id may have been killed.
      child.pid = call.child;
      child.parent = thread->id;
      child.code = process.code;
      child.slot = process.slot;
      child.threads[child.slot] = {{child.pid, child.pid}};
      machine_.fork(thread->id, {child.pid, child.pid});
      break;
    }
    case thread_ends:
      machine_.exit(thread->id, process.parent);
      process.threads.erase(process.slot);
      break;
    case process_ends: end_threads(process); break;
  }
}

void Follower::on(Process& process, const log::Signal& signal) { process.signal = signal; }

void Follower::on(Process& process, const log::Frame& frame) {
  if (!process.signal) return;
  const log::Signal signal = *process.signal;
  process.signal.reset();
  if (Thread* const thread = process.running()) {
    close_block(process, *thread, frame.address, signal.fault);
    machine_.interrupt();
  }
  if (signal.fatal) end_threads(process);
}

void Follower::end_threads(Process& process, uint32_t spared_tid) {
  for (const auto& [slot, thread] : process.threads) {
    if (thread.id.tid != spared_tid) machine_.exit(thread.id, process.parent);
  }
  for (const Unborn& thread : process.unborn) {
    machine_.exit({process.pid, thread.tid}, process.parent);
  }
  process.threads.clear();
  process.unborn.clear();
  process.code = {};
}

}  // namespace iptng::record
