#include "perf/data/lane.hpp"

namespace iptng::perf {
namespace {

constexpr size_t chunk_memory = 16 << 20;  // Shared by all queues.
constexpr size_t min_chunk_size = 4 << 10;
constexpr size_t max_chunk_size = 256 << 10;

uint32_t stream_flags(const Recording& recording) {
  constexpr uint8_t goldmont = 92;
  const Settings& settings = recording.settings;
  uint32_t flags = iptng_stream_host_only;
  if (settings.cpu.family == 6 && settings.cpu.model == goldmont)
    flags |= iptng_stream_fup_with_nlip;
  if (recording.has_option(iptng_perf_psb_only)) return flags | iptng_stream_psb_only;
  if (recording.has_option(iptng_perf_quick) || settings.lacks_tnt) flags |= iptng_stream_quick;
  return flags;
}

}  // namespace

Lane::Lane(const Recording& recording, const Machine& machine, const Queue& queue)
    : recording_(recording), machine_(machine), queue_(queue), thread_(machine.nobody()) {}

void Lane::open() {
  const Settings& settings = recording_.settings;
  iptng_stream_params params{};
  params.size = sizeof params;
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
  params.return_compression = settings.has(iptng_perf_has_return_compression);
  params.branch_enable = settings.has(iptng_perf_has_branches);
  params.period = recording_.info.period;
  params.period_type = recording_.period_type;
  params.max_non_turbo_ratio = settings.max_non_turbo_ratio;
  params.mtc_period = settings.mtc_period;
  params.tsc_ctc_ratio_n = settings.tsc_ctc_ratio_n;
  params.tsc_ctc_ratio_d = settings.tsc_ctc_ratio_d;
  params.flags = stream_flags(recording_);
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

  const size_t share = bytes_read_ == 0 ? 0 : chunk_memory / recording_.info.queue_count;
  chunk_.resize(std::min(unread_.size, std::clamp(share, min_chunk_size, max_chunk_size)));
  recording_.contents.bytes.read(unread_.position, chunk_);
  chunk = {.buf = chunk_.data(),
           .len = chunk_.size(),
           .consecutive = unread_.offset != 0,
           .ref_timestamp = unread_.reference,
           .trace_nr = unread_.buffer_nr + 1};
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
  const Mapping* const mapping = machine_.find(*thread_->process, ip);
  return mapping != nullptr && perf::is_filtered_out(filters, mapping->binary->name,
                                                     ip - mapping->start + mapping->offset);
}

}  // namespace iptng::perf
