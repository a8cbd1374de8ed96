// The states of a recording in time order, each with its thread, from either kind of input.
//
//   Samples samples(program, input, {});
//   while (const Sample* sample = samples.next()) use(*sample,
//   samples.place(sample->state->to_ip)); return samples.finish();
#pragma once

#include <iptng/perf-data.h>

#include <memory>
#include <string_view>

#include "common/program.hpp"
#include "iptng/binaries.hpp"
#include "iptng/error_summary.hpp"
#include "iptng/progress.hpp"

namespace iptng::tools {

// Which states are wanted. By default: every taken branch, event and error.
struct Sampling {
  enum class Unit : uint8_t { none, instructions, ticks, nanoseconds };

  Unit unit = Unit::none;  // Of `period`, for instruction samples.
  uint64_t period = 0;
  bool plain_branches = true;  // If not, they may be left out, which is faster.
  bool timeless = false;
  unsigned quick = 0;         // 1 reads no code, and 2 only PSB+.
  bool other_events = false;  // Samples of the recording's other events, which have no state.
};

struct Sample {
  const iptng_state* state = nullptr;  // `error` says if it is one.
  uint64_t time = 0;  // In nanoseconds; 0 if there is none. A raw trace has one a TSC tick.
  int32_t pid = -1;   // -1 if unknown, as all three are for a raw trace.
  int32_t tid = -1;
  int32_t cpu = -1;
  uint32_t queue = 0;  // Counted from 0. A state's running totals are those of its queue.
  std::string_view comm;
  uint64_t generation = 0;  // While it stays the same, so do the thread and its mappings.
  const iptng_perf_sample* record = nullptr;  // The reader's own. Null for a raw trace.
};

class SampleSource;

class Samples {
 public:
  // Fails if there is nothing to decode. `program` and `input` must outlive this object.
  Samples(const Program& program, const InputSettings& input, const Sampling& sampling);
  ~Samples();

  // Whether samples have times.
  [[nodiscard]] bool timed() const;

  // Null for a raw trace.
  [[nodiscard]] const iptng_perf* perf() const;

  // Null at the end. The sample lasts until the next call.
  const Sample* next();

  // Both look in the address space of the last sample. A mapping has no Dso if there is none.
  Mapping mapping(uint64_t address);
  Place place(uint64_t address) { return binaries_.place(mapping(address), address); }

  // Call it before writing to a terminal. The bar comes back by itself.
  void hide_progress() { progress_.clear(); }

  // Sums up the errors on standard error, and returns the exit status.
  [[nodiscard]] int finish();

 private:
  Binaries binaries_;
  ErrorSummary errors_;
  ProgressBar progress_;
  std::unique_ptr<SampleSource> source_;
  uint64_t count_ = 0;
};

}  // namespace iptng::tools
