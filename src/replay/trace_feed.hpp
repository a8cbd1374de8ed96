// Gives a decoder the bytes of one queue, from any offset on.
//
// A queue without time cannot be placed among the records by its times. So its trace pauses where
// it has to wait for one: at each loss, and in sample mode behind the trace of each sample.
#pragma once

#include "replay/plan.hpp"

namespace iptng::replay {

class TraceFeed {
 public:
  // How many pauses of each kind lie behind.
  struct State {
    uint64_t losses = 0;
    size_t samples = 0;

    bool operator==(const State&) const = default;
  };

  // The first chunk follows a gap. There is more trace beyond the span, for looking ahead.
  TraceFeed(const Recording& recording, const recording::Queue& queue, Span span);

  // For iptng_stream_params, with the feed as `data`. A Failure passes through the decoder.
  static int get_trace(iptng_chunk* chunk, void* feed);

  // Both come before the first chunk.
  void pause_for_records();
  void resume(const State& state);  // The first chunk continues the bytes before it.

  [[nodiscard]] const State& state() const { return state_; }

  // For when the decoder has no data. Each ends a pause, if that is its cause.
  const recording::Loss* pass_loss();
  bool pass_sample();

  // The sample whose trace is being read. Null after the last, and outside sample mode.
  [[nodiscard]] const recording::Timeline::TraceSample* sample() const {
    return state_.samples < samples_.size() ? &samples_[state_.samples] : nullptr;
  }

  // perf counts padding and the start of the first snapshot in the offsets that it prints.
  [[nodiscard]] uint64_t perfs_offset(uint64_t offset) const;

 private:
  void read(iptng_chunk& chunk);
  [[nodiscard]] bool has_ended() const { return offset_ == queue_.trace_size; }

  const Recording& recording_;
  const recording::Queue& queue_;
  uint64_t offset_;  // Of the next chunk.
  uint64_t end_;
  uint64_t piece_index_ = 0;
  recording::Piece piece_;  // The one with that offset, or else the last.
  std::vector<uint8_t> chunk_;
  bool follows_gap_ = true;

  bool pauses_ = false;
  std::span<const recording::Timeline::TraceSample> samples_;
  State state_;
};

}  // namespace iptng::replay
