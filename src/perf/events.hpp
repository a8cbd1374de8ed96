// The events of a recording. Their attributes give the layout of its samples and trailers.
#pragma once

#include <iptng/perf-data.h>

#include <array>
#include <deque>
#include <string>
#include <unordered_map>

#include "perf/fields.hpp"

namespace iptng::perf {

// The parts of a perf_event_attr that matter here. The recorder's headers may be newer than ours.
struct Attributes {
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t period = 0;
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t branch_sample_type = 0;
  uint64_t user_registers = 0;
  uint64_t interrupt_registers = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool sample_id_all = false;
  bool samples_trace = false;
};

// It points into itself, and so stays where it is.
struct Event : iptng_perf_event {
  Event(uint32_t event_index, ByteSpan attribute_bytes);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void rename(std::string_view new_name);

  uint32_t index;
  Attributes attributes;

 private:
  alignas(uint64_t) std::array<uint8_t, 256> bytes_{};
  std::string name_;
};

// A SAMPLE record. The spans point into its bytes.
struct Sample {
  Trailer where;
  uint64_t ip = 0;
  uint64_t addr = 0;
  uint64_t period = 0;
  ByteSpan callchain;
  ByteSpan raw;
};

// Reads the fields up to and including the raw data.
Sample read_sample(const Attributes& attributes, Fields& in);

// Reads on from there, and returns the trace that the sample carries.
ByteSpan read_sampled_trace(const Attributes& attributes, Fields& in);

class Events {
 public:
  void add(ByteSpan attributes, ByteSpan ids);

  [[nodiscard]] std::deque<Event>& all() { return events_; }
  [[nodiscard]] const std::deque<Event>& all() const { return events_; }
  [[nodiscard]] const std::unordered_map<uint64_t, Event*>& by_id() const { return by_id_; }

  // These return null if there is no such event.
  Event* with_id(uint64_t id);
  Event* owner_of(const Header& header, ByteSpan body);

  // The trailer of a kernel's record other than a sample. Empty if it has none.
  Trailer trailer_of(const Header& header, ByteSpan body);

 private:
  std::deque<Event> events_;
  std::unordered_map<uint64_t, Event*> by_id_;
};

}  // namespace iptng::perf
