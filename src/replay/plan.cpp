#include "replay/plan.hpp"

#include "recording/psb_index.hpp"
#include "replay/trace_feed.hpp"
#include "stream/decoder.hpp"

namespace iptng::replay {
namespace {

using recording::PsbIndex;
using recording::Queue;

// A state can have an estimated time, which is ahead of the trace's by up to two ticks for each
// instruction since the last PSB. So decoding starts this much before a time that is asked for.
constexpr uint64_t estimate_margin = 1 << 19;

// The time of the first state that has one, or 0. Code plays no part in that.
uint64_t first_time_of(const Recording& recording, const Queue& queue, iptng_stream_params params) {
  TraceFeed feed(recording, queue, {});
  params.get_trace = TraceFeed::get_trace;
  params.data = &feed;
  const auto decoder = std::make_unique<stream::Decoder>(params);
  for (;;) {
    const iptng_state& state = decoder->next();
    if (state.error == iptng_error_no_memory) throw std::bad_alloc();
    if (state.error == iptng_error_no_data) return 0;
    if (state.error == iptng_error_none && state.timestamp != 0) return state.timestamp;
  }
}

// The time of the last TNT or TIP packet from `span.begin` on, or 0.
uint64_t last_time_in(const Recording& recording, const Queue& queue, Span span) {
  TraceFeed feed(recording, queue, span);
  const auto reader = std::make_unique<stream::PacketReader>(TraceFeed::get_trace, &feed);
  stream::Clock clock(stream_params(recording, {}));
  uint64_t last = 0;
  bool is_synchronised = false;
  while (span.begin + reader->input().offset() < span.end) {
    stream::Packet packet;
    is_synchronised = is_synchronised || reader->find_psb();
    const stream::Read read = is_synchronised ? reader->next(packet) : stream::Read::boundary;
    if (read == stream::Read::boundary) {
      if (reader->input().cross() != stream::Input::Boundary::gap) break;
      clock.restart(reader->input().chunk().ref_timestamp);
      is_synchronised = false;
      continue;
    }
    switch (packet.type) {
      case ppt_tsc:
      case ppt_tma:
      case ppt_mtc:
      case ppt_cyc:
      case ppt_cbr: clock.update(packet, *reader); break;
      case ppt_tnt_8:
      case ppt_tnt_64:
      case ppt_tip:
      case ppt_tip_pge:
      case ppt_tip_pgd:
      case ppt_ptw: last = std::max(last, clock.now()); break;
      default: break;
    }
  }
  return last;
}

// A queue can end in many PSBs without a branch, so this goes back in growing steps.
uint64_t last_time_of(const Recording& recording, const Queue& queue) {
  const PsbIndex index(recording.contents.queues, queue);
  uint64_t distance = 1;
  for (uint64_t end = queue.trace_size; end != 0; distance *= 4) {
    const auto psb = index.before(end - std::min(end, distance));
    const uint64_t begin = psb ? psb->offset : 0;
    if (const uint64_t time = last_time_in(recording, queue, {begin, end})) return time;
    end = begin;
  }
  return 0;
}

// The first tick whose time is at least `time`.
uint64_t first_tick_of(const perf::Clock& clock, uint64_t time) {
  if (time == 0 || clock.predates_counter(time)) return 0;
  const __uint128_t scaled = __uint128_t{time - clock.zero} << clock.shift;
  const __uint128_t tick = (scaled + clock.mult - 1) / clock.mult;
  const bool has_wrapped = static_cast<int64_t>(clock.zero) < 0 && time - clock.zero < time;
  return has_wrapped || tick > never ? never : static_cast<uint64_t>(tick);
}

// Where the first `parts` of `total` end.
uint64_t boundary(uint64_t size, uint64_t parts, uint64_t total) {
  return size / total * parts + size % total * parts / total;
}

// Keeps what the spans have of the bytes from `begin` up to `end`.
void narrow(std::vector<Span>& spans, uint64_t begin, uint64_t end) {
  for (Span& span : spans) span = {std::max(span.begin, begin), std::min(span.end, end)};
  std::erase_if(spans, [](const Span& span) { return span.begin >= span.end; });
}

}  // namespace

iptng_stream_params stream_params(const Recording& recording, const Decoding& decoding) {
  constexpr uint8_t goldmont = 92;
  const perf::Settings& settings = recording.settings;
  iptng_stream_params params{};
  params.size = sizeof params;
  params.return_compression = settings.has(iptng_perf_has_return_compression);
  params.branch_enable = settings.has(iptng_perf_has_branches);
  params.period = decoding.period;
  params.period_type = decoding.period_type;
  if (decoding.period_type == iptng_period_ticks && decoding.is_period_in_ns) {
    params.period = std::max<uint64_t>(settings.clock.ticks_in(decoding.period), 1);
  }
  params.max_non_turbo_ratio = settings.max_non_turbo_ratio;
  params.mtc_period = settings.mtc_period;
  params.tsc_ctc_ratio_n = settings.tsc_ctc_ratio_n;
  params.tsc_ctc_ratio_d = settings.tsc_ctc_ratio_d;

  // The code of a raw trace is whatever the user lists, also if it ran in a guest.
  if (!recording.is_raw) params.flags |= iptng_stream_host_only;
  if (settings.cpu.family == 6 && settings.cpu.model == goldmont) {
    params.flags |= iptng_stream_fup_with_nlip;
  }
  if (decoding.quick > 1) {
    params.flags |= iptng_stream_psb_only;
  } else if (decoding.quick == 1 || settings.has(iptng_perf_lacks_tnt)) {
    params.flags |= iptng_stream_quick;
  }
  return params;
}

Plan::Plan(const Recording& source, Request asked)
    : recording(source),
      request(std::move(asked)),
      params(stream_params(source, request.decoding)),
      is_timed(source.has(iptng_perf_is_timed) && !request.decoding.is_timeless) {
  const Selection& selection = request.selection;
  for (const auto& [first, last] : selection.times) {
    const perf::Clock& clock = recording.settings.clock;
    times_.push_back(
        {first_tick_of(clock, first), last == never ? never : first_tick_of(clock, last + 1)});
  }

  const auto [part, parts] = selection.part;
  const uint64_t part_begin = boundary(recording.trace_size(), part - 1, parts);
  const uint64_t part_end = boundary(recording.trace_size(), part, parts);
  uint64_t start = 0;
  size_t timed_queues = 0;
  for (const Queue& queue : recording.queues()) {
    QueuePlan& plan =
        queues.emplace_back(QueuePlan{&queue, static_cast<int32_t>(queues.size()), 0, {}});
    const uint64_t end = start + queue.trace_size;
    if (is_timed) plan.first_time = first_time_of(recording, queue, params);
    // A queue without trace can still have losses to report.
    if (start == end ? part == 1 : start < part_end && part_begin < end) {
      plan.spans = spans_of(plan);
      narrow(plan.spans, std::max(part_begin, start) - start,
             part_end < end && start != end ? part_end - start : never);
    }
    for (const Span& span : plan.spans) size_ += std::min(span.end, queue.trace_size) - span.begin;
    if (plan.is_timed() && !plan.spans.empty()) ++timed_queues;
    start = end;
  }
  keeps_turns = request.interest.perfs_order && timed_queues > 1;
  is_solo =
      !recording.timeline.has_news() && !request.interest.records &&
      std::ranges::count_if(queues, [](const QueuePlan& each) { return !each.spans.empty(); }) == 1;
}

Plan::Interval Plan::interval_around(uint64_t tsc) const {
  if (times_.empty()) return {};
  const auto next = std::ranges::upper_bound(times_, tsc, {}, &Ticks::end);
  if (next != times_.end() && next->first <= tsc) return {next->first, next->end, true};
  return {next == times_.begin() ? 0 : next[-1].end, next == times_.end() ? never : next->first,
          false};
}

bool Plan::can_start_anywhere() const {
  constexpr uint64_t dense_ticks = 4096;
  switch (params.period_type) {
    case iptng_period_instructions: return params.period == 1 || request.decoding.quick != 0;
    case iptng_period_ticks: return params.period <= dense_ticks || request.decoding.quick != 0;
    default: return true;
  }
}

recording::Stamp Plan::last_turn_of(const Queue& queue) const {
  const auto exit = recording.timeline.exit_of(queue.tid);
  const bool is_sampled = recording.settings.mode == iptng_perf_sample_mode;
  return exit && !is_sampled ? *exit : recording::Stamp{never, never};
}

bool Plan::may_skip_threads() const {
  return request.selection.limits_threads() && !request.interest.all_errors;
}

bool Plan::may_select(int32_t tid) const {
  const Selection& selection = request.selection;
  const auto is_in = [&](int32_t pid) { return recording.timeline.is_ever_in(tid, pid); };
  return (selection.tids.empty() || selection.tids.contains(tid)) &&
         (selection.pids.empty() || std::ranges::any_of(selection.pids, is_in));
}

// Calls `visit` in order with times that cover all those at which a selected thread runs.
template <class Visit>
void Plan::for_each_turn(const Queue& queue, Visit visit) const {
  if (!may_skip_threads() || !recording.follows_cpu(queue)) return visit(Ticks{0, never});

  // In the kernel, a change of thread can move as far as the record before or after its own.
  const size_t slack = recording.switch_to() != 0 ? 1 : 0;
  const recording::Rows rows = recording.timeline.switches_of(queue.cpu);
  const auto& switches = recording.timeline.switches();
  const auto time_of = [&](uint64_t row) {
    return row < rows.count ? switches[rows.first + row].stamp.tsc : never;
  };
  if (may_select(-1)) visit(Ticks{0, time_of(slack)});
  for (uint64_t row = 0; row < rows.count; ++row) {
    if (!may_select(switches[rows.first + row].handover.tid)) continue;
    visit(Ticks{row < slack ? 0 : time_of(row - slack), time_of(row + 1 + slack)});
  }
}

std::vector<Span> Plan::spans_of(const QueuePlan& plan) const {
  const Queue& queue = *plan.queue;
  if (request.decoding.is_off || !request.selection.has_cpu(queue.cpu)) return {};
  const bool has_one_thread =
      !recording.follows_cpu(queue) && recording.settings.mode != iptng_perf_sample_mode;
  if (may_skip_threads() && has_one_thread && !may_select(queue.tid)) return {};
  if (!plan.is_timed()) return {Span{}};

  const PsbIndex index(recording.contents.queues, queue);
  std::vector<Span> spans;
  uint64_t covered = 0;  // The last span lasts at least until this time.
  const auto cover = [&](Ticks wanted) {
    if (wanted.first >= wanted.end || wanted.end <= covered) return;
    const uint64_t known = spans.empty() ? 0 : spans.back().end;
    uint64_t begin = 0;
    if (const uint64_t early = wanted.first - std::min(wanted.first, estimate_margin);
        early > covered && can_start_anywhere()) {
      const auto psb = index.before(index.reach(early, known, false));
      if (psb && psb->tsc > plan.first_time) begin = psb->offset;
    }
    if (spans.empty() || begin > known) spans.push_back({begin, begin});
    const auto behind = wanted.end == never
                            ? std::nullopt
                            : index.from(index.reach(wanted.end, spans.back().end, true));
    spans.back().end = behind ? behind->offset : never;
    covered = behind ? std::max(behind->tsc, wanted.end) : never;
  };
  for_each_turn(queue, [&](Ticks turn) {
    if (times_.empty()) return cover(turn);
    for (auto range = std::ranges::upper_bound(times_, turn.first, {}, &Ticks::end);
         range != times_.end() && range->first < turn.end; ++range) {
      cover({std::max(turn.first, range->first), std::min(turn.end, range->end)});
    }
  });
  return spans;
}

TimeRange time_range_of(const Recording& recording) {
  if (!recording.has(iptng_perf_is_timed)) return {0, 0};
  uint64_t first = never;
  uint64_t last = 0;
  for (const Queue& queue : recording.queues()) {
    const uint64_t time = first_time_of(recording, queue, stream_params(recording, {}));
    if (time == 0) continue;
    first = std::min(first, time);
    last = std::max(last, last_time_of(recording, queue));
  }
  if (first == never) return {0, 0};
  const perf::Clock& clock = recording.settings.clock;
  return {clock.to_time(first), clock.to_time(std::max(first, last))};
}

}  // namespace iptng::replay
