#include "replay/serial/lane.hpp"

namespace iptng::recording::serial {

Lane::Lane(const Recording& recording, const Mappings& mappings, const Machine& machine,
           const Queue& queue, const iptng_stream_params& params)
    : recording_(recording),
      mappings_(mappings),
      machine_(machine),
      queue_(queue),
      params_(params),
      thread_(machine.nobody()) {}

void Lane::open() {
  const Settings& settings = recording_.settings;
  iptng_stream_params params = params_;
  params.data = this;
  params.get_trace = [](iptng_chunk* chunk, void* data) {
    static_cast<Lane*>(data)->read(*chunk);  // A Failure passes through the decoder.
    return 0;
  };
  if (!settings.filters.empty()) {
    params.pgd_ip = [](uint64_t ip, void* data) -> int {
      return static_cast<const Lane*>(data)->is_filtered_out(ip);
    };
  }
  stream_.reset(iptng_stream_alloc(&params));
  if (!stream_) throw std::bad_alloc();
}

void Lane::close() {
  stream_.reset();
  image_.reset();
  chunk_ = std::vector<uint8_t>();
}

void Lane::close_if_done() {
  if (bytes_read_ == queue_.trace_size) close();
}

uint64_t Lane::find_first_time() {
  open();
  const iptng_state* state = &next();
  while (state->error != iptng_error_no_data && (state->error != 0 || state->timestamp == 0)) {
    if (state->error == iptng_error_no_memory) throw std::bad_alloc();
    state = &next();
  }
  const uint64_t time = state->error == 0 ? state->timestamp : 0;
  close();
  unread_ = {};
  last_psb_ = {};
  pieces_read_ = bytes_read_ = 0;
  return time;
}

void Lane::attach(ThreadRef thread, ImageRef image) {
  if (!stream_) open();
  iptng_stream_set_image(stream_.get(), image.get());
  thread_ = std::move(thread);
  image_ = std::move(image);
}

void Lane::read(iptng_chunk& chunk) {
  if (unread_.size == 0) {
    if (pieces_read_ == queue_.pieces.count) return;
    unread_ = recording_.contents.queues.piece(queue_, pieces_read_++);
  }
  if (unread_.buffer_nr > last_allowed_) return;
  if (pauses_at_losses_ && losses_taken_ < unread_.losses_before) return;

  chunk_.resize(std::min<uint64_t>(unread_.size, 64 << 10));
  recording_.contents.bytes.read(unread_.position, chunk_);
  chunk = {.buf = chunk_.data(),
           .len = chunk_.size(),
           .consecutive = unread_.offset != 0,
           .ref_timestamp = unread_.reference,
           .trace_nr = unread_.buffer_nr + 1,
           .starts_at_packet = unread_.follows_loss};
  unread_.position += chunk.len;
  unread_.offset += chunk.len;
  unread_.size -= chunk.len;
  bytes_read_ += chunk.len;
}

// perf prints the offset of a PSB, and counts padding and the start of the first snapshot in it.
const iptng_state& Lane::with_perfs_offset(const iptng_state& psb) {
  while (last_psb_.end <= psb.psb_offset && last_psb_.pieces < pieces_read_) {
    const Piece piece = recording_.contents.queues.piece(queue_, last_psb_.pieces++);
    last_psb_.end += piece.size;
    last_psb_.surplus = piece.surplus_before;
  }
  last_psb_.state = psb;
  last_psb_.state.psb_offset += last_psb_.surplus;
  return last_psb_.state;
}

const Loss* Lane::take_loss() {
  const uint64_t reached = unread_.size != 0 ? unread_.losses_before : queue_.losses;
  if (!pauses_at_losses_ || losses_taken_ >= reached) return nullptr;
  return &queue_.loss_list[losses_taken_++];
}

bool Lane::is_filtered_out(uint64_t ip) const {
  const auto& filters = recording_.settings.filters;
  if (ip >= kernel_start) return perf::is_filtered_out(filters, {}, ip);
  const Mapping* const mapping = find(mappings_, machine_, *thread_->process, ip);
  return mapping != nullptr && perf::is_filtered_out(filters, mapping->binary->name,
                                                     ip - mapping->start + mapping->offset);
}

}  // namespace iptng::recording::serial
