#include "iptng/script/listing.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <utility>

#include "analysis/listing/flags.hpp"
#include "iptng/script/details.hpp"
#include "iptng/script/events.hpp"
#include "iptng/script/printers.hpp"
#include "iptng/script/records.hpp"
#include "iptng/script/sequence.hpp"

namespace iptng::tools::script {
namespace {

using replay::Sample;

BusClock bus_clock(const recording::Recording& recording) {
  const uint32_t ratio = recording.settings.max_non_turbo_ratio;
  if (recording.is_raw) return {.nominal_ratio = ratio};
  constexpr uint64_t ticks = uint64_t{1} << 48;
  const perf::Clock& clock = recording.settings.clock;
  const uint64_t duration = clock.to_time(ticks) - clock.to_time(0);
  if (duration == 0 || ratio == 0) return {};
  const auto tsc_kilohertz = static_cast<uint64_t>(__uint128_t{ticks} * 1'000'000 / duration);
  return {tsc_kilohertz / ratio, ratio};
}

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

class Listing final : public replay::Formatter {
 public:
  Listing(const Settings& settings, const Events& events, analysis::Dsos& dsos, bool is_deferred)
      : settings_(settings),
        itrace_(settings.itrace),
        is_deferred_(is_deferred),
        events_(events),
        recording_(dsos.recording()),
        clock_(bus_clock(recording_)),
        has_event_trace_(recording_.has(iptng_perf_has_event_trace)),
        locator_(dsos),
        filter_(settings.filter, settings.style, locator_),
        printer_(make_printer(locator_, events.name_width(), settings.style)) {
    for (size_t op = 0; op < events_by_op_.size(); ++op) {
      if (itrace_.wants_branch(flags_by_op[op]))
        events_by_op_[op] = &events.from_trace().back().event;
    }
    if (is_deferred) printer_ = Sequence::defer(std::move(printer_));
  }

  void on_sample(const Sample& sample, replay::Output& output) override {
    const iptng_state* const state = sample.state;
    const bool is_brief = stores_in_brief_ && state != nullptr &&
                          state->types == iptng_state_branch && state->flags == 0 &&
                          state->from_ip != 0 && !sample.is_first && !sample.follows_gap;
    const uint16_t flags = is_brief ? flags_by_op[state->insn.op] : 0;
    if (flags == 0) return list(sample, output);
    output.emplace<BriefBranch>(flags, state->insn.length, sample.cpu,
                                events_by_op_[state->insn.op], sample.view, sample.time,
                                state->from_ip, state->to_ip);
  }

 private:
  [[gnu::noinline]] void list(const Sample& sample, replay::Output& output) {
    output_ = &output;
    locator_.look_at(sample.view);
    if (sample.state == nullptr) {
      if (sample.event != nullptr) list_recorded(sample);
      if (sample.entry != nullptr && settings_.records.contains(sample.entry->header.type))
        list_record(sample);
    } else if (sample.state->error != 0) {
      // perf soon falls silent about a file that is missing. The summary still counts these errors.
      if (itrace_.wants_error(sample.state->error) && !sample.is_repeated) {
        printer_->print_error(sample, output);
      }
    } else if (sample.is_first) {
      begin_queue(sample);
    } else {
      list_state(sample, *sample.state);
    }
  }

  [[nodiscard]] bool is_quick() const { return itrace_.decoding.quick != 0; }

  // perf begins each queue with its frequency, known or not, and with a PSB at offset 0.
  void begin_queue(const Sample& sample) {
    iptng_state first = *sample.state;
    first.types |= iptng_state_cbr_chg;
    first.psb_offset = 0;
    list_state(sample, first);
  }

  void list_state(const Sample& sample, const iptng_state& state) {
    const uint32_t types = state.types;
    uint32_t flags = flags_of(state, has_event_trace_);
    // Where perf reads no code, it marks only the start of a transaction.
    if (is_quick() && (types & iptng_state_transaction) == 0) flags &= ~flag::in_transaction;
    if ((types & iptng_state_blk_items) != 0 && itrace_.pebs) list_pebs(sample);
    Line& line = line_;
    line.view = sample.view;
    line.time = sample.time;
    line.cpu = sample.cpu;
    line.ip = state.from_ip;
    line.addr = state.to_ip;
    line.insn = {sample.last_insn->raw, sample.last_insn->length};
    if (is_deferred_) add_totals(line, sample, state);
    for (const auto& [type, event] : events_.from_trace()) {
      if ((types & type) == 0 || (event.is_branch() && !itrace_.wants_branch(flags))) continue;
      const bool is_synthetic = event.kind == EventClass::synthetic;
      if (is_synthetic) details_ = details(type, state, clock_);
      line.event = &event;
      line.details = is_synthetic ? details_ : std::string_view();
      line.flags = is_synthetic && line.ip == 0 ? 0 : flags;
      line.period = type == iptng_state_instruction && !is_quick() ? sample.period : 1;
      print(line);
      line.follows_gap = false;
    }
    const bool is_unlisted_branch =
        (types & iptng_state_branch) != 0 && !itrace_.wants_branch(flags);
    if (is_deferred_ && (is_unlisted_branch || line.follows_gap)) {
      line.event = nullptr;
      line.details = {};
      line.flags = is_unlisted_branch ? flags : 0;
      print(line);
    }
  }

  static Line line_for(const Sample& sample, const Event* event) {
    return {{.event = event, .view = sample.view, .time = sample.time, .cpu = sample.cpu}};
  }

  void add_totals(Line& line, const Sample& sample, const iptng_state& state) const {
    line.totals = {state.instructions, has_cyc_ ? sample.cycles : state.timestamp};
    line.are_cycles_exact = sample.are_cycles_exact;
    line.insn_size = state.insn.length;
    line.cbr = static_cast<uint8_t>(state.cbr);
    line.follows_gap = sample.follows_gap;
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
    const auto tsc = events_.is_timed() ? timestamp.in(pebs) : std::nullopt;
    const bool has_address = (owner.source->sample_type & PERF_SAMPLE_ADDR) != 0;
    Line line = line_for(sample, &owner.event);
    if (tsc) line.time = recording_.settings.clock.to_time(*tsc);
    line.period = owner.period;
    line.ip = instruction_address.in(pebs).value_or(rip.in(pebs).value_or(state.from_ip));
    line.addr = has_address ? data_address.in(pebs).value_or(0) : 0;
    print(line);
  }

  void list_recorded(const Sample& sample) {
    const recording::EventSample& record = *sample.event;
    const bool has_callchain = (record.event->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    callchain_.clear();
    for (perf::Fields in(record.callchain); in.has(sizeof(uint64_t));) {
      if (const uint64_t entry = in.u64(); entry < PERF_CONTEXT_MAX) callchain_.push_back(entry);
    }
    Line line = line_for(sample, &events_.recorded(record.event).event);
    line.period = record.period;
    line.ip = record.ip;
    line.addr = record.addr;
    line.record = sample.entry->header;
    if (has_callchain && !settings_.style.hides_call_chains) line.callchain = &callchain_;
    print(line);
  }

  void list_record(const Sample& sample) {
    const recording::Entry& entry = *sample.entry;
    const auto& owners = recording_.contents.events.by_id();
    const auto owner = owners.find(entry.where.identifier.value_or(entry.where.id.value_or(0)));
    const Events::Recorded& event =
        owner != owners.end() ? events_.recorded(owner->second) : events_.recorded().front();
    Line line = line_for(sample, &event.of_records);
    line.record = entry.header;
    if (sample.subject != nullptr && sample.subject->comm != line.view.thread->comm) {
      recording::NamedThread& renamed = renamed_[{line.view.thread, sample.subject->comm}];
      renamed = *line.view.thread;
      renamed.comm = sample.subject->comm;
      line.view.thread = &renamed;
    }
    line.details = details_ = record_text(entry, locator_);
    printer_->print(line, *output_);
  }

  void print(const Line& line) {
    if (is_deferred_ || filter_.passes(line)) printer_->print(line, *output_);
  }

  const Settings& settings_;
  const Itrace& itrace_;
  bool is_deferred_;
  const Events& events_;
  const recording::Recording& recording_;
  BusClock clock_;
  bool has_event_trace_;
  bool has_cyc_ = recording_.may_have_cyc();
  bool stores_in_brief_ =
      is_deferred_ && !has_event_trace_ && Sequence::takes_brief_branches(settings_, events_);
  std::array<const Event*, flags_by_op.size()>
      events_by_op_{};  // Null if such a branch is not listed.
  analysis::Locator locator_;
  LineFilter filter_;
  std::unique_ptr<Printer> printer_;
  replay::Output* output_ = nullptr;  // For the sample in hand.
  Line line_;  // Of a state. To clear one each time would take as long as to print it.
  std::string details_;
  std::map<std::pair<const recording::NamedThread*, const std::string*>, recording::NamedThread>
      renamed_;
  std::vector<uint64_t> callchain_;
};

}  // namespace

std::unique_ptr<replay::Formatter> make_listing(const Settings& settings, const Events& events,
                                                analysis::Dsos& dsos, bool is_deferred) {
  return std::make_unique<Listing>(settings, events, dsos, is_deferred);
}

}  // namespace iptng::tools::script
