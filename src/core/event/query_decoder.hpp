#pragma once

#include "event/event_stream.hpp"

namespace iptng {

// The event stream, for a caller who follows the code and asks at each branch. Successful calls
// return pt_status_flag bits.
class QueryDecoder {
 public:
  // `config` must outlive the decoder.
  QueryDecoder(const pt_config& config, EventOptions options) : stream_(config, options) {}

  // `ip` may be null.
  [[nodiscard]] int sync_forward(uint64_t* ip) { return begin(stream_.sync_forward(), ip); }
  [[nodiscard]] int sync_backward(uint64_t* ip);
  [[nodiscard]] int sync_set(uint64_t* ip, uint64_t offset) {
    return begin(stream_.sync_set(offset), ip);
  }

  [[nodiscard]] int conditional_branch(int& taken) {
    if (buffered_count_ == 0) return refill_and_take(taken);
    return take(taken);
  }
  [[nodiscard]] int indirect_branch(uint64_t& ip);
  [[nodiscard]] int event(pt_event& event);

  // The clock at the last answer.
  [[nodiscard]] const Time& time() const { return time_; }
  [[nodiscard]] const EventDecoder& events() const { return stream_.decoder(); }

 private:
  static constexpr unsigned buffer_capacity = 64;

  int take(int& taken) {
    const unsigned left = --buffered_count_;
    const int flags = head_flags_ * static_cast<int>(left == 0);  // A branch would mispredict.
    taken = static_cast<int>(buffered_ >> left & 1);
    return flags;
  }

  int begin(EventStream::Start start, uint64_t* ip);
  int refill_and_take(int& taken);
  int refill_carefully_and_take(int& taken);
  void buffer_outcomes();
  void advance();
  void note_head();
  [[nodiscard]] int refusal() const;

  // Outcomes of TNTs that the stream has moved past. The newest is bit 0.
  uint64_t buffered_ = 0;
  unsigned buffered_count_ = 0;
  int head_flags_ = 0;  // The status whenever no outcomes are buffered.
  Time time_;
  EventStream stream_;
};

}  // namespace iptng
