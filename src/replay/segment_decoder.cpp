#include "replay/segment_decoder.hpp"

#include <bit>

namespace iptng::replay {
namespace {

using recording::kernel_start;
using InsnBytes = decltype(QueueState::last_insn);

// The trace has been silent about time, and perf trusts its estimate more.
bool enters_user_space(const iptng_state& state) {
  return (state.from_ip == 0 || state.from_ip >= kernel_start) && state.to_ip != 0 &&
         state.to_ip < kernel_start;
}

bool is_interruption(const iptng_state& state) {
  return (state.flags & (iptng_flag_async | iptng_flag_abort_tx)) != 0;
}

// As Interest defines it.
bool is_plain_branch(const iptng_state& state) {
  return state.types == iptng_state_branch && !is_interruption(state) && state.from_ip != 0 &&
         state.to_ip != 0 && (state.from_ip ^ state.to_ip) < kernel_start;
}

// Whether the instruction that runs next may still follow from the edge's branch. It does after an
// interrupt that is not traced, if that returns to the same address in the same process.
bool survives(QueueState::OpenEdge& edge, const iptng_state& state, uint32_t process) {
  if ((state.types & iptng_state_branch) == 0) return true;
  if (state.from_ip == 0) {
    return std::exchange(edge.interruption, std::nullopt) == std::pair(state.to_ip, process);
  }
  if (!is_interruption(state)) return (state.types & iptng_state_trace_end) == 0;
  edge.interruption = {state.from_ip, process};
  return (state.flags & iptng_flag_async) != 0 && (state.types & iptng_state_trace_end) != 0;
}

}  // namespace

SegmentDecoder::SegmentDecoder(Shared& shared, const QueuePlan& queue, Span span)
    : shared_(shared),
      plan_(shared.plan),
      interest_(plan_.request.interest),
      queue_plan_(queue),
      end_(span.end),
      feed_(plan_.recording, *queue.queue, span),
      tracker_(plan_.recording, *queue.queue),
      decoder_(callbacks(), this) {
  sample_.queue = queue.number;
  sample_.cpu = queue.queue->cpu;
  sample_.last_insn = &last_insn_;
  if (!queue.is_timed()) feed_.pause_for_records();
}

SegmentDecoder::SegmentDecoder(Shared& shared, const QueuePlan& queue, const ColdStart& start,
                               uint64_t end)
    : SegmentDecoder(shared, queue, Span{start.offset, end}) {
  decoder_.start_at(start.offset);
  if (queue.is_timed()) {
    queue_.time = start.offset == 0 || start.tsc == 0 ? queue.first_time : start.tsc;
    tracker_.start_at_time(queue_.time, start.follows_switch_to);
  } else {
    start_timeless_turn();
  }
  adopt_view();
}

SegmentDecoder::SegmentDecoder(Shared& shared, const QueuePlan& queue, const Seam& start,
                               uint64_t end)
    : SegmentDecoder(shared, queue, Span{start.offset() + psb_size, end}) {
  decoder_.resume(start.decoder);
  feed_.resume(start.feed);
  if (queue.is_timed()) {
    tracker_.resume(start.thread);
  } else {
    start_timeless_turn();
  }
  adopt_view();
  queue_ = start.queue;
  last_insn_ = std::bit_cast<iptng_insn>(queue_.last_insn);
  sampled_at_ = -queue_.unsampled;
}

iptng_stream_params SegmentDecoder::callbacks() {
  iptng_stream_params params = plan_.params;
  params.data = this;
  params.get_trace = [](iptng_chunk* chunk, void* self) {
    return TraceFeed::get_trace(chunk, &static_cast<SegmentDecoder*>(self)->feed_);
  };
  if (!plan_.recording.settings.filters.empty()) {
    params.pgd_ip = [](uint64_t ip, void* data) -> int {
      const auto& self = *static_cast<const SegmentDecoder*>(data);
      return self.plan_.recording.is_filtered_out(self.view_.space, ip);
    };
  }
  return params;
}

// In sample mode, the trace is that of its sample's thread.
void SegmentDecoder::start_timeless_turn() {
  if (const auto* const sample = feed_.sample()) {
    tracker_.start_at_record(sample->stamp.record, sample->tid);
  } else {
    tracker_.start_at_record(plan_.last_turn_of(*queue_plan_.queue).record - 1, std::nullopt);
  }
}

std::optional<Seam> SegmentDecoder::seam() const {
  if (has_ended_) return std::nullopt;
  Seam seam{decoder_.seam(), tracker_.state(), feed_.state(), queue_};
  seam.queue.last_insn = std::bit_cast<InsnBytes>(last_insn_);
  seam.queue.is_error_selected &= seam.decoder.is_lost;
  const bool has_periods = plan_.params.period_type != iptng_period_none;
  seam.queue.unsampled = has_periods ? decoder_.instructions() - sampled_at_ : 0;
  return seam;
}

Totals SegmentDecoder::totals() {
  return {decoder_.instructions(), decoder_.clock().cycles(), selected_};
}

SegmentDecoder::Stop SegmentDecoder::decode(Worker& worker, Batch& batch, size_t batch_size) {
  worker_ = &worker;
  batch_ = &batch;
  batch_size_ = batch_size;
  const uint64_t start = decoder_.offset();
  const Stop stop = run();
  batch.trace_size = decoder_.offset() - start;
  worker.statistics.bytes += batch.trace_size;
  return stop;
}

void SegmentDecoder::warm_up(Worker& worker) { run_silently(worker, Mode::warm_up); }

void SegmentDecoder::take_back(Worker& worker, uint64_t errors) {
  last_error_ = errors;
  run_silently(worker, Mode::take_back);
}

void SegmentDecoder::run_silently(Worker& worker, Mode mode) {
  Batch unused;
  mode_ = mode;
  decode(worker, unused, SIZE_MAX);
}

SegmentDecoder::Stop SegmentDecoder::run() {
  for (;;) {
    if (has_unreported_error_) {
      if (errors_ == last_error_) return Stop::finished;
      if (batch_->size() >= batch_size_) return Stop::full;
      if (!may_report_error()) return Stop::asking;
      on_error(decoder_.state());
    }
    if (has_ended_ || decoder_.is_at_seam(end_)) {
      if (std::ranges::binary_search(queue_plan_.spans, end_, {}, &Span::end)) leave();
      return Stop::finished;
    }
    if (shared_.is_cancelled.load(std::memory_order_relaxed)) return Stop::full;
    if (batch_->size() >= batch_size_ && !interest_.counts) return Stop::full;
    if (may_go_fast()) go_fast();
    step();
  }
}

void SegmentDecoder::step() {
  const uint64_t start = decoder_.offset();
  const bool was_recovering = decoder_.is_recovering();
  const bool has_state = decoder_.step();
  const iptng_state& state = decoder_.state();
  const bool is_bad_packet = has_state && state.error == iptng_error_bad_packet;
  count_bytes(decoder_.offset() - start, was_recovering && queue_.is_error_selected);
  if (is_bad_packet && !was_recovering && is_walk_selected()) ++batch_->problems.undecodable_size;

  if (decoder_.is_searching()) {
    queue_.edge.reset();
    queue_.arrival = 0;
  }
  if (has_state && state.error == iptng_error_none) return on_state(state);
  settle_walk(is_walk_selected());
  if (!has_state) return;
  if (state.error == iptng_error_no_data) return on_no_data();
  if (state.error == iptng_error_no_memory) throw std::bad_alloc();
  queue_.edge.reset();
  if (queue_.time != 0 && state.timestamp == 0 && !queue_.has_time) return;
  ++errors_;
  has_unreported_error_ = true;
}

// The instructions of a walk have the time that the queue had before it, but the last may use a
// packet, and so have a later time or another thread. That one is settled afterwards.
iptng_error SegmentDecoder::walk(iptng_insn& insn, uint64_t& count, uint64_t& ip, uint64_t until,
                                 uint64_t limit) {
  const bool is_selected = is_walk_selected();
  settle_walk(is_selected);
  if (!decoder_.sees_code()) {
    return ip == until && until != 0 ? iptng_error_none : iptng_error_no_code;
  }
  worker_->graph.look_at(view_, decoder_.mode());
  const iptng_error error = walk_.go(worker_->graph, decoder_.mode(), insn, ip, until, limit);
  count = walk_.instructions();
  if (count == 0) return error;

  worker_->statistics.careful_instructions += count;
  close_edge(walk_.first_address(), is_selected);
  walks_edge_.reset();
  if (insn.branch != iptng_branch_none) walks_edge_ = {ip, ExecutedEdge::kind_of(insn.op)};
  has_unsettled_walk_ = true;
  was_walk_selected_ = is_selected;
  if (is_selected && count > 1) {
    selected_ += count - 1;
    queue_.is_inside = true;
  }
  return error;
}

void SegmentDecoder::read(uint64_t address, std::span<uint8_t> bytes) {
  gather(worker_->graph, address, bytes);
}

void SegmentDecoder::settle_walk(bool is_last_selected) {
  if (!std::exchange(has_unsettled_walk_, false)) return;
  if (is_last_selected) {
    ++selected_;
    queue_.is_inside = true;
  }
  // The graph still looks at the view under which the code was read.
  if (weight() != 0) walk_.count(worker_->graph, was_walk_selected_, is_last_selected, weight());
  if (interest_.counts) queue_.edge = walks_edge_;
}

void SegmentDecoder::on_state(const iptng_state& state) {
  const uint64_t earlier = queue_.time;
  uint64_t time = earlier;
  if (earlier != 0 && state.timestamp != 0) {
    queue_.has_time = true;
    time = enters_user_space(state) ? state.est_timestamp : std::max(earlier, state.timestamp);
    time = std::max<uint64_t>(time, 1);
  } else if (earlier != 0 && !queue_.has_time) {
    settle_walk(false);
    return queue_.edge.reset();
  }
  if (time != 0 && tracker_.reach(time)) adopt_view();
  const bool is_selected = is_selected_at(time);
  if (!is_selected) leave();
  queue_.time = time;
  wait_for(time);
  settle_walk(is_selected);
  if (queue_.edge && !survives(*queue_.edge, state, view_.thread->process)) queue_.edge.reset();

  if (state.from_ip != 0 && interest_.instruction_bytes) last_insn_ = state.insn;
  const bool is_sample = (state.types & iptng_state_instruction) != 0;
  const uint64_t period =
      is_sample ? state.instructions - std::exchange(sampled_at_, state.instructions) : 0;
  const bool restates_cbr = owes_frequency(state.cbr);
  if (restates_cbr) queue_.cbr_in_range = state.cbr;
  if (is_selected && formats()) {
    if (restates_cbr || is_wanted(state)) {
      iptng_state changed;
      Sample& sample = describe(&state);
      sample.period = period;
      if (interest_.exact_cycles) describe_cycles(sample);
      const bool is_psb = (state.types & iptng_state_psb_evt) != 0;
      if (is_psb || restates_cbr) sample.state = &(changed = state);
      if (is_psb) changed.psb_offset = feed_.perfs_offset(state.psb_offset);
      if (restates_cbr) changed.types |= iptng_state_cbr_chg;
      worker_->formatter->on_sample(sample, batch_->output);
    } else if (interest_.clock && time != earlier) {
      worker_->formatter->on_time(nanoseconds(), selected_, batch_->output);
    }
  }
  queue_.has_state = true;
  queue_.is_inside |= is_selected;
  if (is_selected && interest_.function_changes && (state.types & iptng_state_branch) != 0) {
    queue_.arrival = state.to_ip;
  }
  hand_over(state);
}

bool SegmentDecoder::owes_frequency(uint32_t cbr) const {
  return interest_.frequency && !plan_.request.selection.times.empty() && interval_.is_selected &&
         cbr != queue_.cbr_in_range;
}

bool SegmentDecoder::is_wanted(const iptng_state& state) {
  if (!is_plain_branch(state) || interest_.has(static_cast<iptng_op>(state.insn.op))) return true;
  if (!interest_.function_changes) return false;
  const void* const source = function_at(state.from_ip);
  return source != function_at(queue_.arrival) || source != function_at(state.to_ip);
}

// Returns false if only the merge can tell whether perf reports the error.
bool SegmentDecoder::may_report_error() {
  if (is_repeated_) return true;
  const iptng_state& state = decoder_.state();
  missing_file_ =
      state.error != iptng_error_no_code
          ? std::nullopt
          : shared_.missing_files.file_of(plan_.recording.timeline.find(view_.space, state.from_ip),
                                          view_.thread->pid);
  if (missing_file_ && formats() && !shared_.missing_files.is_silent(*missing_file_)) return false;
  is_repeated_ = missing_file_.has_value();
  return true;
}

// As in perf, an error does not wait for its time.
void SegmentDecoder::on_error(const iptng_state& state) {
  has_unreported_error_ = false;
  const bool is_repeated = *std::exchange(is_repeated_, std::nullopt);
  const bool moves_time = queue_.time != 0 && state.timestamp != 0 && !is_repeated;
  const uint64_t time = moves_time ? std::max<uint64_t>(state.est_timestamp, 1) : queue_.time;
  const bool is_selected = is_selected_at(time);
  if (!is_selected) leave();
  queue_.time = time;
  queue_.arrival = 0;
  queue_.is_inside |= is_selected;
  queue_.is_error_selected = is_selected;
  last_insn_ = {};

  if (is_selected) {
    const recording::Mapping* const mapping =
        plan_.recording.timeline.find(view_.space, state.from_ip);
    batch_->problems.add(
        {static_cast<iptng_error>(state.error),
         mapping != nullptr ? &plan_.recording.binaries.look_up(*mapping) : nullptr,
         state.from_ip >= kernel_start,
         queue_.has_jumped_to_null && state.from_ip < null_page_size &&
             state.error == iptng_error_no_code},
        {1, {nanoseconds(), queue_plan_.number}, state.from_ip});
  }
  if (formats() && (is_selected || (interest_.all_errors && interval_.is_selected))) {
    Sample& sample = describe(&state);
    sample.is_repeated = is_repeated;
    worker_->formatter->on_sample(sample, batch_->output);
  }
  hand_over(state);
}

void SegmentDecoder::on_no_data() {
  if (const recording::Loss* const loss = feed_.pass_loss()) {
    Sample sample = describe(nullptr);
    sample.cpu = loss->cpu;
    sample.view = plan_.recording.timeline.view(loss->tid, tracker_.moment());
    const bool is_selected = plan_.request.selection.has_thread(loss->pid, loss->tid);
    if (is_selected)
      batch_->problems.add({iptng_error_lost, nullptr, false}, {1, {0, sample.queue}});
    if (formats() && (is_selected || interest_.all_errors)) {
      format_recorded_error(sample, iptng_error_lost, 0, 0, *worker_->formatter, batch_->output);
    }
  } else if (feed_.pass_sample()) {
    start_timeless_turn();
    adopt_view();
    const auto* const sample = feed_.sample();
    add_barrier(Barrier::Kind::before_record, sample != nullptr ? sample->stamp.record : never);
  } else {
    leave();
    has_ended_ = true;
  }
}

void SegmentDecoder::hand_over(const iptng_state& state) {
  queue_.trace_nr = state.trace_nr;
  if (state.error != iptng_error_none || (state.types & iptng_state_branch) != 0) {
    queue_.has_jumped_to_null = jumps_to_null(state) && !plan_.recording.is_raw;
  }
  const ThreadTracker::Handover handover = tracker_.pass(state, queue_.time);
  if (!handover.ends_turn) return;
  adopt_view();
  if (handover.awaited_record) {
    add_barrier(Barrier::Kind::after_record, *handover.awaited_record);
  } else {
    add_barrier(Barrier::Kind::new_turn, queue_.time);
    waited_for_ = queue_.time;
  }
}

// The fast path must see no change of thread, code or selection, and no state that would be
// dropped.
bool SegmentDecoder::may_go_fast() {
  constexpr uint64_t least_gain = 16;  // Instructions. For fewer it is not worth starting.
  if (interest_.exact_cycles) return false;
  if (!decoder_.is_plain() || !tracker_.state().sync.is_idle() || !queue_.has_state) return false;
  if (plan_.params.period_type != iptng_period_none && decoder_.quiet_span() < least_gain) {
    return false;
  }
  if (queue_.time == 0) return true;
  const uint64_t time = std::max(queue_.time, decoder_.time());
  const uint64_t latest = std::max(time, decoder_.clock().now());
  (void)is_selected_at(time);
  if (owes_frequency(decoder_.clock().cbr())) return false;
  // After an error the queue's time is an estimate, which the sideband has not caught up with.
  return latest < std::min(tracker_.until(), interval_.end) && queue_.time >= interval_.first &&
         waited_for_ == queue_.time;
}

void SegmentDecoder::go_fast() {
  const bool is_timed = queue_.time != 0;
  const bool is_selected = is_selected_at(queue_.time);
  const bool is_heard = is_selected && formats();
  const bool wants_branches =
      interest_.calls || interest_.returns || interest_.jumps || interest_.function_changes;
  const FastPath::Task task{
      .until = is_timed ? std::min(tracker_.until(), interval_.end) : never,
      .weight = is_selected ? weight() : 0,
      .notes_wanted = is_heard && wants_branches,
      .notes_times = is_timed && formats() && (plan_.keeps_turns || (is_heard && interest_.clock)),
      .time = queue_.time,
      .function = is_heard && interest_.function_changes ? function_at(queue_.arrival) : nullptr};

  stream::Decoder::Plain plain = decoder_.lend();
  const uint64_t first_address = plain.ip;
  const uint64_t first_instruction = plain.instructions;
  const uint64_t first_offset = decoder_.offset();
  worker_->graph.look_at(view_, decoder_.mode());
  const FastPath::Result result = worker_->fast_path.run(plain, task);
  ++worker_->statistics.exits[static_cast<size_t>(result.exit)];
  if (result.last.node == nullptr) return;

  decoder_.take_back(plain);
  count_bytes(decoder_.offset() - first_offset, false);
  deliver(result, plain.flags, first_instruction);
  const uint64_t instructions = plain.instructions - first_instruction;
  worker_->statistics.fast_instructions += instructions;
  if (is_selected) {
    selected_ += instructions;
    queue_.is_inside = true;
  }
  if (interest_.counts) {
    close_edge(first_address, is_selected);
    queue_.edge = {result.last.source(), ExecutedEdge::kind_of(result.last.node->op)};
  }
  if (const FastPath::Branch& taken = result.last_taken; taken.node != nullptr) {
    if (interest_.instruction_bytes) last_insn_ = worker_->graph.last_instruction(*taken.node);
    if (!is_selected) leave();
    if (is_selected && interest_.function_changes) queue_.arrival = taken.target;
    if (is_timed) {
      queue_.time = std::max(queue_.time, taken.time);
      tracker_.reach(queue_.time);
      wait_for(queue_.time);
    }
  }
}

// Makes the states that the decoder would have made.
void SegmentDecoder::deliver(const FastPath::Result& result, uint32_t flags,
                             uint64_t first_instruction) {
  if (result.noted.empty()) return;
  const bool is_selected = is_selected_at(queue_.time);
  if (interest_.function_changes && is_selected) return deliver_in_brief(result, first_instruction);
  iptng_state state = decoder_.state();
  state.types = iptng_state_branch;
  state.flags = flags;
  state.error = iptng_error_none;
  Sample& sample = describe(&state);
  Formatter& formatter = *worker_->formatter;
  for (const FastPath::NotedBranch& branch : result.noted) {
    if (move_time_to(branch.time)) sample.time = nanoseconds();
    sample.selected = selected_ + (branch.instructions - first_instruction);
    if (!branch.is_wanted || !is_selected) {
      if (interest_.clock && is_selected)
        formatter.on_time(sample.time, sample.selected, batch_->output);
      continue;
    }
    state.from_ip = branch.source();
    state.to_ip = branch.target;
    state.timestamp = branch.time;
    state.est_timestamp = branch.time + decoder_.clock().estimate(branch.time_instructions);
    state.instructions = branch.instructions;
    state.cycles = branch.cycles;
    state.offset = branch.offset;
    state.insn = worker_->graph.last_instruction(*branch.node);
    if (interest_.instruction_bytes) last_insn_ = state.insn;
    formatter.on_sample(sample, batch_->output);
  }
}

void SegmentDecoder::deliver_in_brief(const FastPath::Result& result, uint64_t first_instruction) {
  Formatter& formatter = *worker_->formatter;
  Output& output = batch_->output;
  const uint64_t selected_before = selected_ - first_instruction;
  uint64_t time = nanoseconds();
  for (const FastPath::NotedBranch& branch : result.noted) {
    if (move_time_to(branch.time)) time = nanoseconds();
    const uint64_t selected = selected_before + branch.instructions;
    if (branch.is_wanted) {
      const Node& node = *branch.node;
      formatter.on_branch(
          view_,
          {branch.source(), branch.target, node.labels.last(), branch.next->labels.first(), time,
           selected, node.last_size, node.op, !node.is_direct()},
          output);
    } else if (interest_.clock) {
      formatter.on_time(time, selected, output);
    }
  }
}

// For a branch of the fast path. Returns whether the time has moved.
inline bool SegmentDecoder::move_time_to(uint64_t tsc) {
  if (tsc <= queue_.time || queue_.time == 0) return false;
  queue_.time = tsc;
  if (!plan_.is_solo) wait_for(tsc);
  return true;
}

void SegmentDecoder::adopt_view() {
  const recording::View& next = tracker_.view();
  if (next.thread != view_.thread) {
    leave();
    is_thread_selected_ = plan_.request.selection.has_thread(next.thread->pid, next.thread->tid);
  }
  view_ = next;
}

void SegmentDecoder::leave() {
  queue_.arrival = 0;
  if (std::exchange(queue_.is_inside, false) && interest_.clock && formats()) {
    worker_->formatter->on_leave(describe(nullptr), batch_->output);
  }
}

bool SegmentDecoder::is_selected_at(uint64_t tsc) {
  if (tsc < interval_.first || tsc >= interval_.end) {
    interval_ = tsc != 0 ? plan_.interval_around(tsc) : Plan::Interval{};
  }
  return interval_.is_selected && is_thread_selected_;
}

// Whether an instruction that ran now, and was a sample, would be.
bool SegmentDecoder::is_walk_selected() {
  if (queue_.time == 0) return is_selected_at(0);
  return (queue_.has_time || decoder_.time() != 0) &&
         is_selected_at(std::max(queue_.time, decoder_.time()));
}

void SegmentDecoder::close_edge(uint64_t to, bool is_selected) {
  const auto edge = std::exchange(queue_.edge, std::nullopt);
  if (!edge || edge->interruption || !is_selected || weight() == 0) return;
  if (edge->kind == ExecutedEdge::Kind::other && !interest_.addresses) return;
  CodeGraph& graph = worker_->graph;
  graph.count({graph.locate(edge->from), graph.locate(to), edge->kind}, weight());
}

void SegmentDecoder::wait_for(uint64_t tsc) {
  if (std::exchange(waited_for_, tsc) == tsc) return;
  std::vector<Barrier>& barriers = batch_->barriers;
  // With nothing to deliver in between, it is enough to wait for the later of two times.
  if (!plan_.keeps_turns && !barriers.empty() && barriers.back().kind == Barrier::Kind::time &&
      barriers.back().position == batch_->output.size()) {
    barriers.back().due = std::max(barriers.back().due, tsc);
  } else {
    add_barrier(Barrier::Kind::time, tsc);
  }
}

void SegmentDecoder::add_barrier(Barrier::Kind kind, uint64_t due) {
  if (formats())
    batch_->barriers.push_back({due, static_cast<uint32_t>(batch_->output.size()), kind});
}

void SegmentDecoder::count_bytes(uint64_t size, bool are_undecodable) {
  if (size == 0 || !is_selected_at(queue_.time)) return;
  batch_->problems.trace_size += size;
  if (are_undecodable) batch_->problems.undecodable_size += size;
}

// Address 0 stands for no place, which is in a function of its own.
const void* SegmentDecoder::function_at(uint64_t address) {
  return address != 0 ? worker_->formatter->label_at(view_, address).function : this;
}

uint64_t SegmentDecoder::nanoseconds() const {
  return queue_.time != 0 ? plan_.recording.settings.clock.to_time(queue_.time) : 0;
}

uint64_t SegmentDecoder::weight() const {
  if (!interest_.counts || mode_ == Mode::warm_up) return 0;
  return mode_ == Mode::decode ? 1 : UINT64_MAX;
}

// With a threshold, a packet can be long after the last CYC without getting one of its own.
void SegmentDecoder::describe_cycles(Sample& sample) const {
  const perf::Event* const event = plan_.recording.settings.event;
  const bool has_threshold =
      event != nullptr && (event->attributes.config & perf::pt_config_bit::cyc_threshold_mask) != 0;
  const stream::Decoder::Cycles& cycles = decoder_.reached_cycles();
  sample.cycles = cycles.count;
  sample.are_cycles_exact =
      plan_.recording.may_have_cyc()
          ? cycles.instructions == decoder_.instructions() && (cycles.is_adjacent || !has_threshold)
          : cycles.instructions_at_time == decoder_.instructions();
}

Sample& SegmentDecoder::describe(const iptng_state* state) {
  sample_.view = view_;
  sample_.time = nanoseconds();
  sample_.state = state;
  sample_.selected = selected_;
  sample_.period = 0;
  sample_.is_first = !queue_.has_state;
  sample_.follows_gap = state != nullptr && queue_.has_state && state->trace_nr != queue_.trace_nr;
  sample_.is_repeated = false;
  return sample_;
}

}  // namespace iptng::replay
