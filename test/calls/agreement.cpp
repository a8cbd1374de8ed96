// Call trees of random recordings, which have missing code, damage and gaps.
#include <fmt/format.h>

#include <random>

#include "analysis/calls/threads.hpp"
#include "analysis/calls/writer.hpp"
#include "replay/comparison.hpp"
#include "replay/random_machine.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

using namespace analysis::calls;

struct Tree : Writer {
  void start_thread(const Thread& thread) override {
    text += fmt::format("{} {}\n", thread.name, thread.tid);
  }
  void write(const Call& call) override {
    text += fmt::format("{} {} {} {}\n", call.depth, *call.name, call.start, call.duration);
    if (call.depth == 0) total += call.duration;
  }

  std::string text;
  uint64_t total = 0;
};

Tree tree_of(const recording::Recording& recording, replay::Request request, bool is_timed) {
  analysis::Dsos dsos(recording, {});
  Functions functions;
  request.interest = BranchWriter::interest(recording);
  replay::Replay replay(recording, std::move(request),
                        [&] { return std::make_unique<BranchWriter>(dsos, functions); });
  const Criteria everything;
  const auto store = CallStore::create(everything, Merging::none);
  Threads threads(replay.plan(), is_timed,
                  [&](const Thread& thread) -> CallLog& { return store->open_log(thread); });
  while (const replay::Slice* const slice = replay.next()) threads.follow(*slice);
  threads.finish();
  Tree tree;
  store->write(tree);
  return tree;
}

}  // namespace

TEST_CASE(
    "calls are the same on any number of threads, and hold every instruction that is counted") {
  for (uint32_t seed = 1; seed <= 60; ++seed) {
    std::mt19937 random(seed);
    const auto choose = [&] { return static_cast<uint32_t>(random()); };
    const Traits traits{choose() & Traits::all & ~Traits::sampled_trace};
    INFO("seed " << seed << ", traits " << std::hex << traits.bits);
    RandomMachine machine(seed, traits);
    const recording::Recording& recording = machine.recording();

    replay::Request plain;
    if (choose() % 3 == 0) plain.selection.times = {{500'000, 1'100'000}, {2'200'000, 3'000'000}};
    if (choose() % 3 == 0) plain.selection.pids = {7, 8};
    replay::Request shared = some_request(choose());
    shared.selection = plain.selection;
    const bool is_timed = recording.has(iptng_perf_is_timed);
    REQUIRE(tree_of(recording, shared, is_timed).text == tree_of(recording, plain, is_timed).text);
    REQUIRE(tree_of(recording, shared, false).total == count(recording, plain).instructions());
  }
}

}  // namespace iptng::test
