#include "recorder/follower.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "messages.h"

namespace iptng::record {
namespace {

// The tool shares its memory with the program, so a wild pointer can reach a message.
[[noreturn]] void reject_message(uint32_t pid) {
  throw std::runtime_error("process " + std::to_string(pid) +
                           " sent a damaged message: it may have overwritten Valgrind's memory");
}

bool is_canonical(uint64_t address) { return (address + (uint64_t{1} << 47)) >> 48 == 0; }

// Rows are long, and the compiler tests a group of words at once if the loop has no exit.
auto find_event(std::span<const uint32_t> words) {
  constexpr size_t group = 32;
  for (; words.size() >= group; words = words.subspan(group)) {
    if (std::accumulate(words.begin(), words.begin() + group, 0U, std::bit_or()) >= IPTNG_EVENT_BIT)
      break;
  }
  return std::ranges::find_if(words, [](uint32_t word) { return word >= IPTNG_EVENT_BIT; });
}

iptng_map_event read_map_event(perf::Fields& in) {
  return {in.u64(), in.u64(), in.u64(), in.u64()};
}

}  // namespace

void Follower::take(uint32_t pid, std::span<const uint32_t> words, size_t size) {
  const auto* const bytes = reinterpret_cast<const uint8_t*>(words.data());
  if (size < sizeof(uint32_t) || bytes[0] != 0)
    return complaints_.add_text(pid, text_of({bytes, size}));
  if (words[0] != IPTNG_MESSAGE_MARK) {
    throw std::runtime_error("the Valgrind tool is that of another version of iptng");
  }
  complaints_.end_text(pid);

  for (words = words.subspan(1); !words.empty();) {
    const auto event = find_event(words);
    if (event == words.end()) reject_message(pid);
    const std::span<const uint32_t> row(words.begin(), event);
    const unsigned kind = (*event - IPTNG_EVENT_BIT) >> IPTNG_EVENT_KIND_SHIFT;
    const size_t body_size = *event % (1U << IPTNG_EVENT_KIND_SHIFT);
    words = words.subspan(row.size() + 1);
    if (body_size > words.size_bytes()) reject_message(pid);
    perf::Fields body(ByteSpan(reinterpret_cast<const uint8_t*>(words.data()), body_size));
    words = words.subspan((body_size + sizeof(uint32_t) - 1) / sizeof(uint32_t));

    if (kind == iptng_event_position) {
      on_position(process_of(pid), row, body.u64());
    } else if (kind == iptng_event_partial_block) {
      on_partial_block(process_of(pid), row, body);
    } else {
      if (!row.empty()) reject_message(pid);
      on_event(pid, kind, body);
    }
  }
}

Follower::Process& Follower::process_of(uint32_t pid) {
  const auto known = processes_.find(pid);
  if (known == processes_.end()) reject_message(pid);
  return known->second;
}

void Follower::on_event(uint32_t pid, unsigned kind, perf::Fields body) {
  if (kind == iptng_event_program) return on_program(pid, body);
  if (kind == iptng_event_forked) return on_forked(pid, body);
  Process& process = process_of(pid);
  switch (kind) {
    case iptng_event_block: return on_block(process, body);
    case iptng_event_thread: process.subject = body.u32(); return;
    case iptng_event_new_thread: {
      const uint32_t tid = body.u32();
      process.threads.insert(tid);
      return machine_.fork(process.thread(), process.thread(tid));
    }
    case iptng_event_thread_name: {
      const perf::Thread named = process.thread(body.u32());
      return machine_.report(process.thread(), perf::Comm{named, text_of(body.rest()), false});
    }
    case iptng_event_thread_exit:
      if (process.threads.erase(process.subject) != 0)
        machine_.exit(process.thread(), process.parent);
      return;
    case iptng_event_signal: return machine_.interrupt();
    case iptng_event_map: return on_map(process, body);
    case iptng_event_unmap: {
      const iptng_map_event range = read_map_event(body);
      if (range.size != 0) process.code.unmap(range.address, range.address + range.size);
      return;
    }
    case iptng_event_forking: process.forks_as = body.u32(); return;
    case iptng_event_exec:
      process.is_leaving = body.u32() == 0;
      process.next_program = text_of(body.rest());
      return;
    case iptng_event_exec_failed: process.is_leaving = false; return process.next_program.clear();
    case iptng_event_reaped: {
      // In another pid namespace, the number may also be that of a process that is no child.
      const auto child = processes_.find(body.u32());
      if (child == processes_.end() || child->second.parent.pid != pid) return;
      return end_process(child->first, body.s32());
    }
    case iptng_event_process_exit: return remove(process);
    default: reject_message(pid);
  }
}

void Follower::on_program(uint32_t pid, perf::Fields body) {
  Process fresh{pid, {pid, generated_}};
  if (const auto old = processes_.find(pid); old != processes_.end()) {
    fresh.parent = old->second.parent;
    old->second.threads.erase(old->second.first_thread);
    remove(old->second);
  }
  fresh.first_thread = fresh.subject = body.u32();
  fresh.threads = {fresh.first_thread};
  fresh.program = text_of(body.rest());
  const Process& process = processes_.emplace(pid, std::move(fresh)).first->second;
  machine_.report(process.thread(), perf::Comm{process.thread(), process.program, true});
}

void Follower::on_forked(uint32_t pid, perf::Fields body) {
  end_process(pid, std::nullopt);  // An earlier process with this id may have been killed.
  const iptng_forked_event event{body.u32(), body.u32()};
  const auto entry = std::ranges::find(processes_, event.parent,
                                       [](const auto& known) { return known.second.forks_as; });
  if (entry == processes_.end()) reject_message(pid);
  Process& parent = entry->second;
  parent.forks_as = 0;
  processes_.emplace(pid, Process{.pid = pid,
                                  .code = parent.code.forked(pid),
                                  .parent = parent.thread(),
                                  .program = parent.program,
                                  .threads = {event.tid},
                                  .first_thread = event.tid,
                                  .subject = event.tid});
  machine_.fork(parent.thread(), {pid, pid});
}

AddressSpace::Announce Follower::announcer(const Process& process) {
  return [this, &process](const Mapping& mapping) { machine_.map(process.thread(), mapping); };
}

void Follower::on_block(Process& process, perf::Fields body) {
  if (machine_.is_stopped()) return;
  const iptng_block_event block{body.u64(), body.u64(), body.u64()};
  const BlockTable& blocks = process.code.blocks();
  const bool is_known_or_next = block.number == 1 || blocks.has(block.number - 1);
  if (!is_known_or_next || body.rest().size() > Block::max_size) reject_message(process.pid);
  process.code.names().read_up_to(block.perf_map_size);
  process.code.describe(static_cast<uint32_t>(block.number), block.address, body.rest(),
                        announcer(process));
}

// Code from a file that a decoder could not open, such as a deleted one, is saved as it runs.
void Follower::on_map(Process& process, perf::Fields body) {
  if (machine_.is_stopped()) return;
  const iptng_map_event event = read_map_event(body);
  const auto file = files_.open(std::string(text_of(body.rest())));
  if (!file || event.size == 0) return;
  const Mapping mapping{event.address, event.size, event.offset,
                        static_cast<uint32_t>(event.protection), file.get()};
  process.code.map(mapping, file);
  machine_.map(process.thread(), mapping);
}

// Runs all but the last block, and returns that one. Returns null if the recording has stopped.
const Block* Follower::run_row(Process& process, std::span<const uint32_t> numbers) {
  if (machine_.is_stopped()) return nullptr;
  const BlockTable& blocks = process.code.blocks();
  const perf::Thread thread = process.thread();
  const Block* open = nullptr;
  while (!numbers.empty()) {
    const uint32_t number = numbers.front();
    if (!blocks.has(number)) reject_message(process.pid);
    if (open != nullptr) machine_.run(thread, *open, blocks[number].begin);
    if (blocks[number].flag == Block::Flag::trigger) {
      stop_at_trigger();
      return nullptr;
    }
    if (blocks[number].flag == Block::Flag::displaced)
      process.code.restore(number, announcer(process));
    const size_t done = machine_.run_plain_blocks(thread, blocks, numbers);
    open = &blocks[numbers[done]];
    numbers = numbers.subspan(done + 1);
  }
  return open;
}

void Follower::stop_at_trigger() {
  is_triggered_ = true;
  for (auto& [pid, process] : processes_) process.code.names().read_rest();
  machine_.stop();
}

void Follower::on_position(Process& process, std::span<const uint32_t> row, uint64_t address) {
  const Block* const last = run_row(process, row);
  if (last == nullptr) return;
  if (last->enters_kernel()) return machine_.run_into_kernel(process.thread(), *last);
  // A branch to an address that cannot exist faults, and so has not run.
  if (!is_canonical(address)) return machine_.run_all_but_last(process.thread(), *last);
  machine_.run(process.thread(), *last, address);
}

void Follower::on_partial_block(Process& process, std::span<const uint32_t> row,
                                perf::Fields body) {
  std::vector<uint32_t> numbers(row.begin(), row.end());
  numbers.push_back(body.u32());
  const Block* const last = run_row(process, numbers);
  if (last == nullptr) return;
  if (body.rest().size() > Block::max_size) reject_message(process.pid);
  const Block part = Block::decode(last->begin, body.rest());
  if (part.end.successor != x86::Successor::following) {
    return machine_.run_all_but_last(process.thread(), part);
  }
  machine_.run(process.thread(), part, part.following());
}

void Follower::end_process(uint32_t pid, std::optional<int> status) {
  const auto known = processes_.find(pid);
  if (known == processes_.end()) return;
  Process& process = known->second;
  if (process.is_leaving) {
    complaints_.add_untraced(process.next_program);
  } else if (status ? WIFEXITED(*status) : complaints_.has_fresh_text(pid)) {
    // Only a signal or Valgrind itself can end a process without a word from the tool.
    complaints_.add_abandoned(process.next_program.empty() ? process.program
                                                           : process.next_program);
  }
  remove(process);
}

void Follower::finish() {
  while (!processes_.empty()) end_process(processes_.begin()->first, std::nullopt);
}

void Follower::remove(Process& process) {
  for (const uint32_t tid : process.threads) machine_.exit(process.thread(tid), process.parent);
  if (generated_.exists() && !machine_.is_stopped()) process.code.names().read_rest();
  processes_.erase(processes_.find(process.pid));
}

}  // namespace iptng::record
