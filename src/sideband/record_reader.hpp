#pragma once

#include <libipt-sb.h>

#include <span>
#include <vector>

#include "perf/clock.hpp"
#include "perf/record.hpp"

namespace iptng::sideband {

// What a file of bare records does not say about itself.
struct RecordFormat {
  uint64_t sample_type = 0;
  std::vector<pev_sample_type> sample_types;  // Exceptions to it, by identifier.
  perf::Clock clock;
  int64_t tsc_offset = 0;
};

struct TimedRecord : perf::Record {
  uint64_t offset = 0;
  uint64_t tsc = 0;  // When it is due. 0 if it has no time.
};

// Reads perf_event records that are laid end to end.
//
// It insists that each one adds up exactly, since nothing else would show a wrong sample type.
class RecordReader {
 public:
  RecordReader(std::vector<uint8_t> bytes, RecordFormat format)
      : bytes_(std::move(bytes)), format_(std::move(format)) {}

  // Moves to the next record. Returns 0, -pte_eos or an error; after those only its offset is set.
  [[nodiscard]] int next();

  [[nodiscard]] const TimedRecord& record() const { return record_; }

  // After -pte_eos: whether the bytes end within a record.
  [[nodiscard]] bool cut_off() const { return cut_off_; }

  // Whether the record's time has wrapped around, so that it will never be due.
  [[nodiscard]] bool time_wrapped() const;

 private:
  int read_body(std::span<const uint8_t> bytes);
  int read_trailer(std::span<const uint8_t> bytes);
  [[nodiscard]] const pev_sample_type* listed_type(std::span<const uint8_t> trailer) const;

  std::vector<uint8_t> bytes_;
  RecordFormat format_;
  TimedRecord record_;
  size_t next_offset_ = 0;
  bool cut_off_ = false;
};

}  // namespace iptng::sideband
