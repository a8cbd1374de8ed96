#include "recording/timeline.hpp"

namespace iptng::recording {

class Timeline::Builder : Machine::Observer {
 public:
  Builder(Timeline& timeline, Contents& contents, const Settings& settings, Binaries& binaries)
      : timeline_(timeline),
        contents_(contents),
        settings_(settings),
        machine_(settings, contents, binaries, timeline.mappings_, *this) {}

  void run() {
    try {
      machine_.start();
      for (Sideband::Cursor records(contents_.sideband); const Entry* entry = records.next();) {
        now_ = {std::max(now_.tsc, settings_.to_tsc(entry->due)), now_.record + 1};
        max_changes.check(timeline_.threads_.size() + timeline_.processes_.size());
        machine_.apply(*entry);
        note(*entry);
      }
    } catch (const Damaged& excess) {
      const uint64_t count = std::max<uint64_t>(now_.record, 1) - 1;
      contents_.sideband.cut(count);
      contents_.damage.note(excess.what() + (" at record " + std::to_string(count)) +
                            " in order of time; later threads and mappings are ignored");
    }
    for (Queue& queue : contents_.queues.all()) queue.pid = machine_.pid_of(queue.tid);
    timeline_.patch_bytes_ = machine_.patch_bytes();
    std::ranges::sort(timeline_.ends_, {}, &ThreadEnd::number);
    timeline_.threads_.finish();
    timeline_.processes_.finish();
    store_switches();
  }

 private:
  void on_thread(const LiveThread& thread) override {
    const std::string& comm = *timeline_.names_.insert(thread.comm).first;
    const Process& process = *thread.process;
    timeline_.threads_.add(thread.tid, now_,
                           {thread.tid, process.pid, &comm, process.number, thread.number});
  }

  void on_process(const Process& process) override {
    timeline_.processes_.add(process.number, now_, process.mappings);
  }

  void on_exit(const LiveThread& thread, const Entry& entry) override {
    timeline_.ends_.push_back(
        {thread.number, ids_of(entry.where).cpu, entry.where.time.value_or(0)});
  }

  void on_handover(const Handover& handover) override {
    switches_.add(static_cast<uint64_t>(handover.cpu), bytes_of(CpuSwitch{now_, handover}));
  }

  void on_attempt(const Binary& binary) override {
    timeline_.early_attempts_.try_emplace(&binary, now_.record);
  }

  void note(const Entry& entry) {
    timeline_.has_news_ |= entry.is_news();
    if (machine_.kernel() != kernel_.kernel || machine_.patches() != kernel_.patches) {
      kernel_ = {{}, machine_.kernel(), machine_.patches(), kernel_.kernel_version + 1};
      timeline_.kernel_.add(true, now_, kernel_);
    }
    if (const auto* const exit = entry.as<Exit>()) {
      const auto tid = static_cast<int32_t>(exit->thread.tid);
      if (machine_.has_queue(tid)) timeline_.exits_.try_emplace(tid, now_);
    } else if (const auto* const sample = entry.as<EventSample>(); sample && sample->trace) {
      timeline_.samples_[sample->trace->idx].push_back(
          {now_, sample->trace->buffer_nr, ids_of(entry.where).tid});
    }
  }

  void store_switches() {
    switches_.finish();
    Table<CpuSwitch>& table = timeline_.switches_;
    for (Sorter::Cursor sorted(switches_); const auto item = sorted.next();) {
      const auto cpu = static_cast<int32_t>(item->key);
      ++timeline_.switches_by_cpu_.try_emplace(cpu, Rows{table.size(), 0}).first->second.count;
      table.push_back(value_in<CpuSwitch>(item->bytes));
    }
  }

  Timeline& timeline_;
  Contents& contents_;
  const Settings& settings_;
  Machine machine_;
  Stamp now_;
  Space kernel_;
  Sorter switches_;  // By cpu.
};

Timeline::Timeline(Contents& contents, const Settings& settings, Binaries& binaries) {
  Builder(*this, contents, settings, binaries).run();
  binaries.finish();
}

Timeline::Timeline(std::span<const Mapping> code) {
  Tree tree{};
  for (const Mapping& mapping : code) tree = mappings_.place(tree, mapping);
  processes_.add(nobody_.process, {}, tree);
}

template <class Key, class Value>
const Value* Timeline::History<Key, Value>::at(Key key, Moment moment, uint64_t& until) const {
  const auto next = std::ranges::partition_point(changes_, [&](const Change& change) {
    return change.key != key ? change.key < key : moment.includes(change.stamp);
  });
  if (next != changes_.end() && next->key == key) until = std::min(until, next->stamp.tsc);
  return next != changes_.begin() && next[-1].key == key ? &next[-1].value : nullptr;
}

View Timeline::view(int32_t tid, Moment moment, uint64_t& until) const {
  View view{threads_.at(tid, moment, until), {}};
  if (view.thread == nullptr) view.thread = &nobody_;
  if (const Space* const kernel = kernel_.at(true, moment, until)) view.space = *kernel;
  if (const Tree* const user = processes_.at(view.thread->process, moment, until)) {
    view.space.user = *user;
  }
  return view;
}

bool Timeline::is_ever_in(int32_t tid, int32_t pid) const {
  const auto changes = threads_.of(tid);
  if (changes.empty()) return pid == nobody_.pid;
  return std::ranges::any_of(changes, [&](const auto& change) { return change.value.pid == pid; });
}

Rows Timeline::switches_of(int32_t cpu) const {
  const auto found = switches_by_cpu_.find(cpu);
  return found != switches_by_cpu_.end() ? found->second : Rows{};
}

std::optional<Stamp> Timeline::exit_of(int32_t tid) const {
  const auto found = exits_.find(tid);
  return found != exits_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Timeline::ThreadEnd> Timeline::end_of(uint32_t number) const {
  const auto found = std::ranges::lower_bound(ends_, number, {}, &ThreadEnd::number);
  return found != ends_.end() && found->number == number ? std::optional(*found) : std::nullopt;
}

const std::string* Timeline::last_name_of(const NamedThread& thread) const {
  const std::string* name = thread.comm;
  for (const auto& change : threads_.of(thread.tid)) {
    if (change.value.number == thread.number) name = change.value.comm;
  }
  return name;
}

std::span<const Timeline::TraceSample> Timeline::samples_of(const Queue& queue) const {
  const auto found = samples_.find(queue.idx);
  if (found == samples_.end()) return {};
  return found->second;
}

std::optional<uint64_t> Timeline::early_attempt_on(const Binary& binary) const {
  const auto found = early_attempts_.find(&binary);
  return found != early_attempts_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace iptng::recording
