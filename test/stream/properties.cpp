// Random paths through random programs.
#include <fmt/format.h>
#include <iptng/image.h>

#include <set>

#include "support/catch.hpp"
#include "support/simulation.hpp"
#include "support/states.hpp"

namespace iptng::test {
namespace {

void load(States& states, const Program& program) {
  iptng_image_add_memory(states.image(), program.bytes.data(), program.bytes.size(), nullptr,
                         Program::base, 0);
  states.params.max_non_turbo_ratio = 24;
  states.params.tsc_ctc_ratio_n = 10;
  states.params.tsc_ctc_ratio_d = 1;
}

}  // namespace

TEST_CASE("the samples are every so many instructions of the path") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  const Program program(random, 300);
  const Hardware hardware{.overflows = random() % 2 == 0, .compresses_returns = random() % 4 != 0};
  const Recording recording = record(program, random, 2000, Manner::for_perf, hardware);
  const size_t period = 1 + random() % 3 * (random() % 20);

  States states;
  load(states, program);
  std::vector<uint64_t> samples;
  std::set<uint32_t> errors;
  states.on_state = [&](const iptng_state& state) {
    if (state.types & iptng_state_instruction) samples.push_back(state.from_ip);
    if (state.error != 0) errors.insert(state.error);
  };
  states.params.return_compression = hardware.compresses_returns ? 1 : 0;
  states.sample(iptng_period_instructions, period);
  iptng_stream_skip_branches(states.stream(), random() % 2 == 0 ? 0 : UINT64_MAX);
  states.decode(recording.trace);
  CHECK(errors.erase(iptng_error_overflow) == (hardware.overflows ? 1 : 0));
  CHECK(errors.empty());

  std::vector<uint64_t> expected;
  for (size_t i = period; i <= recording.path.size(); i += period) {
    expected.push_back(recording.path[i - 1]);
  }
  CHECK(samples == expected);
}

TEST_CASE("chunks of any size give the states of the whole trace, even if it is damaged") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  const Program program(random, 300);
  Trace trace = Trace{}.raw("028202");
  const Recording recording = record(program, random, 2000, Manner::erratic);
  for (const uint8_t byte : recording.trace.bytes()) {
    trace.raw(fmt::format("{:02x}", random() % 500 == 0 ? random() % 256 : byte));
  }
  const auto transcript = [&](size_t chunk_size) {
    States states;
    load(states, program);
    return states.sample(iptng_period_ticks, 64).feed(trace, chunk_size).transcribe();
  };
  const std::vector<uint64_t> whole = transcript(SIZE_MAX);
  CHECK(whole.size() > 2000);
  CHECK((transcript(1) == whole));
  CHECK((transcript(2 + random() % 400) == whole));
}

TEST_CASE("a live source may pause at any byte") {
  std::mt19937 random(GENERATE(range(0U, 5U)));
  const Program program(random, 300);
  const Trace trace = record(program, random, 1000, Manner::for_perf).trace;
  States whole;
  States live;
  load(whole, program);
  load(live, program);
  std::string text;
  for (const uint8_t byte : trace.bytes()) {
    const std::string more = live.decode(Trace{}.raw(fmt::format("{:02x}", byte)));
    text += text.empty() || more.empty() ? more : ' ' + more;
  }
  CHECK(text == whole.decode(trace));
}

}  // namespace iptng::test
