#include "replay/trace_feed.hpp"

namespace iptng::replay {

TraceFeed::TraceFeed(const Recording& recording, const recording::Queue& queue, Span span)
    : recording_(recording), queue_(queue), offset_(span.begin), end_(span.end) {
  if (queue.trace_size == 0) return;
  piece_index_ = recording.contents.queues.piece_at(queue, offset_);
  piece_ = recording.contents.queues.piece(queue, piece_index_);
}

int TraceFeed::get_trace(iptng_chunk* chunk, void* feed) {
  static_cast<TraceFeed*>(feed)->read(*chunk);
  return 0;
}

void TraceFeed::pause_for_records() {
  pauses_ = true;
  samples_ = recording_.timeline.samples_of(queue_);
  if (offset_ == 0) return;
  const auto is_behind = [&](const auto& sample) { return sample.buffer_nr < piece_.buffer_nr; };
  state_ = {
      piece_.losses_before,
      static_cast<size_t>(std::ranges::partition_point(samples_, is_behind) - samples_.begin())};
}

void TraceFeed::resume(const State& state) {
  state_ = state;
  follows_gap_ = false;
}

void TraceFeed::read(iptng_chunk& chunk) {
  // Chunks start small, because many readers want only the first few packets.
  constexpr size_t min_size = 2 << 10;
  constexpr size_t max_size = 64 << 10;
  if (has_ended() || (pauses_ && state_.losses < piece_.losses_before)) return;
  if (sample() != nullptr && piece_.buffer_nr > sample()->buffer_nr) return;

  const uint64_t skipped = offset_ - piece_.queue_offset;
  const uint64_t wanted = std::min<uint64_t>(end_ - std::min(end_, offset_), 4 * chunk_.capacity());
  chunk_.resize(std::min<uint64_t>({piece_.size - skipped, wanted + min_size, max_size}));
  recording_.contents.bytes.read(piece_.position + skipped, chunk_);
  chunk = {.buf = chunk_.data(),
           .len = chunk_.size(),
           .consecutive = !std::exchange(follows_gap_, false) && piece_.offset + skipped != 0,
           .ref_timestamp = piece_.reference,
           .trace_nr = recording_.is_raw ? 0 : piece_.first_buffer_nr + 1,
           .starts_at_packet = piece_.follows_loss && skipped == 0};
  offset_ += chunk.len;
  if (skipped + chunk.len == piece_.size && !has_ended()) {
    piece_ = recording_.contents.queues.piece(queue_, ++piece_index_);
  }
}

const recording::Loss* TraceFeed::pass_loss() {
  const uint64_t reached = has_ended() ? queue_.losses : piece_.losses_before;
  return pauses_ && state_.losses < reached ? &queue_.loss_list[state_.losses++] : nullptr;
}

bool TraceFeed::pass_sample() {
  if (has_ended() || sample() == nullptr) return false;
  ++state_.samples;
  return true;
}

uint64_t TraceFeed::perfs_offset(uint64_t offset) const {
  if (offset >= piece_.queue_offset) return offset + piece_.surplus_before;
  const recording::Queues& queues = recording_.contents.queues;
  return offset + queues.piece(queue_, queues.piece_at(queue_, offset)).surplus_before;
}

}  // namespace iptng::replay
