// The events that a listing can have lines of, with their names and fields.
#pragma once

#include <vector>

#include "iptng/script/line.hpp"
#include "iptng/script/settings.hpp"

namespace iptng::tools::script {

class Events {
 public:
  // An event that is made from the states of one type.
  struct FromTrace {
    iptng_state_type type;
    Event event;
  };

  // An event of `perf record -e`.
  struct Recorded {
    const iptng_perf_event* source;
    Event event;
    Event of_records;  // For the lines of the other records that it has written.
    uint64_t period;   // 0 if it varies.
    bool is_pebs;      // Its records are in the trace.
  };

  // Fails if a field is asked for that the input lacks.
  Events(const Settings& settings, const recording::Recording& recording);

  // Those that --itrace asks for, in the order in which the lines of one state come.
  [[nodiscard]] const std::vector<FromTrace>& from_trace() const { return from_trace_; }
  [[nodiscard]] const std::vector<Recorded>& recorded() const { return recorded_; }
  [[nodiscard]] const Recorded& recorded(const iptng_perf_event* source) const;

  [[nodiscard]] bool is_timed() const { return is_timed_; }

  // Whether any has one of these fields.
  [[nodiscard]] bool have(Fields any) const;

  // The length of the longest name.
  [[nodiscard]] size_t name_width() const;

 private:
  void add_from_trace(const Itrace& itrace, const std::string& modifiers);

  bool is_timed_;
  std::vector<FromTrace> from_trace_;
  std::vector<Recorded> recorded_;
};

// Its recorded name, or else the one that perf would make up.
std::string name_of(const iptng_perf_event& event);

}  // namespace iptng::tools::script
