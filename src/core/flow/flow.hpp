// Events and code to the blocks that were executed.
//
// The *head* is the first event of the stream that has not been used up, and the *position* is the
// address of the next instruction. If the head is a TNT or TIP, the next block is *free*: it goes
// to the next branch that needs trace, and the head says where that leads. Any other head *guides*
// the block to the place where that event belongs, and is then *announced* with pts_event_pending.
//
// There are three ways to take a block, with the same results. A caller tries them in order:
//
//   linked_run(), execute()   The run is linked and the head is a branch. A few loads; no calls.
//   find_run(), complete()    The block is a predecoded run, but it has to be looked up, decoded or
//                             checked against the callback, or something else needs care.
//   walk()                    One instruction at a time from memory, by all the rules.
//
// The first leaves its position linked only if the head is again a branch. The others, and
// everything else that changes state, unlink it. So a linked position is the only condition that it
// must test.
//
// Results are pt_status_flag bits or an error.
#pragma once

#include <vector>

#include "code/navigator.hpp"
#include "event/event_stream.hpp"
#include "flow/loop_guard.hpp"
#include "flow/placement.hpp"
#include "platform/compiler.hpp"

namespace iptng {

struct FlowOptions {
  EventOptions events;
  RunShape shape;
  bool tick_events = false;
  // libipt announces a few events only with an empty block, which a caller who reads single
  // instructions would get as an error. This announces them in time.
  bool no_empty_blocks = false;
};

// Where a caller that has followed the trace by itself, from Flow::pause(), gives it back.
struct Handover {
  Bookmark bookmark;
  uint64_t ip = 0;
  Asid asid{};
  std::span<const uint64_t> returns{};  // Oldest first.
  bool after_branch = true;             // If false, tracing has just been enabled at `ip`.
};

class Flow {
 public:
  struct Walked {
    int status;
    bool unreadable = false;  // The error is about the code at the position, behind the block.
  };

  // `config` must outlive the flow, and `image` its use.
  Flow(const pt_config& config, FlowOptions options, Image& image)
      : stream_(config, options.events),
        code_(image, options.shape),
        config_(config),
        options_(options) {}

  // sync.cpp
  [[nodiscard]] int sync_forward() { return start(stream_.sync_forward()); }
  [[nodiscard]] int sync_backward() { return start(stream_.sync_backward()); }
  [[nodiscard]] int sync_set(uint64_t offset) { return start(stream_.sync_set(offset)); }
  [[nodiscard]] int resync();

  // Whether a caller may take over the trace from here: the position, the return stack and a
  // bookmark are then all the state there is.
  [[nodiscard]] bool can_pause() const {
    return stream_.kind() == EventStream::Kind::branch && state_.tracing && events().can_pause();
  }
  [[nodiscard]] Bookmark pause() const { return stream_.pause(); }
  [[nodiscard]] int resume(const Handover& handover);
  void skip_repeated_headers(Position limit) { stream_.skip_repeated_headers(limit); }

  // runs.cpp. A run stays valid until the next call of find_run() or walk().
  [[nodiscard]] const Run* linked_run() const { return code_.linked_run(); }
  [[nodiscard]] int execute(const Run& run);
  // Executes linked runs, and has each described in the next `item`, until that is at `end`.
  template <class Item, class Describe>
  [[nodiscard]] int execute_many(Item*& item, const Item* end, Describe describe);
  [[nodiscard]] const Run* find_run();
  [[nodiscard]] int complete(const Run& run);
  void prefetch() const { code_.prefetch(); }

  // walk.cpp. If there is a `listing`, the block's instructions are appended to it.
  [[nodiscard]] Walked walk(pt_block& block, std::vector<pt_insn>* listing);

  // events.cpp. `event` can be filled even with an error, which is then about what follows it.
  [[nodiscard]] int event(pt_event& event);

  void move_to(uint64_t ip) { code_.move_to(ip); }
  void set_image(Image& image) { code_.set_image(image); }
  void set_asid(const Asid& asid) {
    code_.set_asid(asid);
    code_.unlink();
  }

  [[nodiscard]] const EventDecoder& events() const { return stream_.decoder(); }
  [[nodiscard]] bool trace_has_ended() const { return stream_.ended(); }
  [[nodiscard]] const pt_event* next_event() const {
    return stream_.is_event() ? &stream_.event() : nullptr;
  }
  [[nodiscard]] bool is_tracing() const { return state_.tracing; }
  [[nodiscard]] uint64_t position() const { return code_.position(); }
  [[nodiscard]] const ReturnStack& returns() const { return code_.returns(); }
  [[nodiscard]] Asid asid() const { return code_.asid(); }
  [[nodiscard]] pt_exec_mode mode() const { return code_.mode(); }
  [[nodiscard]] bool speculative() const { return state_.speculative; }

  // Whether a direct branch can turn tracing off without giving an address.
  [[nodiscard]] bool skl014_applies() const {
    return config_.errata.skl014 && config_.addr_filter.config.addr_cfg != 0;
  }

  // The time of the last event or branch packet used up, with the ratio of the last cbr event
  // fetched.
  [[nodiscard]] Time time() const {
    Time time = time_;
    time.ratio = state_.ratio;
    return time;
  }

 private:
  // An instruction that has been reported, and that the position stays on while events bind to it.
  struct Held {
    x86::Instruction insn;
    uint64_t bound_types;  // One bit for each pt_event_type.
  };

  // What a sync call resets, besides the stream, the navigator and the time.
  struct State {
    bool tracing = false;
    bool speculative = false;
    bool announced = false;  // The caller has been told that an event is pending.
    bool exhausted = false;  // The first branch beyond the end of the trace has been reported.
    uint16_t ratio = 0;
    std::optional<Held> held;
    std::optional<uint64_t> since_anchor;  // Instructions since the place that TRIG counts from.

    // These keep resync() from trying the same place twice.
    bool resync_stopped_at_head = false;
    bool failed_since_resync = false;
    Position resync_restarted_at = nullptr;
  };

  class Walker;

  // sync.cpp
  int start(EventStream::Start start);
  std::optional<int> resync_at_head(bool failed);
  std::optional<int> resync_at_event(pt_event& event);

  // runs.cpp
  void enter(const Run& run) {
    code_.memory().uses().note(run.isid);
    push_calls(run);
  }
  void push_calls(const Run& run) {
    if (run.call_count == 0) [[likely]]
      return;
    for (const Link& call : run.calls()) code_.returns().push(call);
  }
  int cut_short(const Run& run);
  int execute_deferred(const Run& run);
  int finish_carefully(const Run& run);
  int advance_past_filler();
  int advance_carefully();
  int exhaust() {
    state_.exhausted = true;
    return -pte_eos;
  }
  int finish_free_block(const x86::Instruction& branch);
  int resolve(const x86::Instruction& branch);
  int disable_at(const x86::Instruction& branch);
  void correct_bdm64();
  LoopGuard::Progress progress() { return {events().progress(), stream_.outcomes()}; }

  // events.cpp
  int status(bool announce = false);
  int fail(int error);
  int announce_if_due();
  std::optional<int> deal_with_held();
  int is_due(const Placement& placement);
  bool correct_skd022();
  [[nodiscard]] bool owes_tick() const;
  int tick_from_tnt(pt_event& event);
  int apply(pt_event& event);
  void apply_address_space(const pt_event& event);
  void retire();
  void move_anchor(const pt_event& event);

  Time time_;
  EventStream stream_;
  Navigator code_;
  State state_;
  LoopGuard guard_;
  const pt_config& config_;
  FlowOptions options_;
};

// Every call here is a tail call, so that a caller can be a leaf function.
[[IPTNG_ALWAYS_INLINE]] inline int Flow::execute(const Run& run) {
  using x86::Successor;
  enter(run);
  Outcomes& outcomes = stream_.outcomes();
  if (run.exit == Successor::conditional) [[likely]] {
    if (outcomes.empty()) [[unlikely]]
      return finish_carefully(run);
    code_.follow(run.next[outcomes.take() ? 1 : 0]);
  } else if (run.exit < Successor::conditional) {
    return cut_short(run);
  } else if (outcomes.empty()) {
    code_.follow(stream_.target());
  } else if (run.exit == Successor::near_return) {
    if (!outcomes.front() || code_.returns().empty()) [[unlikely]]
      return finish_carefully(run);
    outcomes.take();
    code_.follow(code_.returns().pop());
  } else {
    return execute_deferred(run);
  }
  if (!outcomes.empty()) return 0;
  time_ = stream_.time();
  return stream_.advance_to_branch() ? 0 : advance_past_filler();
}

// It is execute() in a loop, with the position and the outcomes in registers. Between two
// conditional branches none of the caller's code runs, and execution stays in one section. So
// nothing needs to be checked or noted there.
template <class Item, class Describe>
[[IPTNG_ALWAYS_INLINE]] inline int Flow::execute_many(Item*& item, const Item* end,
                                                      Describe describe) {
  for (const Run* run = nullptr; item != end && (run = linked_run()) != nullptr;) {
    code_.memory().uses().note(run->isid);
    describe(*run, *item++);
    if (run->exit == x86::Successor::conditional && stream_.has_outcomes()) {
      Outcomes outcomes = stream_.outcomes();
      const Link* position = nullptr;
      for (;;) {
        push_calls(*run);
        position = &run->next[outcomes.take() ? 1 : 0];
        if (outcomes.empty()) [[unlikely]] {
          stream_.outcomes() = outcomes;
          time_ = stream_.time();
          if (!stream_.advance_to_branch() && !stream_.advance_past_filler()) [[unlikely]] {
            code_.follow(*position);
            return advance_carefully();
          }
          outcomes = stream_.outcomes();
          if (outcomes.empty()) {
            run = nullptr;
            break;
          }
        }
        run = position->run();
        if (run->kind != Run::Kind::in_section || item == end) [[unlikely]] {
          run = nullptr;
          break;
        }
        describe(*run, *item++);
        if (run->exit != x86::Successor::conditional) [[unlikely]]
          break;
      }
      stream_.outcomes() = outcomes;
      code_.follow(*position);
      if (run == nullptr) continue;
    }
    if (const int status = execute(*run); status != 0) return status;
  }
  return 0;
}

}  // namespace iptng
