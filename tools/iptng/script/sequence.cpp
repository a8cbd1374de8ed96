#include "iptng/script/sequence.hpp"

#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

using Source = Event::Source;

// A stored line. Its call chain, its instruction and its details follow, padded to whole words.
struct Stored {
  static constexpr uint16_t no_callchain = UINT16_MAX;

  uint16_t zero;  // Where a BriefBranch has its flags.
  LineValues values;
  uint32_t details_size;
  uint16_t callchain_size;
  uint8_t insn_size;
  bool is_text;  // The details are all there is, and are ready to be printed.
};

constexpr size_t padded(size_t size) { return (size + 7) / 8 * 8; }

class Deferrer final : public Printer {
 public:
  explicit Deferrer(std::unique_ptr<Printer> printer) : printer_(std::move(printer)) {}

  void print(const Line& line, replay::Output& output) override { store(line, false, output); }

  void print_error(const replay::Sample& sample, replay::Output& output) override {
    text_.clear();
    printer_->print_error(sample, text_);
    store({{}, {}, text_.bytes()}, true, output);
  }

 private:
  static void store(const Line& line, bool is_text, replay::Output& output) {
    const auto frames =
        line.callchain != nullptr ? std::span(*line.callchain) : std::span<const uint64_t>();
    output.emplace<Stored>(
        uint16_t{0}, static_cast<const LineValues&>(line),
        static_cast<uint32_t>(line.details.size()),
        line.callchain != nullptr ? static_cast<uint16_t>(frames.size()) : Stored::no_callchain,
        static_cast<uint8_t>(line.insn.size()), is_text);
    output.write(frames.data(), frames.size_bytes());
    const size_t size = padded(line.insn.size() + line.details.size());
    if (size == 0) return;
    char* const start = output.room(size);
    std::ranges::copy(line.details, std::ranges::copy(line.insn, start).out);
    output.keep(start + size);
  }

  std::unique_ptr<Printer> printer_;
  replay::Output text_;
};

bool has_ipc(const Settings& settings, const Events& events) {
  return events.have(field::ipc) || settings.itrace.cycles;
}

bool keeps_stacks(const Settings& settings, const Events& events) {
  return events.have(field::callindent) || !settings.graph_functions.empty() ||
         settings.itrace.call_chains.size != 0 || settings.itrace.last_branches.size != 0;
}

// A sample of another event comes some branches after the last that it should show.
size_t ring_size_for(const Itrace::History& branches, const recording::Recording& recording) {
  constexpr size_t in_interrupt = 1024;
  if (!branches.is_for_other_events) return branches.size;
  return branches.size + (recording.has(iptng_perf_has_kernel) ? in_interrupt : 1);
}

}  // namespace

bool Sequence::is_needed(const Settings& settings, const Events& events) {
  return has_ipc(settings, events) || keeps_stacks(settings, events) ||
         events.have(field::srccode) || settings.itrace.skipped != 0 ||
         settings.times != Settings::Times::absolute;
}

bool Sequence::takes_brief_branches(const Settings& settings, const Events& events) {
  return !has_ipc(settings, events) && !events.have(field::insn | field::insnlen | field::disasm);
}

std::unique_ptr<Printer> Sequence::defer(std::unique_ptr<Printer> printer) {
  return std::make_unique<Deferrer>(std::move(printer));
}

Sequence::Sequence(const Settings& settings, const Events& events, analysis::Dsos& dsos)
    : settings_(settings),
      itrace_(settings.itrace),
      recording_(dsos.recording()),
      has_ipc_(has_ipc(settings, events)),
      keeps_stacks_(keeps_stacks(settings, events)),
      ring_size_(ring_size_for(itrace_.last_branches, recording_)),
      locator_(dsos),
      printer_(make_printer(locator_, events.name_width(), settings.style)),
      stacks_(recording_.settings.mode == iptng_perf_full_mode && settings.selection.cpus.empty()),
      queues_(recording_.queues().size() + 1),
      to_skip_(itrace_.skipped),
      sources_(settings.input.symfs) {}

void Sequence::widen(replay::Interest& interest) const {
  interest.calls |= keeps_stacks_;
  interest.returns |= keeps_stacks_;
  interest.jumps |= ring_size_ != 0;
  interest.exact_cycles = has_ipc_;
}

void Sequence::print(const replay::Slice& slice, Output& output) {
  constexpr size_t text_size = 16 << 10;  // So much stays in the processor's first cache.
  if (!filter_) filter_.emplace(settings_.filter, settings_.style, locator_);
  for (std::string_view bytes = slice.bytes; !bytes.empty();) {
    std::string_view ahead = bytes;
    if (replay::take<uint16_t>(ahead) != 0) [[likely]] {
      take(replay::take_in_place<BriefBranch>(bytes), slice.queue);
    } else {
      take_long_form(bytes, slice);
    }
    if (text_.size() >= text_size || bytes.empty()) {
      if (text_.size() != 0) output.write(text_.bytes());
      text_.clear();
    }
  }
}

inline void Sequence::take(const BriefBranch& branch, int32_t queue) {
  const bool changes_only_stack = branch.event == nullptr && keeps_stacks_ && ring_size_ == 0 &&
                                  settings_.graph_functions.empty();
  if (changes_only_stack) {
    return stacks_.of(*branch.view.thread, branch.cpu, queue)
        .follow({branch.from, branch.to, branch.flags}, branch.size);
  }
  branch_.event = branch.event;
  branch_.view = branch.view;
  branch_.time = branch.time;
  branch_.ip = branch.from;
  branch_.addr = branch.to;
  branch_.flags = branch.flags;
  branch_.cpu = branch.cpu;
  branch_.insn_size = branch.size;
  branch_.source_code = nullptr;
  take(branch_, queue);
}

[[gnu::noinline]] void Sequence::take_long_form(std::string_view& bytes,
                                                const replay::Slice& slice) {
  const auto& stored = replay::take_in_place<Stored>(bytes);
  Line line{stored.values};
  if (stored.callchain_size != Stored::no_callchain) {
    callchain_.resize(stored.callchain_size);
    for (uint64_t& address : callchain_) address = replay::take<uint64_t>(bytes);
    line.callchain = &callchain_;
  }
  line.insn = {reinterpret_cast<const uint8_t*>(bytes.data()), stored.insn_size};
  line.details = {bytes.data() + stored.insn_size, stored.details_size};
  bytes.remove_prefix(padded(stored.insn_size + stored.details_size));
  line.totals.instructions += slice.before.instructions;
  if (has_ipc_ && recording_.may_have_cyc()) line.totals.cycles += slice.before.cycles;

  stored.is_text ? text_.write(line.details) : take(line, slice.queue);
}

// A branch changes the stack behind the other samples of its state, and ahead of its own.
[[gnu::always_inline]] inline void Sequence::take(Line& line, int32_t queue_number) {
  const Source source = line.event != nullptr ? line.event->source : Source::branch;
  const bool is_branch = source == Source::branch && line.flags != 0;
  const bool is_from_trace = queue_number != -1;
  Queue& queue = queues_[static_cast<size_t>(queue_number) + 1];
  locator_.look_at(line.view);
  if (source == Source::record) return print(line);

  if (line.follows_gap) stacks_.note_gap(queue_number);
  ThreadStack* const stack =
      keeps_stacks_ ? &stacks_.of(*line.view.thread, line.cpu, queue_number) : nullptr;
  if (stack != nullptr) {
    const TakenBranch branch{line.ip, line.addr, line.flags};
    if (is_branch) stack->follow(branch, line.insn_size);
    if (is_branch && ring_size_ != 0) stack->remember(branch, ring_size_);
    line.depth = stack->depth();
  }
  if (has_ipc_ && source <= Source::cycles) count_cycles(line, queue);
  const bool is_wanted = settings_.graph_functions.empty() || is_in_graph(line, is_branch);

  if (line.event == nullptr || (is_from_trace && itrace_.skipped != 0 && is_skipped(line, queue)))
    return;
  if (has_ipc_ && source <= Source::cycles && !add_ipc(line, queue)) return;
  if (!is_wanted || !filter_->passes(line)) return;
  if (stack != nullptr && source != Source::branch) add_history(line, *stack, is_from_trace);
  if ((line.event->fields & field::srccode) != 0) add_source_code(line);
  print(line);
}

void Sequence::count_cycles(const Line& line, Queue& queue) const {
  Work totals = line.totals;
  if (!recording_.may_have_cyc()) {
    const uint32_t nominal_ratio = recording_.settings.max_non_turbo_ratio;
    if (queue.ticks != 0 && totals.cycles > queue.ticks && nominal_ratio != 0) {
      queue.estimated_cycles +=
          static_cast<double>(totals.cycles - queue.ticks) * line.cbr / nominal_ratio;
    }
    queue.ticks = std::max(queue.ticks, totals.cycles);
    totals.cycles = static_cast<uint64_t>(queue.estimated_cycles);
  }
  queue.cycles.advance(totals, line.flags);
}

// As in perf, the first samples that are shown have the frequency ahead of them, and the
// instructions of those that were skipped in their period.
bool Sequence::is_skipped(Line& line, Queue& queue) {
  constexpr uint64_t near_end = 4;
  const Source source = line.event->source;
  if (source == Source::frequency) {
    queue.skipped_frequency.reset();
    if (to_skip_ > near_end) queue.skipped_frequency.emplace(line.event, line.details);
    return to_skip_ > near_end;
  }
  if (to_skip_ <= near_end && queue.skipped_frequency) {
    const auto [event, details] = *std::exchange(queue.skipped_frequency, std::nullopt);
    Line frequency{line, line.insn, details};
    frequency.event = event;
    frequency.period = 1;
    if (filter_->passes(frequency)) print(frequency);
  }
  if (source == Source::instruction) {
    line.period = queue.skipped_instructions += line.period;
    if (to_skip_ == 0) queue.skipped_instructions = 0;
  }
  if (to_skip_ == 0) return false;
  --to_skip_;
  return true;
}

// Returns false for a sample of cycles that has none.
bool Sequence::add_ipc(Line& line, Queue& queue) const {
  using Mark = CycleCounter::Mark;
  const Source source = line.event->source;
  if (line.are_cycles_exact || itrace_.approximates_ipc) {
    line.ipc = queue.cycles.take(source == Source::branch   ? Mark::branches
                                 : source == Source::cycles ? Mark::cycles
                                                            : Mark::instructions);
  }
  if (source == Source::cycles) {
    if (!line.ipc) return false;
    line.period = line.ipc->cycles;
  }
  if (line.ipc && line.ipc->instructions == 0) line.ipc.reset();
  return true;
}

// From the call of a function to its return, both included.
bool Sequence::is_in_graph(const Line& line, bool is_branch) {
  std::optional<size_t>& depth = threads_[line.view.thread->number].graph_depth;
  const bool returns = is_branch && (line.flags & flag::ret) != 0;
  if (depth && line.depth >= *depth) return true;
  if (std::exchange(depth, std::nullopt) && returns) return true;
  if (!is_branch) return false;
  const symbols::Symbol* const symbol = locator_.perfs_symbol(locator_.place(subject_of(line)));
  if (symbol == nullptr || !settings_.graph_functions.contains(settings_.style.name_of(*symbol)))
    return false;
  if (!returns) depth = line.depth;
  return true;
}

void Sequence::add_history(Line& line, const ThreadStack& stack, bool is_from_trace) {
  const auto applies = [&](const Itrace::History& history) {
    return is_from_trace ? history.is_for_trace : history.is_for_other_events;
  };
  if (const Itrace::History& chains = itrace_.call_chains;
      applies(chains) && line.callchain == nullptr) {
    is_from_trace ? stack.get_chain(line.ip, chains.size, callchain_)
                  : stack.get_chain_before_interrupt(line.ip, chains.size, callchain_);
    line.callchain = &callchain_;
  }
  if (const Itrace::History& branches = itrace_.last_branches; applies(branches)) {
    is_from_trace ? stack.get_branches(branches.size, last_branches_)
                  : stack.get_branches_before_interrupt(line.ip, branches.size, last_branches_);
    line.last_branches = &last_branches_;
  }
}

void Sequence::add_source_code(Line& line) {
  const analysis::Place place = locator_.place(line.ip);
  if (place.dso == nullptr || !place.dso->binary) return;
  const auto source = place.dso->binary->line_at(place.offset);
  symbols::SourceLine& last = threads_[line.view.thread->number].last_source;
  if (!source || (source->line == last.line && source->file == last.file)) return;
  if (auto text = sources_.text_of(*source)) {
    last = *source;
    source_code_ = {source->line, std::move(*text)};
    line.source_code = &source_code_;
  }
}

inline void Sequence::print(Line& line) {
  if (settings_.times != Settings::Times::absolute && line.time != 0) {
    const uint64_t origin = origin_of_time_.value_or(line.time);
    origin_of_time_ = settings_.times == Settings::Times::since_last_line ? line.time : origin;
    line.time -= std::min(line.time, origin);
  }
  printer_->print(line, text_);
}

}  // namespace iptng::tools::script
