#pragma once

#include "event/event_decoder.hpp"
#include "platform/compiler.hpp"

namespace iptng {

// The events of a trace, read one ahead. The *head* is the first that has not been used up.
// Branches are kept as bits or an address, so that the common case builds no pt_event.
class EventStream {
 public:
  enum class Kind : uint8_t {
    branch,          // A TNT with outcomes left; or else a TIP that has an address.
    used_tnt,        // A TNT whose outcomes are all taken.
    suppressed_tip,  // A TIP without an address.
    event,
    error,  // Also the end of the trace.
  };

  // The result of a sync call. After an error, the head is -pte_nosync.
  struct Start {
    int error = 0;
    std::optional<uint64_t> ip{};  // Where execution is, if tracing is on.
  };

  // `config` must outlive the stream.
  EventStream(const pt_config& config, EventOptions options)
      : decoder_(config, options), config_(&config) {}

  [[nodiscard]] Start sync_forward() { return begin(decoder_.sync_forward()); }
  [[nodiscard]] Start sync_backward();
  [[nodiscard]] Start sync_set(uint64_t offset) { return begin(decoder_.sync_set(offset)); }

  // Replaces the head with the next event.
  void advance() {
    if (advance_to_branch() || advance_past_filler()) {
      kind_ = Kind::branch;
    } else {
      advance_carefully();
    }
  }

  // The steps of advance(), for a caller whose head is a branch and who must not call a function in
  // the common case. The first two leave the head alone unless they find another branch.
  bool advance_to_branch() {
    if (!decoder_.next_branch(branch_)) return false;
    // Field by field: a CYC may just have written `tsc`, and a wider load would wait for that
    // store.
    const Time& now = decoder_.time();
    time_ = {
        .tsc = now.tsc, .lost_cyc = now.lost_cyc, .absolute = now.absolute, .ratio = now.ratio};
    return true;
  }
  [[IPTNG_ALWAYS_INLINE]] bool advance_past_filler() {
    decoder_.skip_filler();
    return advance_to_branch();
  }
  void advance_carefully();

  // The processor may write a branch's TIP behind a TNT that also has outcomes of later branches.
  // If the event behind the head is a TIP, this removes it. Returns 0 or an error.
  [[nodiscard]] int take_deferred_tip(uint64_t& target);

  // The head must be a branch, and the decoder able to pause.
  [[nodiscard]] Bookmark pause() const { return decoder_.pause(branch_.outcomes); }
  void resume(const Bookmark& bookmark) {
    decoder_.resume(bookmark);
    branch_.outcomes = bookmark.outcomes;
    time_ = decoder_.time();
    if (!has_outcomes()) advance();
  }

  void skip_repeated_headers(Position limit) { decoder_.skip_repeated_headers(limit); }

  // Turns a TIP into a tick at `ip`, with the same time.
  void replace_with_tick(uint64_t ip);

  // Takes an outcome, and leaves the TNT as the head even if that was its last.
  bool take_outcome() {
    const bool taken = branch_.outcomes.take();
    if (branch_.outcomes.empty()) kind_ = Kind::used_tnt;
    return taken;
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_tnt() const { return kind_ == Kind::used_tnt || has_outcomes(); }
  [[nodiscard]] bool is_tip() const { return kind_ == Kind::suppressed_tip || has_target(); }
  [[nodiscard]] bool is_event() const { return kind_ == Kind::event; }
  [[nodiscard]] bool is_error() const { return kind_ == Kind::error; }
  [[nodiscard]] bool ended() const { return is_error() && error_ == -pte_eos; }
  [[nodiscard]] bool has_outcomes() const { return !branch_.outcomes.empty(); }
  [[nodiscard]] bool has_target() const { return kind_ == Kind::branch && !has_outcomes(); }

  // The head. Which of these applies depends on its kind. Whoever takes the last of the outcomes
  // must call advance().
  Outcomes& outcomes() { return branch_.outcomes; }
  [[nodiscard]] uint64_t target() const { return branch_.target; }
  pt_event& event() { return decoder_.event(); }
  [[nodiscard]] const pt_event& event() const { return decoder_.event(); }
  [[nodiscard]] int error() const { return error_; }

  // The clock at the packet that gave the head.
  [[nodiscard]] const Time& time() const { return time_; }

  [[nodiscard]] const EventDecoder& decoder() const { return decoder_; }

  [[nodiscard]] uint64_t sync_offset() const { return offset_of(decoder_.sync_position()); }

 private:
  Start begin(int status);
  [[nodiscard]] Start find_start(bool header_has_events) const;
  [[nodiscard]] uint64_t offset_of(Position position) const {
    return static_cast<uint64_t>(position - config_->begin);
  }

  Branch branch_;
  Time time_;
  Kind kind_ = Kind::error;
  int error_ = -pte_nosync;
  EventDecoder decoder_;
  const pt_config* config_;
};

}  // namespace iptng
