#include "recording/machine.hpp"

namespace iptng::recording {
namespace {

using Kind = Binary::Kind;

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

Machine::Machine(const Settings& settings, const Contents& contents, Binaries& binaries,
                 Mappings& mappings, Observer& observer)
    : settings_(settings),
      features_(contents.features),
      binaries_(binaries),
      mappings_(mappings),
      observer_(observer),
      nobody_(std::make_shared<LiveThread>(LiveThread{.comm = ":-1", .process = new_process(-1)})) {
  for (const Queue& queue : contents.queues.all()) tids_of_queues_.insert(queue.tid);
}

void Machine::start() {
  const ThreadRef idle = thread(0, 0);
  idle->comm = idle->process->comm = "swapper";
  idle->is_named = true;
  observer_.on_thread(*idle);
  for (const int32_t tid : tids_of_queues_) thread(-1, tid);
}

void Machine::apply(const Entry& entry) {
  if (entry.header.from_guest() && entry.as<EventSample>() == nullptr) return;
  std::visit([&](const auto& content) { handle(content, entry); }, entry.content);
  if (entry.where.thread) thread(*entry.where.thread);
}

std::shared_ptr<Process> Machine::new_process(int32_t pid) {
  return std::make_shared<Process>(Process{pid, process_count_++, default_name(pid)});
}

const ThreadRef& Machine::find_or_add(int32_t tid) {
  if (const auto known = threads_.find(tid); known != threads_.end()) return known->second;
  max_threads.check(threads_.size() + 1);
  const LiveThread fresh{.tid = tid,
                         .number = ++thread_count_,
                         .comm = default_name(tid),
                         .process = nobody_->process};
  observer_.on_thread(fresh);
  return threads_.emplace(tid, std::make_shared<LiveThread>(fresh)).first->second;
}

ThreadRef Machine::thread(int32_t pid, int32_t tid) {
  if (tid == -1) return nobody_;
  const ThreadRef& found = find_or_add(tid);
  if (pid != -1 && found->process->pid == -1) {
    LiveThread& leader = *find_or_add(pid);
    if (leader.process->pid == -1) {
      leader.process = new_process(pid);
      if (pid != tid) observer_.on_thread(leader);
    }
    found->process = leader.process;
    observer_.on_thread(*found);
  }
  return found;
}

ThreadRef Machine::thread(const Thread& ids) {
  return thread(static_cast<int32_t>(ids.pid), static_cast<int32_t>(ids.tid));
}

int32_t Machine::pid_of(int32_t tid) const {
  const auto known = threads_.find(tid);
  return known != threads_.end() ? known->second->process->pid : -1;
}

void Machine::handle(const Comm& comm, const Entry& /*entry*/) {
  const ThreadRef named = thread(comm.thread);
  if (named == nobody_) return;
  named->comm = comm.comm.substr(0, max_comm_size);
  named->is_named = true;
  if (named->tid == named->process->pid) named->process->comm = named->comm;
  observer_.on_thread(*named);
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
    const bool is_made_up = (entry.header.misc & perf::misc_bit::fork_exec) != 0;
    if (!is_made_up) {
      child->process->mappings = parent->process->mappings;
      observer_.on_process(*child->process);
    }
  }
  observer_.on_thread(*child);
}

void Machine::handle(const Exit& exit, const Entry& entry) {
  const ThreadRef ending = thread(exit.thread);
  if (!std::exchange(ending->has_exited, true)) observer_.on_exit(*ending, entry);
  if (!has_queue(ending->tid)) exited_.push_back(ending->tid);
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
  if (settings_.has(iptng_perf_is_per_cpu)) hand_over(entry, starting, Handover::Kind::start);
}

void Machine::handle(const Switch& change, const Entry& entry) {
  if (settings_.switch_mode < SwitchMode::task) return;
  if (!change.out) {
    if (entry.where.thread) hand_over(entry, thread(*entry.where.thread), Handover::Kind::done);
  } else if (settings_.switch_mode == SwitchMode::cpu_wide && change.other) {
    hand_over(entry, thread(*change.other), Handover::Kind::announced);
  }
}

void Machine::handle(const EventSample& sample, const Entry& entry) {
  const auto& format = features_.sched_switch;
  if (settings_.switch_mode != SwitchMode::tracepoint || !format) return;
  if (const auto tid = next_thread_in(sample, *format))
    hand_over(entry, thread(-1, *tid), Handover::Kind::announced);
}

void Machine::hand_over(const Entry& entry, const ThreadRef& thread, Handover::Kind kind) {
  const int32_t cpu = ids_of(entry.where).cpu;
  if (cpu < 0) return;
  max_cpus.check(static_cast<uint64_t>(cpu) + 1);
  observer_.on_handover({cpu, thread->tid, kind});
}

void Machine::handle(const Mmap& mmap, const Entry& entry) {
  Mapping mapping{mmap.addr, end_of(mmap.addr, mmap.len), mmap.pgoff, nullptr};
  if (mmap.kernel) return map_kernel(mmap, mapping);

  Process& process = *thread(mmap.thread)->process;
  mapping.end = std::min(mapping.end, kernel_start);
  if (process.pid == -1 || mapping.start >= mapping.end) return;
  if ((entry.header.misc & perf::misc_bit::mmap_data) == 0)
    mapping.binary = &user_binary(mmap, process);

  binaries_.note_mapping(mapping);
  observer_.on_map(&process, mapping);
  process.mappings = mappings_.place(process.mappings, mapping);
  observer_.on_process(process);
}

const Binary& Machine::user_binary(const Mmap& mmap, const Process& process) {
  if (is_anonymous(mmap.filename)) return binaries_.intern(Kind::anonymous, mmap.filename);
  if (mmap.filename == "[vdso]") return binaries_.intern(Kind::vdso, vdso_name(process));
  Binary& file = binaries_.intern(Kind::file, mmap.filename, hex_of(mmap.build_id));
  if (file.mappings == 0 && mmap.details && mmap.build_id.empty()) file.inode = mmap.details->ino;
  return file;
}

// Each kind of process has its own vDSO. The program is mapped before it.
const char* Machine::vdso_name(const Process& process) {
  for (const Mapping* mapping = mappings_.next(process.mappings); mapping != nullptr;
       mapping = mappings_.next(process.mappings, mapping->end)) {
    if (binary_of(*mapping).kind != Kind::file) continue;
    switch (binaries_.look_up(*mapping).facts.abi) {
      case ElfFacts::Abi::x64: return "[vdso]";
      case ElfFacts::Abi::ia32: return "[vdso32]";
      case ElfFacts::Abi::x32: return "[vdsox32]";
      case ElfFacts::Abi::none: observer_.on_attempt(binary_of(*mapping));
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

void Machine::handle(const KernelSymbol& symbol, const Entry& entry) {
  Mapping mapping{symbol.address, end_of(symbol.address, symbol.size), 0, nullptr};
  const Mapping* const around = mappings_.find(kernel_, symbol.address);
  if (around != nullptr && binary_of(*around).kind == Kind::kernel) return;
  if (!symbol.removed) {
    Binary& function = binaries_.intern(symbol.is_bpf ? Kind::bpf : Kind::kernel_stubs, symbol.name,
                                        {}, symbol.address);
    // The recorder makes up records without a time for what is there when it starts.
    if (function.mappings == 0) function.is_late = entry.where.time.value_or(0) != 0;
    mapping.binary = &function;
  }
  place_in_kernel(mapping);
}

void Machine::handle(const BpfEvent& event, const Entry& /*entry*/) {
  if (!event.is_loaded) return;
  binaries_.note_bpf_program(event.id,
                             [&](uint64_t address) { return mappings_.find(kernel_, address); });
}

void Machine::place_in_kernel(const Mapping& mapping) {
  if (mapping.start >= mapping.end) return;
  binaries_.note_mapping(mapping);
  observer_.on_map(nullptr, mapping);
  kernel_ = mappings_.place(kernel_, mapping);
  patches_ = mappings_.place(patches_, {mapping.start, mapping.end, 0, nullptr});
}

void Machine::handle(const TextPoke& poke, const Entry& /*entry*/) {
  static constexpr iptng_perf_binary no_file{};
  const size_t size = poke.new_bytes.size();
  if (size == 0 || size > ~poke.address) return;
  max_poked_bytes.check(patch_bytes_.size() + size);
  const Mapping patch{poke.address, poke.address + size, patch_bytes_.size(), &no_file};
  patch_bytes_.insert(patch_bytes_.end(), poke.new_bytes.begin(), poke.new_bytes.end());
  patches_ = mappings_.place(patches_, patch);
}

}  // namespace iptng::recording
