// The engine against the serial streaming decoder, on random recordings.
#include <random>

#include "replay/comparison.hpp"
#include "replay/random_machine.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

// The traits of a machine whose decoder forgets its past within a few PSBs.
constexpr uint32_t forgetful =
    Traits::per_cpu | Traits::cycles | Traits::gaps | Traits::other_samples;

// Calls `check` with so many recordings. Each has about half of the `allowed` traits, and the
// rarer ones less often.
template <class Check>
void for_random_machines(uint32_t count, uint32_t allowed, Check check) {
  constexpr uint32_t rare = Traits::timeless | Traits::snapshots | Traits::sampled_trace;
  for (uint32_t seed = 1; seed <= count / IPTNG_THINNING; ++seed) {
    std::mt19937 random(seed);
    const auto choose = [&] { return static_cast<uint32_t>(random()); };
    const std::array coins = {choose(), choose(), choose()};
    const Traits traits{coins[0] & allowed & (~rare | (coins[1] & coins[2]))};
    INFO("seed " << seed << ", traits " << std::hex << traits.bits);
    RandomMachine machine(seed, traits);
    check(machine.recording(), choose);
  }
}

replay::TimeRange some_range(auto choose) {
  const uint64_t first = choose() % (RandomMachine::turns * RandomMachine::turn_time);
  return {first, first + choose() % (2 * RandomMachine::turn_time)};
}

}  // namespace

TEST_CASE("on any number of threads, with any segments, the samples are the serial decoder's") {
  for_random_machines(120, Traits::all, [](recording::Recording& recording, auto choose) {
    const replay::Decoding decoding = some_decoding(choose());
    Listing expected = serial_listing(recording, decoding);
    REQUIRE_FALSE(expected.empty());
    REQUIRE(first_difference(expected,
                             engines_listing(recording, some_request(choose(), decoding))) == "");

    const uint32_t kinds = 1 + choose() % every_kind;
    std::erase_if(expected, [&](const Line& line) { return (line.kinds & kinds) == 0; });
    REQUIRE(first_difference(expected, engines_listing(recording, some_request(choose(), decoding),
                                                       kinds)) == "");
  });
}

TEST_CASE("counts are the same on any number of threads, also where guesses are wrong") {
  replay::Statistics statistics;
  for_random_machines(100, Traits::all, [&](recording::Recording& recording, auto choose) {
    replay::Request plain;
    if (choose() % 2 == 0) plain.selection.tids = {7, 10};
    replay::Request shared = some_request(choose());
    shared.selection = plain.selection;
    REQUIRE(count(recording, shared, &statistics) == count(recording, plain));
  });
  CHECK(statistics.wrong_guesses > 50 / IPTNG_THINNING);
  CHECK(statistics.guesses > 2 * statistics.wrong_guesses);
  CHECK(statistics.fast_instructions > statistics.careful_instructions);
}

TEST_CASE("the counts of any selection are those of the instructions that are listed") {
  for_random_machines(
      40, Traits::per_cpu | Traits::cycles, [](recording::Recording& recording, auto choose) {
        replay::Request request = some_request(choose());
        if (choose() % 2 == 0) request.selection.times = {some_range(choose)};
        if (choose() % 2 == 0) request.selection.pids = {8, 11};
        const Listing listed = by_queue(serial_listing(recording, some_decoding(0)));

        uint64_t instructions = 0;
        std::map<std::pair<uint64_t, uint64_t>, uint64_t> edges;
        const Line* branch = nullptr;  // It ran last.
        uint64_t interrupted_at = 0;
        for (const Line& line : listed) {
          const iptng_state& state = line.state;
          if ((state.types & iptng_state_instruction) != 0) {
            if (request.selection.has_time(line.time) &&
                request.selection.has_thread(line.pid, line.tid)) {
              ++instructions;
              if (branch != nullptr && branch->queue == line.queue && branch->pid == line.pid &&
                  interrupted_at == 0) {
                ++edges[{branch->state.from_ip, state.from_ip}];
              }
            }
            const bool leads_on = state.insn.branch != iptng_branch_none &&
                                  (state.types & iptng_state_trace_end) == 0;
            branch = leads_on ? &line : nullptr;
            interrupted_at = 0;
          } else if ((state.flags & iptng_flag_async) != 0) {
            interrupted_at = state.from_ip;
            if ((state.types & iptng_state_trace_end) == 0) branch = nullptr;
          } else if ((state.types & iptng_state_trace_begin) != 0 &&
                     state.to_ip == interrupted_at) {
            interrupted_at = 0;
          }
        }
        const Counted counted = count(recording, request);
        REQUIRE(counted.errors == 0);
        REQUIRE(counted.instructions() == instructions);
        REQUIRE((counted.edges == edges));
      });
}

TEST_CASE("ranges of time, threads and cpus are slices of the whole, and save decoding") {
  uint64_t whole = 0;
  uint64_t planned = 0;
  for_random_machines(80, forgetful, [&](recording::Recording& recording, auto choose) {
    replay::Request request =
        some_request(choose(), some_decoding(choose() % 2 == 0 ? choose() % 4 : 7));
    replay::Selection& selection = request.selection;
    selection.times = {some_range(choose)};
    if (const replay::TimeRange later = some_range(choose); later.first > selection.times[0].last) {
      selection.times.push_back(later);
    }
    if (choose() % 3 == 0)
      selection = {.times = {}, .cpus = {}, .pids = {}, .tids = {8}, .part = {}};
    if (choose() % 3 == 0 && recording.has(iptng_perf_is_per_cpu)) selection.cpus = {0, 2};

    Listing expected = serial_listing(recording, request.decoding);
    std::erase_if(expected, [&](const Line& line) {
      return !selection.has_time(line.time) || !selection.has_thread(line.pid, line.tid) ||
             !selection.has_cpu(line.cpu);
    });
    const Listing listed = engines_listing(recording, request);
    REQUIRE_THAT(first_difference(by_queue(expected), by_queue(listed)), Catch::Equals(""));
    whole += recording.trace_size();
    planned += replay::Plan(recording, request).size();
  });
  CHECK(planned < whole * 2 / 3);
}

TEST_CASE("the counts of parts add up to those of the whole") {
  for_random_machines(30, forgetful | Traits::timeless,
                      [](recording::Recording& recording, auto choose) {
                        const uint64_t total = 2 + choose() % 12;
                        Counted sum;
                        for (uint64_t number = 1; number <= total; ++number) {
                          replay::Request request = some_request(choose());
                          request.selection.part = {number, total};
                          sum.add(count(recording, request));
                        }
                        REQUIRE(sum == count(recording, {}));
                      });
}

}  // namespace iptng::test
