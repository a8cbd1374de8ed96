#include "api/spaces.hpp"

namespace iptng::api {

class Spaces::Builder : Machine::Observer {
 public:
  Builder(Spaces& spaces, bool is_timed)
      : spaces_(spaces),
        recording_(spaces.recording_),
        is_timed_(is_timed),
        machine_(recording_.settings, recording_.contents, recording_.binaries, mappings_, *this) {
    for (const Queue& queue : recording_.contents.queues.all()) {
      by_cpu_.emplace(queue.cpu, queues_.size());
      by_tid_.emplace(queue.tid, queues_.size());
      queues_.push_back({.queue = &queue});
    }
    spaces_.rows_.push_back(0);
  }

  void run() {
    machine_.start();
    for (Sideband::Cursor records(recording_.contents.sideband);
         const Entry* entry = records.next();) {
      machine_.apply(*entry);
      now_ = is_timed_ ? recording_.settings.to_tsc(entry->due) : 0;
      follow(*entry);
    }
    for (size_t index = 0; index < queues_.size(); ++index) {
      update(index);
      turns_.add(index, bytes_of(queues_[index].turn));
    }
    for (const auto& [process, open] : open_) store(open);
    store(0, -1, "", machine_.kernel());
    store_turns();
  }

 private:
  struct QueueTurns {
    const Queue* queue;
    iptng_perf_turn turn{};  // The current one.
    bool is_final = false;
  };

  struct OpenSpace {
    std::shared_ptr<Process> process;
    size_t number;
  };

  // Looks at the queues that the record can concern.
  void follow(const Entry& entry) {
    const auto update_all = [&](const auto& queues, int32_t key) {
      const auto [first, last] = queues.equal_range(key);
      for (auto at = first; key != -1 && at != last; ++at) update(at->second);
    };
    const auto update_thread = [&](const Thread& thread) {
      update_all(by_tid_, static_cast<int32_t>(thread.tid));
    };
    if (!is_timed_) {
      if (const auto* exit = entry.as<Exit>()) update_thread(exit->thread);
      return;
    }
    if (const size_t ended = std::exchange(just_ended_, 0); ended != 0) {
      for (size_t index = 0; index < queues_.size(); ++index) {
        if (queues_[index].turn.space == ended) update(index);
      }
    }
    update_all(by_cpu_, ids_of(entry.where).cpu);
    if (entry.where.thread) update_thread(*entry.where.thread);
    if (const auto* fork = entry.as<Fork>()) update_thread(fork->thread);
    if (const auto* comm = entry.as<Comm>()) update_thread(comm->thread);
    if (const auto* mmap = entry.as<Mmap>()) update_thread(mmap->thread);
  }

  void update(size_t index) {
    QueueTurns& turns = queues_[index];
    if (turns.is_final) return;
    turns.is_final = !is_timed_;
    const Queue& queue = *turns.queue;
    const int32_t tid = recording_.follows_cpu(queue)
                            ? running_.try_emplace(queue.cpu, -1).first->second
                            : queue.tid;
    const size_t space = space_of(machine_.thread(-1, tid)->process);
    if (space == turns.turn.space) return;
    // A thread's own queue has no trace from before the thread is known.
    const bool is_first = turns.turn.space == 0 && turns.queue->cpu == -1;
    if (now_ > turns.turn.tsc && !is_first) {
      turns_.add(index, bytes_of(turns.turn));
      turns.turn.tsc = now_;
    }
    turns.turn.space = space;
  }

  size_t space_of(const std::shared_ptr<Process>& process) {
    if (process->pid == -1) return 0;
    if (const auto known = open_.find(process.get()); known != open_.end()) {
      return known->second.number;
    }
    if (open_.size() > sweep_at_) store_forgotten();
    max_spaces.check(spaces_.rows_.size() + 1);
    open_.emplace(process.get(), OpenSpace{process, spaces_.rows_.size()});
    spaces_.rows_.push_back(0);
    return spaces_.rows_.size() - 1;
  }

  void on_handover(const Handover& handover) override { running_[handover.cpu] = handover.tid; }

  void on_map(const Process* process, const Mapping& mapping) override {
    if (process == nullptr || !mappings_.is_displaced_by(process->mappings, mapping)) return;
    if (const auto ending = open_.extract(process)) {
      store(ending.mapped());
      just_ended_ = ending.mapped().number;
    }
  }

  void store_forgotten() {
    std::erase_if(open_, [&](const auto& entry) {
      const bool is_forgotten = entry.second.process.use_count() == 1;
      if (is_forgotten) store(entry.second);
      return is_forgotten;
    });
    sweep_at_ = 2 * open_.size();
  }

  void store(const OpenSpace& open) {
    store(open.number, open.process->pid, open.process->comm, open.process->mappings);
  }

  void store(size_t number, int32_t pid, std::string_view comm, Tree tree) {
    const std::vector<Mapping> mappings = mappings_.all(tree);
    Space space{pid, {}, {spaces_.mappings_.size(), mappings.size()}};
    max_space_mappings.check(space.mappings.end());
    comm.copy(space.comm.data(), space.comm.size() - 1);
    for (const Mapping& mapping : mappings) spaces_.mappings_.push_back(mapping);
    spaces_.rows_[number] = spaces_.spaces_.size();
    spaces_.spaces_.push_back(space);
  }

  void store_turns() {
    turns_.finish();
    for (Sorter::Cursor turns(turns_); const auto item = turns.next();) {
      auto& lists = spaces_.turns_by_queue_;
      if (item->key == lists.size()) lists.push_back({spaces_.turns_.size(), 0});
      ++lists.back().count;
      spaces_.turns_.push_back(value_in<iptng_perf_turn>(item->bytes));
    }
  }

  Spaces& spaces_;
  Recording& recording_;
  bool is_timed_;
  Mappings mappings_;
  Machine machine_;
  std::unordered_map<int32_t, int32_t> running_;  // The thread on each cpu.
  std::vector<QueueTurns> queues_;
  std::multimap<int32_t, size_t> by_cpu_;
  std::multimap<int32_t, size_t> by_tid_;
  std::unordered_map<const Process*, OpenSpace> open_;
  size_t sweep_at_ = 0;
  size_t just_ended_ = 0;
  uint64_t now_ = 0;
  Sorter turns_;  // By queue.
};

Spaces::Spaces(Recording& recording, bool is_timed)
    : recording_(recording), code_(recording.binaries) {
  Builder(*this, is_timed).run();
}

std::vector<Mapping> Spaces::mappings_of(size_t space) const {
  const Rows rows = spaces_[rows_[space]].mappings;
  std::vector<Mapping> mappings(rows.count);
  mappings_.read(rows.first, mappings);
  return mappings;
}

const iptng_perf_space& Spaces::describe(size_t space) {
  described_space_ = spaces_[rows_[space]];
  described_mappings_ = mappings_of(space);
  for (const Mapping& mapping : described_mappings_) recording_.binaries.look_up(mapping);
  described_ = {described_space_.pid, static_cast<uint32_t>(described_mappings_.size()),
                described_space_.comm.data(), described_mappings_.data()};
  return described_;
}

void Spaces::add_code(size_t space, pt_image* image, const pt_asid* asid) {
  if (space == 0) code_.add_kcore(image, asid);
  for (const Mapping& mapping : mappings_of(space)) code_.add(image, mapping, asid);
  if (space != 0) return;
  const Timeline& timeline = recording_.timeline;
  const Tree patches = timeline.view(-1, {0, UINT64_MAX}).space.patches;
  ImageCode::add_patches(image, timeline.mappings(), patches, timeline.patch_bytes(), asid);
}

size_t Spaces::read_turns(size_t queue, uint64_t first, std::span<iptng_perf_turn> turns) const {
  const Rows rows = turns_by_queue_[queue];
  if (first >= rows.count) return 0;
  turns = turns.first(std::min<uint64_t>(turns.size(), rows.count - first));
  turns_.read(rows.first + first, turns);
  return turns.size();
}

std::vector<size_t> Spaces::of_queue(size_t queue) const {
  std::unordered_map<size_t, uint64_t> last_turn;
  std::array<iptng_perf_turn, 256> turns{};
  for (uint64_t done = 0; done < turns_by_queue_[queue].count;) {
    const size_t count = read_turns(queue, done, turns);
    for (size_t i = 0; i < count; ++i) last_turn[turns[i].space] = done++;
  }
  last_turn.erase(0);
  std::vector<size_t> spaces;
  spaces.reserve(last_turn.size());
  for (const auto& [space, turn] : last_turn) spaces.push_back(space);
  std::ranges::sort(spaces, {}, [&](size_t space) { return last_turn[space]; });
  return spaces;
}

}  // namespace iptng::api
