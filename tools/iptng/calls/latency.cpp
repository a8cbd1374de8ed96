// iptng latency.
#include "iptng/calls/latency_report.hpp"
#include "iptng/calls/stack_session.hpp"

namespace iptng::tools::calls {
namespace {

int rank_functions(const Program& program, const LatencySettings& settings) {
  constexpr uint64_t usual_count = 20;
  StackSession stacks(program, settings);
  const auto ranking = stacks.collect([] { return std::make_unique<Ranking>(); });
  std::vector<Ranking::Row> rows = ranking->rows();
  rows.resize(std::min<uint64_t>(rows.size(),
                                 settings.pick.slowest != 0 ? settings.pick.slowest : usual_count));
  stacks.output().write((settings.json ? ranking_json : ranking_text)(rows, stacks.unit()));
  return stacks.finish(!ranking->empty(), false);
}

// The durations of all calls, and the paths of a few if they are to be explained.
struct Measured {
  Measured(const Criteria& criteria, bool keeps_paths, std::optional<CallId> subject)
      : specimens(subject),
        calls(criteria.is_asked_for, keeps_paths ? SelectedCalls::Observe([this](const Thread&) {
                return specimens.observe();
              })
                                                 : nullptr) {}

  CallLog& open_log(const Thread& thread) { return calls.open_log(thread); }

  [[nodiscard]] std::optional<Explanation> explain() const {
    const std::optional<Specimen>& slow = specimens.subject();
    if (!slow) return std::nullopt;
    const auto typical =
        calls.whole_count() != 0
            ? specimens.nearest(calls.duration_at(rank_of_percentile(calls.whole_count(), 50)))
            : std::nullopt;
    if (!typical) return Explanation{slow->call, std::nullopt, {}};
    return Explanation{slow->call, typical->call, find_causes(*slow, *typical, specimens.reach())};
  }

  Specimens specimens;
  SelectedCalls calls;
};

}  // namespace

int run_latency(const Program& program, const LatencySettings& settings) {
  constexpr uint64_t usual_count = 5;
  if (settings.criteria.functions.empty()) return rank_functions(program, settings);
  const uint64_t nth = settings.pick.nth;
  StackSession stacks(program, settings, settings.explains || nth != 0);
  const auto measure = [&](bool keeps_paths, std::optional<CallId> subject) {
    return stacks.collect(
        [&] { return std::make_unique<Measured>(stacks.criteria(), keeps_paths, subject); });
  };

  // Which call is the nth is known only when all threads have been seen.
  auto measured = measure(settings.explains && nth == 0, std::nullopt);
  if (nth != 0 && measured->calls.count() != 0) {
    const CallId subject = measured->calls.nth(nth).id;
    measured.reset();
    measured = measure(true, subject);
  }

  const LatencyReport report{measured->calls, stacks.unit(),
                             settings.pick.slowest != 0 ? settings.pick.slowest : usual_count,
                             measured->explain()};
  stacks.output().write(settings.json ? report.json() : report.text());
  if (measured->calls.count() == 0 && measured->calls.unstarted_count() != 0) {
    program.warn("the function runs, but no call of it starts in the selected trace");
  }
  return stacks.finish(measured->calls.count() != 0, measured->specimens.has_run_out());
}

}  // namespace iptng::tools::calls
