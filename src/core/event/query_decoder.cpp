#include "event/query_decoder.hpp"

#include <algorithm>

#include "platform/compiler.hpp"

namespace iptng {

int QueryDecoder::begin(EventStream::Start start, uint64_t* ip) {
  buffered_count_ = 0;
  time_ = {};
  note_head();
  if (start.error < 0) return start.error;
  if (!start.ip) return head_flags_ | pts_ip_suppressed;
  if (ip != nullptr) *ip = *start.ip;
  return head_flags_;
}

// libipt drops the flags here.
int QueryDecoder::sync_backward(uint64_t* ip) {
  return std::min(begin(stream_.sync_backward(), ip), 0);
}

void QueryDecoder::note_head() {
  if (stream_.ended()) {
    head_flags_ = pts_eos;
  } else {
    head_flags_ = stream_.is_event() || stream_.is_error() ? pts_event_pending : 0;
  }
}

void QueryDecoder::advance() {
  stream_.advance();
  note_head();
}

int QueryDecoder::refusal() const { return stream_.is_error() ? stream_.error() : -pte_bad_query; }

void QueryDecoder::buffer_outcomes() {
  const pt_packet_tnt tnt = stream_.outcomes().packet();
  buffered_ = buffered_ << tnt.bit_size | tnt.payload;
  buffered_count_ += tnt.bit_size;
}

int QueryDecoder::refill_and_take(int& taken) {
  time_ = stream_.time();
  if (!stream_.has_outcomes()) return refusal();
  buffer_outcomes();
  return stream_.advance_to_branch() ? take(taken) : refill_carefully_and_take(taken);
}

[[IPTNG_NOINLINE]] int QueryDecoder::refill_carefully_and_take(int& taken) {
  if (!stream_.advance_past_filler()) {
    stream_.advance_carefully();
    note_head();
  }
  return take(taken);
}

int QueryDecoder::indirect_branch(uint64_t& ip) {
  // The TIP may have been deferred behind the outcomes of later branches.
  if (stream_.has_outcomes()) {
    if (buffered_count_ + stream_.outcomes().packet().bit_size > buffer_capacity)
      return -pte_overflow;
    buffer_outcomes();
    advance();
  }
  if (!stream_.is_tip()) return refusal();
  const bool has_target = stream_.has_target();
  if (has_target) ip = stream_.target();
  time_ = stream_.time();
  advance();
  return (buffered_count_ == 0 ? head_flags_ : 0) | (has_target ? 0 : pts_ip_suppressed);
}

int QueryDecoder::event(pt_event& event) {
  if (buffered_count_ != 0) return -pte_bad_query;
  if (!stream_.is_event()) return refusal();
  std::memcpy(&event, &stream_.event(), sizeof event);
  time_ = stream_.time();
  advance();
  return head_flags_;
}

}  // namespace iptng
