#include "replay/comparison.hpp"

#include <fmt/format.h>

#include "replay/serial/merger.hpp"

namespace iptng::test {
namespace {

std::string text_of(const iptng_state& state) {
  std::string text = fmt::format(
      "types {:x} flags {:x} {:x}>{:x} error {} tsc {} est {} trace {} offset {} cbr {} insn {} {} "
      "{} {:x}",
      state.types, state.flags, state.from_ip, state.to_ip, state.error, state.timestamp,
      state.est_timestamp, state.trace_nr, state.offset, state.cbr, state.insn.op,
      state.insn.branch, state.insn.rel,
      fmt::join(state.insn.raw, state.insn.raw + state.insn.length, ""));
  if ((state.types & iptng_state_psb_evt) != 0) text += fmt::format(" psb {}", state.psb_offset);
  if ((state.types & iptng_state_ptw) != 0) text += fmt::format(" ptw {}", state.ptw.payload);
  if ((state.types & iptng_state_evt) != 0) text += fmt::format(" evd {}", state.evd_count);
  return text;
}

Line line_of(const iptng_perf_sample& sample, const recording::Mapping* mapping) {
  const iptng_state state = sample.state != nullptr ? *sample.state : iptng_state{};
  return {sample.queue,
          sample.cpu,
          sample.pid,
          sample.tid,
          api::kinds_of(static_cast<iptng_perf_sample_kind>(sample.kind), sample.state),
          sample.time,
          fmt::format("kind {} queue {} cpu {} {} {}/{} at {} in {} {} '{}' {:x}", sample.kind,
                      sample.queue, sample.cpu, sample.comm, sample.pid, sample.tid, sample.time,
                      mapping != nullptr ? mapping->binary->name : "nothing", text_of(state),
                      sample.message != nullptr ? sample.message : "",
                      fmt::join(sample.callchain, sample.callchain + sample.callchain_size, " ")),
          fmt::format("instructions {} cycles {} repeated {}", state.instructions, state.cycles,
                      sample.repeated),
          state};
}

uint64_t address_of(const iptng_perf_sample& sample) {
  return sample.state != nullptr ? sample.state->from_ip : 0;
}

void drop_zeros(auto& counts) {
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
}

}  // namespace

Listing serial_listing(recording::Recording& recording, const replay::Decoding& decoding) {
  recording::serial::Merger merger(recording, replay::stream_params(recording, decoding),
                                   recording.has(iptng_perf_is_timed) && !decoding.is_timeless);
  Listing lines;
  while (const iptng_perf_sample* const sample = merger.next()) {
    lines.push_back(line_of(*sample, merger.find_mapping(address_of(*sample))));
  }
  return lines;
}

Listing engines_listing(const recording::Recording& recording, replay::Request request,
                        uint32_t kinds) {
  api::Cursor cursor(recording, std::move(request), kinds);
  Listing lines;
  for (auto batch = cursor.read(); !batch.empty(); batch = cursor.read()) {
    for (const iptng_perf_sample* const sample : batch) {
      lines.push_back(line_of(*sample, cursor.find_mapping(*sample, address_of(*sample))));
    }
  }
  return lines;
}

Listing by_queue(Listing lines) {
  for (Line& line : lines) line.history.clear();
  std::ranges::stable_sort(lines, {}, &Line::queue);
  return lines;
}

std::string first_difference(const Listing& expected, const Listing& actual) {
  const auto [wanted, got] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && got == actual.end()) return {};
  const auto text = [](auto line, const Listing& all) {
    return line == all.end() ? "the end" : line->text + ' ' + line->history;
  };
  return fmt::format("line {}\nafter    {}\nexpected {}\nactual   {}", wanted - expected.begin(),
                     wanted == expected.begin() ? "the start" : text(wanted - 1, expected),
                     text(wanted, expected), text(got, actual));
}

uint64_t Counted::instructions() const {
  uint64_t total = 0;
  for (const auto& [block, times] : blocks) total += block.second * times;
  return total;
}

void Counted::add(const Counted& more) {
  for (const auto& [block, times] : more.blocks) blocks[block] += times;
  for (const auto& [edge, times] : more.edges) edges[edge] += times;
  errors += more.errors;
  undecodable_size += more.undecodable_size;
}

Counted count(const recording::Recording& recording, replay::Request request,
              replay::Statistics* statistics) {
  struct Visitor final : replay::CountVisitor {
    void add(const replay::ExecutedBlock& block, uint64_t times) override {
      counted.blocks[{block.first.address, block.instructions}] += times;
    }
    void add(const replay::ExecutedEdge& edge, uint64_t times) override {
      counted.edges[{edge.from.address, edge.to.address}] += times;
    }
    Counted counted;
  } visitor;

  request.interest = {.counts = true, .addresses = true};
  replay::Replay replay(recording, std::move(request), replay::make_silent_formatter);
  while (replay.next() != nullptr) {
  }
  for (size_t part = 0; part < replay.parts_of_counts(); ++part) replay.visit_counts(part, visitor);
  Counted& counted = visitor.counted;
  drop_zeros(counted.blocks);
  drop_zeros(counted.edges);
  for (const auto& [cause, occurrences] : replay.problems().errors)
    counted.errors += occurrences.count;
  counted.undecodable_size = replay.problems().undecodable_size;
  if (statistics != nullptr) statistics->add(replay.statistics());
  return std::move(counted);
}

replay::Decoding some_decoding(uint32_t choice) {
  switch (choice % 16) {
    case 0: return {.period_type = iptng_period_instructions, .period = 1};
    case 1: return {.period_type = iptng_period_instructions, .period = 77};
    case 2: return {.period_type = iptng_period_ticks, .period = 256};
    case 3: return {.period_type = iptng_period_ticks, .period = 50'000};
    case 4: return {.period_type = iptng_period_mtc};
    case 5: return {.is_timeless = true};
    case 6:
      return {.period_type = iptng_period_instructions, .period = 9, .quick = 1 + choice / 16 % 2};
    default: return {};
  }
}

replay::Request some_request(uint32_t choice, const replay::Decoding& decoding) {
  constexpr std::array<uint64_t, 4> segment_sizes = {1, 4200, 5000, 0};
  constexpr std::array<size_t, 4> batch_sizes = {1, 300, 20'000, 0};
  replay::Request request;
  request.decoding = decoding;
  request.threads = 1 + choice % 4;
  request.segment_size = segment_sizes[choice / 4 % 4];
  request.batch_size = batch_sizes[choice / 16 % 4];
  request.guesses_always = choice / 64 % 2 == 0;
  return request;
}

}  // namespace iptng::test
