// A request, worked out for one recording: how each queue is decoded, and which of its bytes.
#pragma once

#include "recording/recording.hpp"
#include "replay/request.hpp"

namespace iptng::replay {

using recording::Recording;

inline constexpr uint64_t never = UINT64_MAX;

// What a decoder needs to follow perf's rules for this recording, but for the callbacks.
iptng_stream_params stream_params(const Recording& recording, const Decoding& decoding);

// Bytes of a queue: from its first seam at or after `begin`, to its first at or after `end`.
struct Span {
  uint64_t begin = 0;  // 0 is the start of the queue.
  uint64_t end = never;
};

struct QueuePlan {
  [[nodiscard]] bool is_timed() const { return first_time != 0; }

  const recording::Queue* queue;
  int32_t number;
  uint64_t first_time;  // Of a state, in ticks. 0 if the queue is decoded without time.
  std::vector<Span> spans;
};

class Plan {
 public:
  // Ticks from `first` up to `end` are all selected, or none is.
  struct Interval {
    uint64_t first = 0;
    uint64_t end = never;
    bool is_selected = true;
  };

  Plan(const Recording& source, Request asked);

  [[nodiscard]] Interval interval_around(uint64_t tsc) const;

  // Whether a few PSBs are enough to find the state of a decoder. They do not tell how long ago the
  // last instruction sample was, unless samples are dense.
  [[nodiscard]] bool can_start_anywhere() const;

  // The record before which a queue without time is decoded to its end: its thread's EXIT. If there
  // is none, both numbers are `never`.
  [[nodiscard]] recording::Stamp last_turn_of(const recording::Queue& queue) const;

  [[nodiscard]] uint64_t size() const { return size_; }  // Of all spans.

  const Recording& recording;
  const Request request;
  const iptng_stream_params params;
  const bool is_timed;

  // Whether each change of time is a Barrier, so that ties between queues come out as in perf.
  bool keeps_turns = false;

  // Whether there is one queue, and nothing in the sideband to be delivered between its samples.
  bool is_solo = false;

  std::vector<QueuePlan> queues;  // By number. Those that are not selected have no spans.

 private:
  struct Ticks {
    uint64_t first;
    uint64_t end;
  };

  [[nodiscard]] bool may_skip_threads() const;
  [[nodiscard]] bool may_select(int32_t tid) const;
  [[nodiscard]] std::vector<Span> spans_of(const QueuePlan& plan) const;
  template <class Visit>
  void for_each_turn(const recording::Queue& queue, Visit visit) const;

  std::vector<Ticks> times_;
  uint64_t size_ = 0;
};

// In nanoseconds: from the first state of any queue to the last packet that shows a branch. Both
// are 0 if there is no time.
TimeRange time_range_of(const Recording& recording);

}  // namespace iptng::replay
