// Which thread ran on a cpu at any moment, what it was called, and what it had mapped.
//
// One replay of the sideband notes every change with the record that made it. After that nothing
// here changes, and any number of threads can ask about any moments.
#pragma once

#include <map>
#include <unordered_set>

#include "recording/machine.hpp"

namespace iptng::recording {

// A record of the sideband. They are numbered from 1, in the order in which they take effect.
struct Stamp {
  uint64_t tsc = 0;
  uint64_t record = 0;

  auto operator<=>(const Stamp&) const = default;
};

// How much of the sideband has taken effect: the records before one time, or up to one number,
// whichever are more. A trace without time goes by numbers alone.
struct Moment {
  uint64_t before_tsc = 0;
  uint64_t last_record = 0;

  [[nodiscard]] bool includes(const Stamp& stamp) const {
    return stamp.tsc < before_tsc || stamp.record <= last_record;
  }
};

// A thread, for as long as its name and its process stay the same.
struct NamedThread {
  int32_t tid = -1;
  int32_t pid = -1;
  const std::string* comm = nullptr;
  uint32_t process = 0;  // As in Process::number.
  uint32_t number = 0;   // As in LiveThread::number.
};

// What a thread sees at all addresses. Equal spaces have the same code under the same names.
struct Space {
  Tree user{};
  Tree kernel{};
  Tree patches{};               // The offset of each is one in Timeline::patch_bytes().
  uint32_t kernel_version = 0;  // Tells the pairs of those two apart.

  bool operator==(const Space&) const = default;
};

// A thread at one moment.
struct View {
  const NamedThread* thread = nullptr;
  Space space;

  bool operator==(const View&) const = default;
};

class Timeline {
 public:
  struct CpuSwitch {
    Stamp stamp;
    Handover handover;
  };

  // A sample of another event that carries trace.
  struct TraceSample {
    Stamp stamp;
    uint64_t buffer_nr;
    int32_t tid;
  };

  struct ThreadEnd {
    uint32_t number;
    int32_t cpu;
    uint64_t time;  // In nanoseconds.
  };

  // Replays the sideband. At a limit it cuts that short, and notes the damage.
  Timeline(Contents& contents, const Settings& settings, Binaries& binaries);

  // For a raw trace: one nameless thread. Later mappings cover earlier ones.
  explicit Timeline(std::span<const Mapping> code);

  // An unknown thread is nobody, with the ids -1. `until` is lowered to the time of the next record
  // that changes the answer.
  [[nodiscard]] View view(int32_t tid, Moment moment, uint64_t& until) const;
  [[nodiscard]] View view(int32_t tid, Moment moment) const {
    uint64_t unused = 0;
    return view(tid, moment, unused);
  }

  // Whether the thread with this id is ever part of that process.
  [[nodiscard]] bool is_ever_in(int32_t tid, int32_t pid) const;

  [[nodiscard]] const Mappings& mappings() const { return mappings_; }
  [[nodiscard]] const Mapping* find(const Space& space, uint64_t address) const {
    const Mapping* const own = mappings_.find(space.user, address);
    return own != nullptr ? own : mappings_.find(space.kernel, address);
  }
  [[nodiscard]] ByteSpan patch_bytes() const { return patch_bytes_; }

  // There can be many millions, so they are in a Table. Those of a cpu are in order.
  [[nodiscard]] const Table<CpuSwitch>& switches() const { return switches_; }
  [[nodiscard]] Rows switches_of(int32_t cpu) const;

  // The first EXIT record of a thread that has a queue.
  [[nodiscard]] std::optional<Stamp> exit_of(int32_t tid) const;

  // By the number of a thread. Nothing if it has no EXIT record.
  [[nodiscard]] std::optional<ThreadEnd> end_of(uint32_t number) const;

  // Whether some record is a sample, an error or a loss, which a replay delivers.
  [[nodiscard]] bool has_news() const { return has_news_; }

  // What the thread is called in the end.
  [[nodiscard]] const std::string* last_name_of(const NamedThread& thread) const;

  // In order.
  [[nodiscard]] std::span<const TraceSample> samples_of(const Queue& queue) const;

  // The record at which perf first tries to open a file, to choose the vDSO of a process.
  [[nodiscard]] std::optional<uint64_t> early_attempt_on(const Binary& binary) const;

 private:
  class Builder;

  // The changes to many things of one kind, each of which has a key.
  template <class Key, class Value>
  class History {
   public:
    struct Change {
      Key key;
      Stamp stamp;
      Value value;
    };

    void add(Key key, Stamp stamp, Value value) { changes_.push_back({key, stamp, value}); }
    void finish() { std::ranges::stable_sort(changes_, {}, &Change::key); }
    [[nodiscard]] size_t size() const { return changes_.size(); }

    [[nodiscard]] std::span<const Change> of(Key key) const {
      return {std::ranges::lower_bound(changes_, key, {}, &Change::key),
              std::ranges::upper_bound(changes_, key, {}, &Change::key)};
    }

    // Null before the first change. `until` is as in view().
    [[nodiscard]] const Value* at(Key key, Moment moment, uint64_t& until) const;

   private:
    std::vector<Change> changes_;
  };

  Mappings mappings_;
  std::vector<uint8_t> patch_bytes_;
  std::unordered_set<std::string> names_;
  NamedThread nobody_{.comm = &*names_.emplace(":-1").first};
  History<int32_t, NamedThread> threads_;
  History<uint32_t, Tree> processes_;
  History<bool, Space> kernel_;  // There is only one.
  Table<CpuSwitch> switches_;
  std::map<int32_t, Rows> switches_by_cpu_;
  std::map<int32_t, Stamp> exits_;
  std::vector<ThreadEnd> ends_;                           // Ascending by number.
  std::map<uint32_t, std::vector<TraceSample>> samples_;  // By the queue's idx.
  std::map<const Binary*, uint64_t> early_attempts_;
  bool has_news_ = false;
};

}  // namespace iptng::recording
