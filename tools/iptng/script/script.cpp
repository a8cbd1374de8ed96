// Turns samples into lines. One state can give several, such as a PSB, an instruction and a branch.
#include "iptng/script/script.hpp"

#include <linux/perf_event.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "iptng/script/details.hpp"
#include "iptng/script/events.hpp"
#include "iptng/script/flags.hpp"
#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

BusClock bus_clock(const iptng_perf* perf, const InputSettings& input) {
  if (perf == nullptr) return {.nominal_ratio = input.recording.nom_freq};
  constexpr uint64_t ticks = uint64_t{1} << 48;
  const uint64_t duration = iptng_perf_tsc_to_time(perf, ticks) - iptng_perf_tsc_to_time(perf, 0);
  const uint32_t ratio = iptng_perf_get_info(perf)->max_non_turbo_ratio;
  if (duration == 0 || ratio == 0) return {};
  const auto tsc_kilohertz = static_cast<uint64_t>(__uint128_t{ticks} * 1'000'000 / duration);
  return {tsc_kilohertz / ratio, ratio};
}

// perf soon falls silent about a file that is missing. The summary still counts these errors.
bool is_repeated(const Sample& error) { return error.record != nullptr && error.record->repeated; }

// The items of a PEBS record, by block type and id.
struct Item {
  unsigned type;
  unsigned id;

  [[nodiscard]] std::optional<uint64_t> in(const iptng_pebs& pebs) const {
    return (pebs.mask[type] >> id & 1) != 0 ? std::optional(pebs.value[type][id]) : std::nullopt;
  }
};
constexpr Item rip{1, 1};
constexpr Item instruction_address{4, 0};
constexpr Item counters{4, 1};
constexpr Item timestamp{4, 2};
constexpr Item data_address{5, 0};

class Listing {
 public:
  Listing(const Program& program, const Settings& settings)
      : itrace_(settings.itrace),
        samples_(program, settings.input, itrace_.sampling),
        events_(settings, samples_),
        clock_(bus_clock(samples_.perf(), settings.input)),
        printer_(settings.json ? json_printer(output_, samples_)
                               : text_printer(output_, samples_, events_.name_width(),
                                              settings.nanoseconds)) {
    if (const iptng_perf* const perf = samples_.perf()) {
      has_event_trace_ = (iptng_perf_get_info(perf)->properties & iptng_perf_has_event_trace) != 0;
    }
  }

  int run() {
    while (const Sample* const sample = samples_.next()) {
      if (sample->state == nullptr) {
        list_recorded(*sample);
      } else if (sample->state->error != 0) {
        list_error(*sample);
      } else if (std::exchange(queue_of(*sample).has_begun, true)) {
        list_state(*sample, *sample->state);
      } else {
        begin_queue(*sample);
      }
    }
    output_.flush();
    return samples_.finish();
  }

 private:
  struct Queue {
    bool has_begun = false;
    uint64_t instructions = 0;  // At its last instruction sample.
    iptng_insn insn{};  // Of its last state with an address. perf repeats it until the next.
  };

  [[nodiscard]] bool is_quick() const { return itrace_.sampling.quick != 0; }

  Queue& queue_of(const Sample& sample) {
    if (sample.queue >= queues_.size()) queues_.resize(sample.queue + 1);
    return queues_[sample.queue];
  }

  void list_error(const Sample& sample) {
    queue_of(sample).insn = {};
    if (!itrace_.wants_error(sample.state->error) || is_repeated(sample)) return;
    printer_->print_error(sample);
    show_at_once();
  }

  // perf begins each queue with its frequency, known or not, and with a PSB at offset 0.
  void begin_queue(const Sample& sample) {
    iptng_state first = *sample.state;
    first.types |= iptng_state_cbr_chg;
    first.psb_offset = 0;
    list_state(sample, first);
  }

  void list_state(const Sample& sample, const iptng_state& state) {
    Queue& queue = queue_of(sample);
    if (state.from_ip != 0) queue.insn = state.insn;
    const uint32_t types = state.types;

    uint32_t flags = flags_of(state, has_event_trace_);
    // Where perf reads no code, it marks only the start of a transaction.
    if (is_quick() && (types & iptng_state_transaction) == 0) flags &= ~flag::in_transaction;
    if ((types & iptng_state_blk_items) != 0 && itrace_.pebs) list_pebs(sample);
    for (const auto& [type, event] : events_.from_trace()) {
      if ((types & type) == 0 || (event.is_branch && !itrace_.wants_branch(flags))) continue;
      Line line{.event = event,
                .sample = sample,
                .time = sample.time,
                .ip = state.from_ip,
                .addr = state.to_ip,
                .flags = flags,
                .insn = {queue.insn.raw, queue.insn.length}};
      if (event.kind == EventClass::synthetic) {
        details_ = details(type, state, clock_);
        line.details = details_;
        if (line.ip == 0) line.flags = 0;
      } else if (type == iptng_state_instruction && !is_quick()) {
        line.period = state.instructions - std::exchange(queue.instructions, state.instructions);
      }
      print(line);
    }
  }

  // A line for each event whose counter the record names, or else for the first PEBS event.
  void list_pebs(const Sample& sample) {
    const auto& events = events_.recorded();
    const uint64_t named = counters.in(*sample.state->pebs).value_or(0);
    bool is_claimed = false;
    for (uint64_t rest = named; rest != 0; rest &= rest - 1) {
      const auto owner = std::ranges::find_if(events, [&](const Events::Recorded& each) {
        return (each.source->counters >> std::countr_zero(rest) & 1) != 0;
      });
      if (owner == events.end()) continue;
      list_pebs(sample, *owner);
      is_claimed = true;
    }
    const auto first = std::ranges::find_if(events, &Events::Recorded::is_pebs);
    if (!is_claimed && first != events.end()) list_pebs(sample, *first);
  }

  void list_pebs(const Sample& sample, const Events::Recorded& owner) {
    const iptng_state& state = *sample.state;
    const iptng_pebs& pebs = *state.pebs;
    const auto tsc = samples_.timed() ? timestamp.in(pebs) : std::nullopt;
    const bool has_address = (owner.source->sample_type & PERF_SAMPLE_ADDR) != 0;
    print({.event = owner.event,
           .sample = sample,
           .time = tsc ? iptng_perf_tsc_to_time(samples_.perf(), *tsc) : sample.time,
           .period = owner.period,
           .ip = instruction_address.in(pebs).value_or(rip.in(pebs).value_or(state.from_ip)),
           .addr = has_address ? data_address.in(pebs).value_or(0) : 0});
  }

  void list_recorded(const Sample& sample) {
    const iptng_perf_sample& record = *sample.record;
    const bool has_callchain = (record.event->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    callchain_.assign(record.callchain, record.callchain + record.callchain_size);
    std::erase_if(callchain_, [](uint64_t entry) { return entry >= PERF_CONTEXT_MAX; });
    print({.event = events_.recorded(record.event).event,
           .sample = sample,
           .time = record.time,
           .period = record.period,
           .ip = record.ip,
           .addr = record.addr,
           .callchain = has_callchain ? &callchain_ : nullptr});
  }

  void print(const Line& line) {
    if (line.event.fields == 0) return;
    printer_->print(line);
    show_at_once();
  }

  // Someone at a terminal sees each line when it is known, and never behind the progress bar.
  void show_at_once() {
    if (!is_watched_) return;
    samples_.hide_progress();
    output_.flush();
  }

  const Itrace& itrace_;
  Samples samples_;
  Events events_;
  BusClock clock_;
  Output output_;
  std::unique_ptr<Printer> printer_;
  bool has_event_trace_ = false;
  bool is_watched_ = isatty(STDOUT_FILENO) != 0;
  std::vector<Queue> queues_;
  std::string details_;
  std::vector<uint64_t> callchain_;
};

}  // namespace

int run(const Program& program, const Settings& settings) {
  return Listing(program, settings).run();
}

}  // namespace iptng::tools::script
