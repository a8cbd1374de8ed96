#include "replay/fast_path.hpp"

namespace iptng::replay {

// One run. It is a local variable and all its methods are inlined, so the members that a
// conditional branch needs are registers. Such a branch is three quarters of all, and takes about
// twenty instructions, because all else is derived when it is needed.
template <FastPath::Work work>
class FastPath::Loop {
 public:
  // What the loop stores of each branch.
  struct Passed {
    CodeGraph::Position from;
    uint64_t time = 0;
    uint64_t indirect_target = 0;
  };
  using LastBranches = std::array<Passed, 2>;  // Not taken, and taken.

  [[gnu::always_inline]] Loop(FastPath& owner, stream::Decoder::Plain& decoder, const Task& task,
                              CodeGraph::Position start, LastBranches& last)
      : owner_(owner),
        decoder_(decoder),
        task_(task),
        last_(last),
        here_(start),
        outcomes_(decoder.outcomes),
        tip_(decoder.tip.value_or(0)),
        packet_size_(
            static_cast<uint8_t>(decoder.reader.input().offset() - decoder.reader.offset())),
        since_packet_(unreached | (decoder.idle == stream::IdleBranches() ? 0 : many_direct)),
        sample_at_(decoder.instructions),
        clock_set_at_(decoder.instructions - decoder.clock_instructions),
        now_(decoder.clock.now()),
        old_time_(decoder.time),
        old_time_set_at_(decoder.instructions - decoder.time_instructions),
        weight_(task.weight),
        noted_time_(task.notes_times ? task.time : never),
        function_(task.function),
        noted_(owner.noted_.data()) {
    load_window();
    allow_for_samples();
  }

  [[gnu::always_inline]] Result run() {
    while ((tip_ != 0 ? walk_to_tip() : use_outcomes()) && read_packet()) {
    }
    give_back();
    const Passed& last = last_[was_taken_ ? 1 : 0];
    if (work == Work::count && last.from.node != nullptr) take_back_edge(*last.from.node);
    return {exit_, describe(last), describe(last_[1]), {owner_.noted_.data(), noted_}};
  }

 private:
  using Kind = Node::Branch;
  static constexpr bool notes = work == Work::note || work == Work::note_functions;

  // The bits of since_packet_, which every branch that uses a packet clears.
  static constexpr unsigned unreached = 1;    // The branches still have old_time_.
  static constexpr unsigned one_direct = 2;   // There has been one direct branch,
  static constexpr unsigned many_direct = 4;  // or more, and then decoder_.idle is up to date.

  // Always returns false.
  [[gnu::always_inline]] bool leave(Exit exit) {
    exit_ = exit;
    return false;
  }

  [[nodiscard, gnu::always_inline]] uint64_t instructions() const {
    return sample_at_ - static_cast<uint64_t>(allowance_);
  }
  [[nodiscard, gnu::always_inline]] uint64_t time() const {
    return (since_packet_ & unreached) != 0 ? old_time_ : now_;
  }
  [[nodiscard, gnu::always_inline]] uint64_t time_set_at() const {
    return (since_packet_ & unreached) != 0 ? old_time_set_at_ : clock_set_at_;
  }

  [[gnu::always_inline]] void allow_for_samples() {
    const uint64_t done = instructions();
    const uint64_t span = decoder_.sampler.quiet_span(done, now_ + (done - clock_set_at_));
    allowance_ = static_cast<int64_t>(std::min<uint64_t>(span, INT64_MAX));
    sample_at_ = done + static_cast<uint64_t>(allowance_);
  }

  // Reading packets.

  [[gnu::always_inline]] void load_window() {
    const stream::Input& input = decoder_.reader.input();
    next_ = input.begin();
    roomy_end_ = input.size() < max_packet_size ? next_ : input.end() - max_packet_size;
    offset_bias_ = input.offset() - reinterpret_cast<uintptr_t>(next_);
  }

  [[gnu::always_inline]] void pass(size_t size, bool is_cyc = false) {
    next_ += size;
    packet_size_ = static_cast<uint8_t>(size);
    was_cyc_ = is_cyc;
  }

  // The address in the TIP at `at`, without using it. 0 if that is no TIP, or has none.
  [[nodiscard, gnu::always_inline]] uint64_t peek_tip(Position at) const {
    if ((*at & opcode::ip_mask) != opcode::tip || first_byte_sizes[*at] < 2) return 0;
    return LastIp(decoder_.last_ip).update(*at >> 5U, load_word(at + 1));
  }

  [[gnu::always_inline]] void pass_tip(uint64_t address) {
    decoder_.last_ip.update(pt_ipc_full, address);
    pass(first_byte_sizes[*next_]);
  }

  // Reads up to the next TNT or TIP.
  [[gnu::always_inline]] bool read_packet() {
    while (next_ < roomy_end_) {
      const uint8_t first = *next_;
      if (is_short_tnt(first)) [[likely]] {
        outcomes_ = Outcomes::of_short_tnt(first);
        pass(1);
        return true;
      }
      if (is_cyc(first)) {
        if (!read_cyc()) return false;
      } else if ((tip_ = peek_tip(next_)) != 0) {
        pass_tip(tip_);
        return true;
      } else if (first == opcode::pad) {
        next_ = skip_pads(next_, roomy_end_);
      } else if (first == opcode::mtc && decoder_.params.period_type != iptng_period_mtc) {
        if (!read_mtc()) return false;
      } else {
        return read_long_tnt();
      }
    }
    return leave(Exit::chunk);
  }

  [[gnu::always_inline]] bool read_long_tnt() {
    const uint64_t word = load_word(next_);
    const uint64_t marked = word >> 16;
    if ((word & 0xffff) != (extended::tnt_64 << 8 | opcode::extended) || marked < 2) {
      return leave(Exit::packet);
    }
    outcomes_ = Outcomes(tnt_from_marked(marked));
    pass(8);
    return true;
  }

  // Whether it has one byte or two is hard to predict, so that takes no branch.
  [[gnu::always_inline]] bool read_cyc() {
    const unsigned is_long = *next_ >> 2U & 1;
    const unsigned second = next_[1] & (0 - is_long);
    if ((second & 1) != 0) [[unlikely]]
      return leave(Exit::packet);
    const uint64_t cycles = *next_ >> 3U | second << 4;
    pass(1 + is_long, true);
    return !decoder_.clock.on_cyc(cycles) || on_time_set();
  }

  // The clock looks ahead from an MTC, and that may move the window.
  [[gnu::always_inline]] bool read_mtc() {
    const uint8_t payload = next_[1];
    decoder_.reader.move_behind(next_ + 2, 2, false, was_cyc_);
    const bool is_set = decoder_.clock.on_mtc(payload, decoder_.reader);
    load_window();
    was_cyc_ = false;
    return !is_set || on_time_set();
  }

  [[gnu::always_inline]] bool on_time_set() {
    old_time_ = time();
    old_time_set_at_ = time_set_at();
    since_packet_ |= unreached;
    now_ = decoder_.clock.now();
    clock_set_at_ = instructions();
    if (decoder_.params.period_type == iptng_period_ticks) allow_for_samples();
    return now_ < task_.until || leave(Exit::time);
  }

  // Executing nodes. Each of these returns false if it has left the loop.

  [[gnu::always_inline]] bool use_outcomes() {
    do {
      Node& node = *here_.node;
      if (allowance_ <= node.instructions) [[unlikely]]
        return leave(Exit::sample);
      if (node.branch == Kind::conditional) [[likely]] {
        if (!take_conditional(node)) return false;
      } else if (!(node.is_direct()           ? take_direct(node)
                   : node.branch == Kind::ret ? take_compressed_return(node)
                                              : take_deferred_tip(node))) {
        return false;
      }
    } while (!outcomes_.empty());
    return true;
  }

  [[gnu::always_inline]] bool walk_to_tip() {
    for (;;) {
      Node& node = *here_.node;
      if (allowance_ <= node.instructions) return leave(Exit::sample);
      if (node.branch == Kind::conditional) return leave(Exit::mismatch);
      if (!node.is_direct()) break;
      if (!take_direct(node)) return false;
    }
    const uint64_t target = tip_;
    const CodeGraph::Position next = owner_.graph_.jump_to(target);
    if (!may_enter(next)) return false;
    tip_ = 0;
    since_packet_ = 0;
    return finish_indirect(*here_.node, next, target);
  }

  [[gnu::always_inline]] bool take_conditional(Node& node) {
    const bool taken = outcomes_.front();
    CodeGraph::Position next{node.next[taken ? 1 : 0], here_.base};
    if (next.node == nullptr && !follow(taken, next)) [[unlikely]]
      return false;
    outcomes_.take();
    since_packet_ = 0;
    return finish(node, taken, next, now_, node.target() + here_.base);
  }

  [[gnu::always_inline]] bool take_direct(Node& node) {
    const uint64_t target = node.target() + here_.base;
    const bool is_first = since_packet_ < one_direct;
    stream::IdleBranches idle;
    if (!is_first && (idle = idle_branches()).is_endless_with(target)) return leave(Exit::mismatch);
    CodeGraph::Position next{node.next[1], here_.base};
    if (next.node == nullptr && !follow(true, next)) [[unlikely]]
      return false;
    if (!is_first) decoder_.idle = idle;
    since_packet_ |= is_first ? one_direct : many_direct;
    if (node.branch == Kind::call) decoder_.calls.push(node.end + here_.base);
    return finish(node, true, next, time(), target);
  }

  [[gnu::always_inline]] bool take_compressed_return(Node& node) {
    const uint64_t target = decoder_.calls.top();
    if (!outcomes_.front() || target == 0 || decoder_.params.return_compression == 0) [[unlikely]]
      return leave(Exit::mismatch);
    const CodeGraph::Position next = owner_.graph_.jump_to(target);
    if (!may_enter(next)) return false;
    outcomes_.take();
    since_packet_ = 0;
    return finish_indirect(node, next, target);
  }

  // The processor has put the TIP behind the TNT that is in use. It does not move the time.
  [[gnu::always_inline]] bool take_deferred_tip(Node& node) {
    const Position at =
        next_ < roomy_end_ && *next_ == opcode::pad ? skip_pads(next_, roomy_end_) : next_;
    if (at >= roomy_end_) return leave(Exit::chunk);
    const uint64_t target = peek_tip(at);
    if (target == 0) return leave(Exit::mismatch);
    const CodeGraph::Position next = owner_.graph_.jump_to(target);
    if (!may_enter(next)) return false;
    next_ = at;
    pass_tip(target);
    since_packet_ &= unreached;
    return finish_indirect(node, next, target);
  }

  [[gnu::always_inline]] bool follow(bool taken, CodeGraph::Position& next) {
    next = owner_.graph_.follow(here_, taken);
    if (!may_enter(next)) return false;
    if (work == Work::count && here_.node->next[taken ? 1 : 0] == nullptr) {
      here_.node->counts[taken ? 1 : 0] -= weight_;  // finish() will add it.
      count_unlinked(*here_.node, *next.node);
    }
    return true;
  }

  [[gnu::always_inline]] bool may_enter(const CodeGraph::Position& next) {
    if (next.node == nullptr) [[unlikely]]
      return leave(Exit::code);
    return (next.base ^ here_.base) < recording::kernel_start || leave(Exit::crossing);
  }

  [[gnu::always_inline]] bool finish_indirect(Node& node, const CodeGraph::Position& next,
                                              uint64_t target) {
    if (node.branch == Kind::ret) decoder_.calls.pop();
    if (node.branch == Kind::indirect_call) decoder_.calls.push(node.end + here_.base);
    if (work == Work::count) count_unlinked(node, *next.node);
    last_[1].indirect_target = target;
    return move_on(node, true, next, time(), target);
  }

  [[gnu::always_inline]] bool finish(Node& node, bool taken, const CodeGraph::Position& next,
                                     uint64_t time, uint64_t target) {
    if (work == Work::count) node.counts[taken ? 1 : 0] += weight_;
    return move_on(node, taken, next, time, target);
  }

  [[gnu::always_inline]] bool move_on(Node& node, bool taken, const CodeGraph::Position& next,
                                      uint64_t time, uint64_t target) {
    const uint64_t base = here_.base;
    Passed& last = last_[taken ? 1 : 0];
    last.from.node = &node;
    last.from.base = base;
    last.time = time;
    was_taken_ = taken;
    allowance_ -= node.instructions;
    here_ = next;
    if constexpr (notes) return note({&node, node.end + base, target, time}, taken);
    return true;
  }

  // Counting and noting.

  [[gnu::always_inline]] void count_unlinked(Node& node, const Node& next) {
    node.counts[2] += weight_;
    count_edge(node, next, weight_);
  }

  [[gnu::always_inline]] void count_edge(const Node& node, const Node& next, uint64_t weight) {
    if (owner_.interest_.addresses || ExecutedEdge::kind_of(node.op) != ExecutedEdge::Kind::other) {
      owner_.graph_.count_edge(node, next, weight);
    }
  }

  // An edge counts only if the instruction at its end runs, which an interrupt can prevent.
  [[gnu::always_inline]] void take_back_edge(Node& node) {
    const size_t way = was_taken_ ? 1 : 0;
    if (node.next[way] == nullptr) return count_edge(node, *here_.node, -weight_);
    node.counts[way] -= weight_;
    node.counts[2] += weight_;
  }

  [[gnu::always_inline]] bool note(const Branch& branch, bool taken) {
    bool is_wanted = branch.node->is_wanted;
    if constexpr (work == Work::note_functions) {
      const void* const source = branch.node->labels.functions[1];
      const void* const target = here_.node->labels.functions[0];
      is_wanted |= (source != function_) | (source != target);
      function_ = taken ? target : function_;
    }
    if (!(taken & (is_wanted | (branch.time > noted_time_)))) [[likely]]
      return true;
    noted_time_ = std::max(noted_time_, branch.time);
    NotedBranch& noted = *noted_++;
    static_cast<Branch&>(noted) = branch;
    noted.next = here_.node;
    noted.instructions = instructions();
    noted.is_wanted = is_wanted;
    if constexpr (work == Work::note) {
      noted.time_instructions = instructions() - time_set_at();
      noted.cycles = decoder_.clock.cycles();
      noted.offset = reinterpret_cast<uintptr_t>(next_) + offset_bias_ - packet_size_;
    }
    return noted_ != owner_.noted_.data() + owner_.noted_.size() || leave(Exit::output);
  }

  // Ending.

  [[nodiscard, gnu::always_inline]] stream::IdleBranches idle_branches() const {
    if ((since_packet_ & many_direct) != 0) return decoder_.idle;
    stream::IdleBranches idle;
    if ((since_packet_ & one_direct) != 0) (void)idle.is_endless_with(0);  // It ignores the first.
    return idle;
  }

  static Branch describe(const Passed& passed) {
    const auto [node, base] = passed.from;
    if (node == nullptr) return {};
    return {node, node->end + base,
            node->is_direct() ? node->target() + base : passed.indirect_target, passed.time};
  }

  [[gnu::always_inline]] void give_back() {
    decoder_.reader.move_behind(next_, packet_size_, was_cyc_, false);
    decoder_.ip = here_.node->start() + here_.base;
    decoder_.outcomes = outcomes_;
    decoder_.tip = tip_ != 0 ? std::optional(tip_) : std::nullopt;
    decoder_.idle = idle_branches();
    decoder_.instructions = instructions();
    decoder_.clock_instructions = instructions() - clock_set_at_;
    decoder_.time = time();
    decoder_.time_instructions = instructions() - time_set_at();
  }

  FastPath& owner_;
  stream::Decoder::Plain& decoder_;
  const Task& task_;
  LastBranches& last_;
  CodeGraph::Position here_;  // The node to execute next.
  bool was_taken_ = false;
  Exit exit_ = Exit::packet;

  Position next_ = nullptr;       // The first byte that is unread.
  Position roomy_end_ = nullptr;  // No packet that starts below it is cut off.
  uint64_t offset_bias_ = 0;      // From a byte's address in memory to its offset.
  Outcomes outcomes_;
  uint64_t tip_;         // 0 if none is waiting.
  uint8_t packet_size_;  // These two are of the last packet.
  bool was_cyc_ = false;
  unsigned since_packet_;

  int64_t allowance_ = 0;  // Instructions until a sample may be due,
  uint64_t sample_at_;     // and their total then.
  uint64_t clock_set_at_;  // Also a total of instructions.
  uint64_t now_;
  uint64_t old_time_;
  uint64_t old_time_set_at_;

  uint64_t weight_;
  uint64_t noted_time_;
  const void* function_;
  NotedBranch* noted_;
};

template <FastPath::Work work>
[[gnu::noinline]] FastPath::Result FastPath::run_loop(stream::Decoder::Plain& decoder,
                                                      const Task& task, CodeGraph::Position start) {
  typename Loop<work>::LastBranches last;
  return Loop<work>(*this, decoder, task, start, last).run();
}

FastPath::Result FastPath::run(stream::Decoder::Plain& decoder, const Task& task) {
  if (decoder.tip == 0U) return {Exit::crossing};
  const CodeGraph::Position start = graph_.entry(decoder.ip);
  if (start.node == nullptr) return {Exit::code};
  if (task.weight != 0) return run_loop<Work::count>(decoder, task, start);
  if (!task.notes_wanted && !task.notes_times) return run_loop<Work::walk>(decoder, task, start);
  return interest_.function_changes ? run_loop<Work::note_functions>(decoder, task, start)
                                    : run_loop<Work::note>(decoder, task, start);
}

}  // namespace iptng::replay
