// One queue on its way through a stream decoder.
#pragma once

#include "recording/recording.hpp"
#include "replay/serial/images.hpp"

namespace iptng::recording::serial {

class Lane {
 public:
  Lane(const Recording& recording, const Mappings& mappings, const Machine& machine,
       const Queue& queue, const iptng_stream_params& params);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  [[nodiscard]] const Queue& queue() const { return queue_; }

  // The time of the first state that has one, or 0. It leaves the lane at its start, and small.
  uint64_t find_first_time();

  // Decodes under this thread and its code from now on. Must come before next().
  void attach(ThreadRef thread, ImageRef image);
  const iptng_state& next() {
    const iptng_state& state = *iptng_stream_next(stream_.get());
    return (state.types & iptng_state_psb_evt) == 0 ? state : with_perfs_offset(state);
  }

  // Holds back the buffers that follow this one.
  void allow_up_to(uint64_t buffer_nr) { last_allowed_ = buffer_nr; }

  // Makes the trace pause at each loss, so that it can be reported in its place.
  void pause_at_losses() { pauses_at_losses_ = true; }

  // For after iptng_error_no_data. Returns the loss that the trace paused at, if any, and lets it
  // go on.
  const Loss* take_loss();

  // Frees the decoder, if it has had all the trace.
  void close_if_done();

 private:
  void open();
  void close();
  void read(iptng_chunk& chunk);
  const iptng_state& with_perfs_offset(const iptng_state& psb);
  [[nodiscard]] bool is_filtered_out(uint64_t ip) const;

  const Recording& recording_;
  const Mappings& mappings_;
  const Machine& machine_;
  const Queue& queue_;
  iptng_stream_params params_;
  ThreadRef thread_;
  ImageRef image_;
  std::unique_ptr<iptng_stream, void (*)(iptng_stream*)> stream_{nullptr, iptng_stream_free};
  std::vector<uint8_t> chunk_;

  Piece unread_;  // What is left of the current piece.
  uint64_t pieces_read_ = 0;
  uint64_t bytes_read_ = 0;
  uint64_t last_allowed_ = UINT64_MAX;
  uint64_t losses_taken_ = 0;
  bool pauses_at_losses_ = false;

  struct {
    iptng_state state;
    uint64_t pieces;  // Up to the one that holds it.
    uint64_t end;     // Of those, as the decoder counts.
    uint64_t surplus;
  } last_psb_{};
};

}  // namespace iptng::recording::serial
