#include "perf/data/spaces.hpp"

namespace iptng::perf {

class Spaces::Replay : Machine::Observer {
 public:
  explicit Replay(Spaces& spaces)
      : spaces_(spaces), recording_(spaces.recording_), machine_(recording_.start_machine(*this)) {
    for (const Queue& queue : recording_.contents.queues.all()) {
      by_cpu_.emplace(queue.cpu, seats_.size());
      by_tid_.emplace(queue.tid, seats_.size());
      seats_.push_back({.queue = &queue});
    }
    spaces_.rows_.push_back(0);
  }

  void run() {
    for (Sideband::Cursor records(recording_.contents.sideband);
         const Entry* entry = records.next();) {
      machine_.apply(*entry);
      now_ = recording_.is_timed() ? recording_.settings.to_tsc(entry->due) : 0;
      follow(*entry);
    }
    for (size_t seat = 0; seat < seats_.size(); ++seat) {
      update(seat);
      turns_.add(seat, bytes_of(seats_[seat].turn));
    }
    for (const auto& [process, open] : open_) store(open);
    store(0, -1, "", machine_.kernel());
    spaces_.poked_bytes_ = machine_.poked_bytes();
    store_turns();
  }

 private:
  struct Seat {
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
    const auto update_all = [&](const auto& seats, int32_t key) {
      const auto [first, last] = seats.equal_range(key);
      for (auto at = first; key != -1 && at != last; ++at) update(at->second);
    };
    const auto update_thread = [&](const Thread& thread) {
      update_all(by_tid_, static_cast<int32_t>(thread.tid));
    };
    if (!recording_.is_timed()) {
      if (const auto* exit = entry.as<Exit>()) update_thread(exit->thread);
      return;
    }
    if (const size_t ended = std::exchange(just_ended_, 0); ended != 0) {
      for (size_t seat = 0; seat < seats_.size(); ++seat) {
        if (seats_[seat].turn.space == ended) update(seat);
      }
    }
    update_all(by_cpu_, ids_of(entry.where).cpu);
    if (entry.where.thread) update_thread(*entry.where.thread);
    if (const auto* fork = entry.as<Fork>()) update_thread(fork->thread);
    if (const auto* comm = entry.as<Comm>()) update_thread(comm->thread);
    if (const auto* mmap = entry.as<Mmap>()) update_thread(mmap->thread);
  }

  void update(size_t index) {
    Seat& seat = seats_[index];
    if (seat.is_final) return;
    seat.is_final = !recording_.is_timed();
    const size_t space = space_of(machine_.thread_of(*seat.queue)->process);
    if (space == seat.turn.space) return;
    // A thread's own queue has no trace from before the thread is known.
    const bool is_first = seat.turn.space == 0 && seat.queue->cpu == -1;
    if (now_ > seat.turn.tsc && !is_first) {
      turns_.add(index, bytes_of(seat.turn));
      seat.turn.tsc = now_;
    }
    seat.turn.space = space;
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

  void on_map(Process* process, const Mapping& /*mapping*/, bool displaces) override {
    if (!displaces) return;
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
    store(open.number, open.process->pid, open.process->comm, *open.process->mappings);
  }

  void store(size_t number, int32_t pid, std::string_view comm, const Mappings& mappings) {
    Space space{pid, {}, {spaces_.mappings_.size(), mappings.all().size()}};
    max_space_mappings.check(space.mappings.end());
    comm.copy(space.comm.data(), space.comm.size() - 1);
    for (const auto& [end, mapping] : mappings.all()) spaces_.mappings_.push_back(mapping);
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
  Machine machine_;
  std::vector<Seat> seats_;
  std::multimap<int32_t, size_t> by_cpu_;
  std::multimap<int32_t, size_t> by_tid_;
  std::unordered_map<const Process*, OpenSpace> open_;
  size_t sweep_at_ = 0;
  size_t just_ended_ = 0;
  uint64_t now_ = 0;
  Sorter turns_;  // By queue.
};

Spaces::Spaces(Recording& recording) : recording_(recording) { Replay(*this).run(); }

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
  if (space == 0) recording_.code.add_kcore(image, asid);
  for (const Mapping& mapping : mappings_of(space)) recording_.code.add(image, mapping, asid);
  if (space == 0) Code::add_poked(image, poked_bytes_, asid);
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

}  // namespace iptng::perf
