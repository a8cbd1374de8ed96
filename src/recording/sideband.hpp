// The records that say what ran where, in the order in which they take effect.
#pragma once

#include <variant>

#include "perf/features.hpp"
#include "recording/sorter.hpp"

namespace iptng::recording {

// Kernel code that is in no file comes or goes.
struct KernelSymbol {
  uint64_t address = 0;
  uint32_t size = 0;
  bool is_bpf = false;
  bool removed = false;
  std::string_view name;
};

// It follows the KernelSymbols of the program's functions.
struct BpfEvent {
  bool is_loaded = false;
  uint32_t id = 0;
};

struct TextPoke {
  uint64_t address = 0;
  ByteSpan new_bytes;
};

// A record that changes nothing here, and is kept only to be listed.
struct Remark {};

// An error of the decoder in `perf inject`.
struct RecordedError {
  uint32_t code = 0;
  uint64_t ip = 0;
  std::string_view message;
};

struct EventSample : Sample {
  struct Trace {
    uint32_t idx;
    uint64_t buffer_nr;
  };

  const Event* event = nullptr;
  std::optional<Trace> trace;  // Where the trace that it carries was queued.
};

// The thread that a sample of sched:sched_switch hands its cpu to. Nothing for any other sample.
std::optional<int32_t> next_thread_in(const EventSample& sample,
                                      const Features::SchedSwitch& format);

// Each is -1 if unknown.
struct Ids {
  int32_t cpu = -1;
  int32_t pid = -1;
  int32_t tid = -1;
};

inline Ids ids_of(const Trailer& trailer) {
  const Thread thread = trailer.thread.value_or(Thread{UINT32_MAX, UINT32_MAX});
  return {static_cast<int32_t>(trailer.cpu.value_or(UINT32_MAX)), static_cast<int32_t>(thread.pid),
          static_cast<int32_t>(thread.tid)};
}

// One record, parsed. It points into the record's bytes.
struct Entry {
  using Content =
      std::variant<Unknown, Mmap, Lost, Comm, Fork, Exit, Aux, ItraceStart, Switch, KernelSymbol,
                   BpfEvent, TextPoke, Remark, RecordedError, EventSample>;

  template <class Type>
  [[nodiscard]] const Type* as() const {
    return std::get_if<Type>(&content);
  }

  // Whether a reader of the recording is told of it. Only an AUX record of a loss is kept.
  [[nodiscard]] bool is_news() const {
    return as<EventSample>() != nullptr || as<RecordedError>() != nullptr ||
           as<Lost>() != nullptr || as<Aux>() != nullptr;
  }

  uint64_t due = 0;  // When it takes effect, in nanoseconds.
  Header header;
  Trailer where;
  Content content;  // Unknown if the record is damaged.
  ByteSpan body{};
};

class Sideband {
 public:
  class Cursor {
   public:
    explicit Cursor(const Sideband& sideband);

    // Valid until the next call. Null at the end.
    const Entry* next();

   private:
    Events& events_;
    Sorter::Cursor items_;
    uint64_t left_;
    Entry entry_;
  };

  explicit Sideband(Events& events) : events_(events) {}

  static bool keeps(RecordType type);

  // For a record that it keeps. Samples are parsed with their event.
  [[nodiscard]] Entry parse(const Header& header, ByteSpan body) const;

  // `body` is what `entry` was parsed from.
  void add(const Entry& entry, ByteSpan body);

  // A record without a time takes effect after those that are certain to be complete when it is
  // read: the ones from before the last round but one.
  void finish_round() { complete_ = std::exchange(latest_of_round_, latest_); }

  void start_file() { complete_ = latest_of_round_ = latest_ = 0; }

  void finish() { records_.finish(); }

  // Later cursors end after `count` entries.
  void cut(uint64_t count) { count_ = count; }

 private:
  Events& events_;
  Sorter records_;
  uint64_t count_ = UINT64_MAX;
  uint64_t latest_ = 0;
  uint64_t latest_of_round_ = 0;
  uint64_t complete_ = 0;
};

}  // namespace iptng::recording
