// Where the event decoder is, and moving it to a PSB.
//
// While decoding, the cursor is only a lower bound: the PADs behind an event are skipped, and a PSB
// there is noticed, when someone asks. That keeps both out of the fast path.
#include "event/event_decoder.hpp"
#include "packet/parse.hpp"
#include "packet/psb_search.hpp"

namespace iptng {

Position EventDecoder::position() const {
  if (cursor_ != nullptr) cursor_ = next_packet_start(*config_, cursor_);
  return cursor_;
}

Position EventDecoder::sync_position() const {
  const Position at = position();
  return at != nullptr && is_psb(at, config_->end) ? at : sync_;
}

Position EventDecoder::read_mark() const {
  Position at = position();
  pt_packet packet;
  return at != nullptr && parse_packet(*config_, at, packet) >= 0 ? at : position();
}

// A bookmark before a TIP has that TIP read again, which is harmless: the last address is the same.
Bookmark EventDecoder::pause(Outcomes outcomes) const {
  return {.position = outcomes.empty() ? cursor_ : position_,
          .last_ip = last_ip_,
          .timing = timing_,
          .mode = mode_ ? pt_get_exec_mode(&*mode_) : ptem_unknown,
          .outcomes = outcomes};
}

void EventDecoder::resume(const Bookmark& bookmark) {
  if (position_ != bookmark.position) cursor_ = position_ = bookmark.position;
  last_ip_ = bookmark.last_ip;
  timing_ = bookmark.timing;
}

// Resets the decoder's state, but keeps the positions that a caller can ask for.
void EventDecoder::forget() {
  sync_ = sync_position();
  quick_end_ = nullptr;
  last_ip_ = {};
  timing_ = Timing(*config_, options_.ignore_cyc);
  error_ = -pte_nosync;
  tracing_ = overflowed_ = passed_corrupt_tma_ = last_is_at_once_ = false;
  mode_.reset();
  taken_ = ready_count_ = 0;
  waiting_.clear();
}

int EventDecoder::start_at(Position start) {
  forget();
  if (start == nullptr) return -pte_eos;
  sync_ = position_ = start;
  error_ = 0;
  pt_packet packet;
  const int size = read_packet(packet);
  if (size < 0) return size;
  if (packet.type == ppt_psb) return error_ = read_header();
  position_ = cursor_;
  return packet.type == ppt_invalid ? -pte_internal : -pte_nosync;
}

int EventDecoder::sync_set(uint64_t offset) { return start_at(position_at(*config_, offset)); }

int EventDecoder::sync_forward() {
  const Position from = forward_search_start(*config_, read_mark(), sync_position());
  return start_at(find_psb_forward(*config_, from));
}

// Picks the last PSB whose header, or its failure, lies wholly before the read mark.
int EventDecoder::sync_backward() {
  const Position bound = cursor_ == nullptr ? config_->end : read_mark();
  for (Position psb = find_psb_backward(*config_, bound); psb != nullptr;
       psb = find_psb_backward(*config_, psb)) {
    const int status = start_at(psb);
    if (read_mark() < bound) return status;
    cursor_ = psb;
  }
  return start_at(nullptr);
}

}  // namespace iptng
