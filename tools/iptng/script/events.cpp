#include "iptng/script/events.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <cstring>

namespace iptng::tools::script {
namespace {

perf_event_attr attr_of(const iptng_perf_event& event) {
  perf_event_attr attr{};
  std::memcpy(&attr, event.attr, PERF_ATTR_SIZE_VER0);
  return attr;
}

// As ":u": where the event counts, unless that is where perf counts by default.
std::string modifiers(const perf_event_attr& attr) {
  std::string text;
  const bool limits_privilege = attr.exclude_kernel || attr.exclude_user || attr.exclude_hv;
  if (limits_privilege && !attr.exclude_kernel) text += 'k';
  if (limits_privilege && !attr.exclude_user) text += 'u';
  if (limits_privilege && !attr.exclude_hv) text += 'h';
  text.append(attr.precise_ip, 'p');
  const bool guest_is_usual = limits_privilege || attr.precise_ip != 0;
  if (attr.exclude_host || (attr.exclude_guest != 0) == guest_is_usual) {
    if (!attr.exclude_host) text += 'H';
    if (!attr.exclude_guest) text += 'G';
  }
  return text.empty() ? text : ':' + text;
}

// Of the branches and instructions in the trace.
std::string trace_modifiers(const iptng_perf_event* pt_event) {
  if (pt_event == nullptr) return {};
  perf_event_attr attr = attr_of(*pt_event);
  attr.precise_ip = 0;
  return modifiers(attr);
}

EventClass class_of(const perf_event_attr& attr) {
  switch (attr.type) {
    case PERF_TYPE_HARDWARE: return EventClass::hardware;
    case PERF_TYPE_SOFTWARE: return EventClass::software;
    case PERF_TYPE_TRACEPOINT: return EventClass::tracepoint;
    case PERF_TYPE_RAW: return EventClass::raw;
    case PERF_TYPE_BREAKPOINT: return EventClass::breakpoint;
    default: return EventClass::other;
  }
}

// Chooses the fields of each event. As in perf, the first event of a class decides for all of it
// whether the usual line has a cpu and a time.
class FieldChooser {
 public:
  explicit FieldChooser(const Settings& settings) : settings_(settings) {}

  void choose(Event& event, uint64_t sample_type) {
    auto& first = first_sample_type_[static_cast<size_t>(event.kind)];
    if (!first) first = sample_type;
    const uint64_t available = settings_.style.json ? sample_type : *first;

    Fields usual = usual_fields(event.kind);
    if ((available & PERF_SAMPLE_CPU) == 0) usual &= ~field::cpu;
    if ((available & PERF_SAMPLE_TIME) == 0) usual &= ~field::time;
    if (event.is_branch() &&
        (settings_.style.json || !settings_.fields.is_customised(event.kind))) {
      usual |= field::addr;
    }
    if (settings_.style.json) usual |= field::pid | field::flags;

    event.fields = settings_.fields.fields(event.kind, usual);
    if (event.fields == field::flags && !settings_.style.json) event.fields = 0;  // So says perf.
  }

 private:
  static Fields usual_fields(EventClass kind) {
    constexpr Fields start = field::comm | field::tid | field::cpu | field::time | field::event;
    constexpr Fields place = field::ip | field::sym | field::symoff | field::dso;
    switch (kind) {
      case EventClass::tracepoint: return start;
      case EventClass::synthetic: return start | field::synth | place;
      default: return start | field::period | place;
    }
  }

  const Settings& settings_;
  std::array<std::optional<uint64_t>, event_class_count> first_sample_type_;
};

}  // namespace

std::string name_of(const iptng_perf_event& event) {
  constexpr std::array<std::string_view, 10> hardware = {"cycles",
                                                         "instructions",
                                                         "cache-references",
                                                         "cache-misses",
                                                         "branches",
                                                         "branch-misses",
                                                         "bus-cycles",
                                                         "stalled-cycles-frontend",
                                                         "stalled-cycles-backend",
                                                         "ref-cycles"};
  constexpr std::array<std::string_view, 10> software = {
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};

  if (*event.name != '\0') return event.name;
  const perf_event_attr attr = attr_of(event);
  if (attr.type == PERF_TYPE_HARDWARE && attr.config < hardware.size()) {
    return std::string(hardware[attr.config]) + modifiers(attr);
  }
  if (attr.type == PERF_TYPE_SOFTWARE && attr.config < software.size()) {
    return std::string(software[attr.config]) + modifiers(attr);
  }
  if (attr.type == PERF_TYPE_RAW) return fmt::format("raw {:#x}{}", attr.config, modifiers(attr));
  return fmt::format("unknown attr type: {}", attr.type);
}

Events::Events(const Settings& settings, const recording::Recording& recording)
    : is_timed_(recording.has(iptng_perf_is_timed) && !settings.itrace.decoding.is_timeless) {
  FieldChooser chooser(settings);
  for (const perf::Event& source : recording.contents.events.all()) {
    const perf_event_attr attr = attr_of(source);
    recorded_.push_back({&source,
                         {name_of(source), Event::Source::sample, class_of(attr)},
                         {"record", Event::Source::record},
                         attr.freq ? 0 : attr.sample_period,
                         attr.aux_output != 0});
    Recorded& added = recorded_.back();
    chooser.choose(added.event, source.sample_type);
    added.of_records.fields = added.event.fields & (field::comm | field::pid | field::tid |
                                                    field::cpu | field::misc | field::time);
  }

  uint64_t trace_sample_type = is_timed_ ? uint64_t{PERF_SAMPLE_TIME} : 0;
  if (recording.has(iptng_perf_is_per_cpu)) trace_sample_type |= PERF_SAMPLE_CPU;
  add_from_trace(settings.itrace, trace_modifiers(recording.settings.event));
  for (auto& [type, event] : from_trace_) {
    chooser.choose(event, trace_sample_type);
    if (!is_timed_ && (settings.fields.fields(event.kind, 0) & field::time) != 0) {
      fail("cannot print the field time: {}", settings.itrace.decoding.is_timeless
                                                  ? "--itrace has Z"
                                                  : settings.input.name() + " has no timestamps");
    }
    const Itrace::History& branches = settings.itrace.last_branches;
    if ((event.fields & field::of_branch_code) != 0 && branches.size == 0) {
      fail("the field brstackinsn needs the last branches: add the letter l to --itrace");
    }
  }
}

void Events::add_from_trace(const Itrace& itrace, const std::string& modifiers) {
  const auto add = [&](bool wanted, iptng_state_type type, std::string name,
                       Event::Source source = Event::Source::other_trace,
                       EventClass kind = EventClass::synthetic) {
    if (wanted) from_trace_.push_back({type, {std::move(name), source, kind}});
  };
  add(itrace.events, iptng_state_evt, "evt");
  add(itrace.events, iptng_state_iflag_chg, "iflag");
  add(itrace.power, iptng_state_psb_evt, "psb");
  add(itrace.power, iptng_state_cbr_chg, "cbr", Event::Source::frequency);
  add(itrace.power, iptng_state_mwait_op, "mwait");
  add(itrace.power, iptng_state_pwr_entry, "pwre");
  add(itrace.power, iptng_state_ex_stop, "exstop");
  add(itrace.power, iptng_state_pwr_exit, "pwrx");
  add(itrace.instructions, iptng_state_instruction, "instructions" + modifiers,
      Event::Source::instruction, EventClass::hardware);
  add(itrace.cycles, iptng_state_instruction, "cycles" + modifiers, Event::Source::cycles,
      EventClass::hardware);
  add(itrace.transactions, iptng_state_transaction, "transactions", Event::Source::other_trace,
      EventClass::hardware);
  add(itrace.ptwrites, iptng_state_ptw, "ptwrite");
  add(itrace.branches, iptng_state_branch, "branches" + modifiers, Event::Source::branch,
      EventClass::hardware);
}

const Events::Recorded& Events::recorded(const iptng_perf_event* source) const {
  return *std::ranges::find(recorded_, source, &Recorded::source);
}

bool Events::have(Fields any) const {
  const auto has = [&](const auto& each) { return (each.event.fields & any) != 0; };
  return std::ranges::any_of(from_trace_, has) || std::ranges::any_of(recorded_, has);
}

size_t Events::name_width() const {
  size_t width = 0;
  for (const FromTrace& each : from_trace_) width = std::max(width, each.event.name.size());
  for (const Recorded& each : recorded_) width = std::max(width, each.event.name.size());
  return width;
}

}  // namespace iptng::tools::script
