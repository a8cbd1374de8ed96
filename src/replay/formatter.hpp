// The part of a consumer that runs on the decoding threads.
//
// It turns samples into bytes of its own choice: lines of text, or records for its other part. That
// one gets the bytes from Replay::next(), on the caller's thread and in order of time.
#pragma once

#include <cstring>
#include <memory>
#include <string_view>

#include "recording/timeline.hpp"

namespace iptng::replay {

// Bytes that are written in place, at their end.
class Output {
 public:
  // Where the next `size` bytes go. keep() says how many of them there were.
  char* room(size_t size) {
    if (capacity_ - size_ < size) [[unlikely]]
      grow(size);
    return bytes_.get() + size_;
  }
  void keep(const char* end) { size_ = static_cast<size_t>(end - bytes_.get()); }

  [[gnu::always_inline]] void write(const void* bytes, size_t size) {
    if (size == 0) return;
    std::memcpy(room(size), bytes, size);
    size_ += size;
  }
  void write(std::string_view text) { write(text.data(), text.size()); }
  template <class Record>
  void put(const Record& record) {
    static_assert(std::is_trivially_copyable_v<Record>);
    write(&record, sizeof record);
  }

  // The same for a record that is made in its place. A copy of fields that have just been stored
  // one by one would stall the processor. All records of the output must be whole words.
  template <class Record, class... Fields>
  void emplace(Fields... fields) {
    static_assert(std::is_trivially_copyable_v<Record> && sizeof(Record) % sizeof(uint64_t) == 0);
    new (room(sizeof(Record))) Record{fields...};
    size_ += sizeof(Record);
  }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.get(), size_}; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow(size_t more) {
    const size_t capacity = 2 * (size_ + more);
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(*-c-arrays)
    std::copy_n(bytes_.get(), size_, bytes.get());
    bytes_ = std::move(bytes);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> bytes_;  // NOLINT(*-c-arrays): a vector would zero them.
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Takes a record that Output::put() wrote off the front of `bytes`.
template <class Record>
Record take(std::string_view& bytes) {
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  bytes.remove_prefix(sizeof record);
  return record;
}

// The same without a copy, for one of Output::emplace().
template <class Record>
const Record& take_in_place(std::string_view& bytes) {
  const char* const record = bytes.data();
  bytes.remove_prefix(sizeof(Record));
  return *std::launder(reinterpret_cast<const Record*>(record));
}

// It lasts for one call. The thread of its view lasts as long as the recording.
struct Sample {
  iptng_perf_sample_kind kind = iptng_perf_state;
  int32_t queue = -1;
  int32_t cpu = -1;
  recording::View view;
  uint64_t time = 0;  // In nanoseconds, as perf prints it. 0 if there is none.

  // For iptng_perf_state. Its running totals start from 0 in each segment: see Slice.
  const iptng_state* state = nullptr;
  uint64_t selected = 0;     // A running total like those, of the instructions that are selected.
  uint64_t period = 0;       // Of an instruction sample: the instructions since the one before.
  bool is_first = false;     // No state of its queue has come before, errors apart.
  bool follows_gap = false;  // Trace of its queue is missing since the last state.
  bool is_repeated = false;  // Code is missing in a file that perf has stopped reporting.

  // With Interest::instruction_bytes: that of the queue's last state that came from an address.
  const iptng_insn* last_insn = nullptr;

  // With Interest::exact_cycles: a running total as of the last packet that was reached, and
  // whether a CYC packet gives it for this very instruction. In a trace without those, an MTC or
  // a TSC packet does.
  uint64_t cycles = 0;
  bool are_cycles_exact = false;

  // These are for what comes from the sideband, and not from the trace.
  bool is_recorded = false;
  std::string_view message;
  const recording::EventSample* event = nullptr;
  const recording::Entry* entry = nullptr;

  // Whom a COMM or MMAP record is about. The view is that of its trailer, which is empty if the
  // recorder has made the record up.
  const recording::NamedThread* subject = nullptr;
};

// Linux maps nothing there.
inline constexpr uint64_t null_page_size = 4096;

inline bool jumps_to_null(const iptng_state& state) {
  return (state.types & (iptng_state_branch | iptng_state_trace_end)) == iptng_state_branch &&
         state.from_ip != 0 && state.to_ip < null_page_size &&
         (state.flags & iptng_flag_async) == 0;
}

// What a formatter knows of a place in the code. The replay keeps it with the code, so that it is
// looked up once and not at every branch.
struct Label {
  const void* function = nullptr;  // The same for all places in a function.
  uint32_t marks = 0;              // These mean nothing to the replay.
};

// A plain branch, in brief. It is of the thread that is running.
struct LabelledBranch {
  uint64_t from;
  uint64_t to;
  Label source;
  Label target;
  uint64_t time;  // These two are as in Sample.
  uint64_t selected;
  uint8_t size;  // Of the instruction.
  uint8_t op;
  bool is_indirect;
};

// Each thread has its own. What it writes must depend on its arguments alone, because a thread sees
// any segments in any order, and some of its work is thrown away.
class Formatter {
 public:
  virtual ~Formatter() = default;

  virtual void on_sample(const Sample& sample, Output& output) = 0;

  // The time has moved, at a plain branch that is not asked for. The thread is that of the queue's
  // last sample. Both numbers are as in Sample.
  virtual void on_time(uint64_t /*time*/, uint64_t /*selected*/, Output& /*output*/) {}

  // The thread has left the queue or the selection, or the queue has ended. There is no state.
  virtual void on_leave(const Sample& /*sample*/, Output& /*output*/) {}

  // These two are for Interest::function_changes. A plain branch that is asked for then comes
  // either in brief or as a sample, and must give the same output both ways.
  virtual Label label_at(const recording::View& /*view*/, uint64_t /*address*/) { return {}; }
  virtual void on_branch(const recording::View& /*view*/, const LabelledBranch& /*branch*/,
                         Output& /*output*/) {}
};

// For a replay that only counts.
inline std::unique_ptr<Formatter> make_silent_formatter() {
  struct Silent final : Formatter {
    void on_sample(const Sample& /*sample*/, Output& /*output*/) override {}
  };
  return std::make_unique<Silent>();
}

// Gives a formatter an error that the sideband reports, as if a decoder had. A loss of trace has
// perf's words for it, and any other has the message in `sample`.
inline void format_recorded_error(Sample sample, uint32_t code, uint64_t ip, uint64_t tsc,
                                  Formatter& formatter, Output& output) {
  iptng_state state{};
  state.error = code;
  state.from_ip = ip;
  state.timestamp = state.est_timestamp = tsc;
  sample.state = &state;
  sample.is_recorded = true;
  if (sample.message.data() == nullptr) sample.message = iptng_stream_strerror(code);
  formatter.on_sample(sample, output);
}

}  // namespace iptng::replay
