#include "perf/data/machine.hpp"

namespace iptng::perf {
namespace {

using Kind = Binary::Kind;

constexpr uint16_t misc_mmap_data = 0x2000;
constexpr uint16_t misc_fork_exec = 0x2000;
constexpr uint32_t tracepoint_type = 2;
constexpr size_t max_comm_size = 255;  // The kernel allows 15.

// Trace follows a thread's EXIT, but not for long. This many later exits make us forget it.
constexpr size_t exits_remembered = 4096;

uint64_t end_of(uint64_t start, uint64_t size) { return start + std::min(size, ~start); }

std::string default_name(int32_t tid) { return std::string(":").append(std::to_string(tid)); }

bool is_anonymous(std::string_view name) {
  return name.empty() || name == "[heap]" || name.starts_with("//anon") ||
         name.starts_with("/dev/zero") || name.starts_with("/anon_hugepage") ||
         name.starts_with("[stack") || name.starts_with("[anon") || name.starts_with("/SYSV");
}

}  // namespace

Machine::Machine(const Settings& settings, const Features& features, const Queues& queues,
                 Binaries& binaries, Observer& observer)
    : settings_(settings),
      features_(features),
      binaries_(binaries),
      observer_(observer),
      nobody_(std::make_shared<LiveThread>(LiveThread{.comm = ":-1", .process = new_process(-1)})) {
  for (const Queue& queue : queues.all()) tids_of_queues_.insert(queue.tid);
  const ThreadRef idle = thread(0, 0);
  idle->comm = idle->process->comm = "swapper";
  idle->is_named = true;
  for (const int32_t tid : tids_of_queues_) thread(-1, tid);
}

void Machine::apply(const Entry& entry) {
  if (entry.header.from_guest() && entry.as<EventSample>() == nullptr) return;
  std::visit([&](const auto& content) { handle(content, entry); }, entry.content);
  if (entry.where.thread) thread(*entry.where.thread);
}

std::shared_ptr<Process> Machine::new_process(int32_t pid) {
  return std::make_shared<Process>(Process{pid, default_name(pid), no_mappings_});
}

const ThreadRef& Machine::find_or_add(int32_t tid) {
  if (const auto known = threads_.find(tid); known != threads_.end()) return known->second;
  max_threads.check(threads_.size() + 1);
  const LiveThread fresh{.tid = tid, .comm = default_name(tid), .process = nobody_->process};
  return threads_.emplace(tid, std::make_shared<LiveThread>(fresh)).first->second;
}

ThreadRef Machine::thread(int32_t pid, int32_t tid) {
  if (tid == -1) return nobody_;
  const ThreadRef& found = find_or_add(tid);
  if (pid != -1 && found->process->pid == -1) {
    LiveThread& leader = *find_or_add(pid);
    if (leader.process->pid == -1) leader.process = new_process(pid);
    found->process = leader.process;
    ++version_;
  }
  return found;
}

ThreadRef Machine::thread(const Thread& ids) {
  return thread(static_cast<int32_t>(ids.pid), static_cast<int32_t>(ids.tid));
}

ThreadRef Machine::thread_of(const Queue& queue) {
  if (queue.tid != -1 && (settings_.switch_mode == SwitchMode::none || queue.cpu == -1)) {
    return thread(-1, queue.tid);
  }
  const auto current = by_cpu_.find(queue.cpu);
  return current != by_cpu_.end() ? current->second : nobody_;
}

const Mapping* Machine::find(const Process& process, uint64_t address) const {
  const Mapping* const own = process.mappings->find(address);
  return own != nullptr ? own : kernel_.find(address);
}

void Machine::handle(const Comm& comm, const Entry& /*entry*/) {
  const ThreadRef named = thread(comm.thread);
  if (named == nobody_) return;
  named->comm = comm.comm.substr(0, max_comm_size);
  named->is_named = true;
  if (named->tid == named->process->pid) named->process->comm = named->comm;
  ++version_;
}

void Machine::handle(const Fork& fork, const Entry& entry) {
  const ThreadRef parent = thread(fork.parent);
  const auto tid = static_cast<int32_t>(fork.thread.tid);
  if (parent->tid == tid) return;
  threads_.erase(tid);
  const ThreadRef child = thread(fork.thread);
  if (child == nobody_) return;
  if (parent->is_named) {
    child->comm = parent->comm;
    child->is_named = true;
  }
  if (child->process->pid == tid) {
    child->process->comm = child->comm;
    // The recorder makes up forks for the processes that it finds, and lists their mappings itself.
    const bool is_made_up = (entry.header.misc & misc_fork_exec) != 0;
    if (!is_made_up) child->process->mappings = parent->process->mappings;
  }
  for (auto& [cpu, current] : by_cpu_) {
    if (current->tid == tid) current = child;
  }
  ++version_;
}

void Machine::handle(const Exit& exit, const Entry& /*entry*/) {
  const ThreadRef ending = thread(exit.thread);
  ending->has_exited = true;
  if (!tids_of_queues_.contains(ending->tid)) exited_.push_back(ending->tid);
  if (exited_.size() <= exits_remembered) return;

  const auto oldest = threads_.find(exited_.front());
  exited_.pop_front();
  if (oldest == threads_.end()) return;
  const LiveThread& gone = *oldest->second;
  const bool leads_others = gone.tid == gone.process->pid && gone.process.use_count() > 1;
  if (gone.has_exited && !leads_others) threads_.erase(oldest);
}

void Machine::handle(const ItraceStart& start, const Entry& entry) {
  const ThreadRef starting = thread(start.thread);
  if (settings_.has(iptng_perf_is_per_cpu)) hand_over({ids_of(entry.where).cpu, starting});
}

void Machine::handle(const Switch& change, const Entry& entry) {
  if (settings_.switch_mode < SwitchMode::task) return;
  if (!change.out) {
    if (entry.where.thread) propose(entry, thread(*entry.where.thread), true);
  } else if (settings_.switch_mode == SwitchMode::cpu_wide && change.other) {
    propose(entry, thread(*change.other), false);
  }
}

void Machine::handle(const EventSample& sample, const Entry& entry) {
  const auto& format = features_.sched_switch;
  const Attributes& event = sample.event->attributes;
  if (settings_.switch_mode != SwitchMode::tracepoint || !format) return;
  if (event.type != tracepoint_type || event.config != format->id) return;
  Fields in(sample.raw);
  in.bytes(format->next_pid_offset);
  const int32_t tid = in.s32();
  if (in.ok()) propose(entry, thread(-1, tid), false);
}

void Machine::propose(const Entry& entry, ThreadRef thread, bool is_done) {
  const Handover handover{ids_of(entry.where).cpu, std::move(thread), is_done};
  if (observer_.on_handover(handover)) hand_over(handover);
}

void Machine::hand_over(const Handover& handover) {
  if (handover.cpu < 0) return;
  max_cpus.check(static_cast<uint64_t>(handover.cpu) + 1);
  by_cpu_[handover.cpu] = handover.thread;
}

void Machine::handle(const Mmap& mmap, const Entry& entry) {
  Mapping mapping{mmap.addr, end_of(mmap.addr, mmap.len), mmap.pgoff, nullptr};
  if (mmap.kernel) return map_kernel(mmap, mapping);

  Process& process = *thread(mmap.thread)->process;
  mapping.end = std::min(mapping.end, kernel_start);
  if (process.pid == -1 || mapping.start >= mapping.end) return;
  if ((entry.header.misc & misc_mmap_data) == 0) mapping.binary = &user_binary(mmap, process);

  observer_.on_map(&process, mapping, process.mappings->is_displaced_by(mapping));
  if (process.mappings.use_count() > 1) {
    process.mappings = std::make_shared<Mappings>(*process.mappings);
  }
  process.mappings->place(mapping);
  ++version_;
}

const Binary& Machine::user_binary(const Mmap& mmap, const Process& process) {
  if (is_anonymous(mmap.filename)) return binaries_.intern(Kind::anonymous, mmap.filename);
  if (mmap.filename == "[vdso]") return binaries_.intern(Kind::vdso, vdso_name(process));
  return binaries_.intern(Kind::file, mmap.filename, hex_of(mmap.build_id));
}

// Each kind of process has its own vDSO. The program is mapped before it.
const char* Machine::vdso_name(const Process& process) {
  for (const auto& [end, mapping] : process.mappings->all()) {
    if (binary_of(mapping).kind != Kind::file) continue;
    switch (binaries_.look_up(mapping).facts.abi) {
      case ElfFacts::Abi::x64: return "[vdso]";
      case ElfFacts::Abi::ia32: return "[vdso32]";
      case ElfFacts::Abi::x32: return "[vdsox32]";
      case ElfFacts::Abi::none: break;
    }
  }
  return "[vdso]";
}

void Machine::map_kernel(const Mmap& mmap, Mapping mapping) {
  const std::string_view name = mmap.filename;
  if (mapping.end > kernel_start) mapping.start = std::max(mapping.start, kernel_start);
  if (name.starts_with(kernel_name)) {
    binaries_.describe_kernel(name.substr(kernel_name.size()), mmap.pgoff, hex_of(mmap.build_id));
    mapping.binary = &binaries_.kernel();
    mapping.offset = mapping.start;
  } else if (name.starts_with('/') || name.starts_with('[')) {
    mapping.binary = &binaries_.intern(Kind::module, name, hex_of(mmap.build_id));
  } else {
    mapping.binary = &binaries_.kernel();  // A second view of some of it, like an entry trampoline.
  }
  place_in_kernel(mapping);
}

void Machine::handle(const KernelSymbol& symbol, const Entry& /*entry*/) {
  Mapping mapping{symbol.address, end_of(symbol.address, symbol.size), 0, nullptr};
  const Mapping* const around = kernel_.find(symbol.address);
  if (around != nullptr && binary_of(*around).kind == Kind::kernel) return;
  if (!symbol.removed) {
    mapping.binary = &binaries_.intern(symbol.is_bpf ? Kind::bpf : Kind::kernel_stubs, symbol.name);
  }
  place_in_kernel(mapping);
}

void Machine::place_in_kernel(const Mapping& mapping) {
  if (mapping.start >= mapping.end) return;
  observer_.on_map(nullptr, mapping, kernel_.is_displaced_by(mapping));
  kernel_.place(mapping);
  poked_bytes_.erase(poked_bytes_.lower_bound(mapping.start),
                     poked_bytes_.lower_bound(mapping.end));
  ++version_;
}

void Machine::handle(const TextPoke& poke, const Entry& /*entry*/) {
  if (poke.new_bytes.empty() || poke.new_bytes.size() > ~poke.address) return;
  max_poked_bytes.check(poked_bytes_.size() + poke.new_bytes.size());
  observer_.on_poke(poke);
  for (uint64_t address = poke.address; const uint8_t byte : poke.new_bytes) {
    poked_bytes_[address++] = byte;
  }
}

}  // namespace iptng::perf
