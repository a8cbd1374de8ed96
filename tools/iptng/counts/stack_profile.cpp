// The profiles that need whole stacks: pprof, callgrind and --inclusive.
#include "analysis/profiles/viewer_formats.hpp"
#include "iptng/calls/stack_session.hpp"
#include "iptng/counts/settings.hpp"

namespace iptng::tools::counts {

int profile_stacks(const Program& program, const CountSettings& all_settings) {
  using namespace analysis::profiles;
  using calls::Functions;
  using calls::TimeUnit;
  const ReportSettings& settings = all_settings.report;
  const bool has_lines = !settings.is_inclusive || settings.by == Grouping::file;
  const bool shows_inlined = has_lines || settings.grouping() == Grouping::inlined_function;

  // The session's threads use it to their end.
  Functions functions({}, shows_inlined ? Functions::Inlined::shown : Functions::Inlined::hidden,
                      has_lines ? Functions::Origins::of_lines : Functions::Origins::of_functions);
  Session session(program, all_settings);
  if (!settings.is_text()) session.file().refuse_terminal("this format");
  session.require_path();
  const TimeUnit unit = calls::time_unit_of(session.recording());
  const replay::Replay& replay = session.start(
      {}, calls::BranchWriter::interest(session.recording()),
      [&] { return std::make_unique<calls::BranchWriter>(session.dsos(), functions); });

  StackCosts costs;
  const auto logs_of = [&](uint64_t Spent::*measure) {
    return [&costs, measure](const calls::Thread& /*thread*/) -> calls::CallLog& {
      return costs.open_log(measure);
    };
  };
  calls::Threads counted(replay.plan(), false, logs_of(&Spent::instructions));
  std::optional<calls::Threads> timed;
  if (unit != TimeUnit::instructions) timed.emplace(replay.plan(), true, logs_of(&Spent::time));
  while (const replay::Slice* const slice = session.next()) {
    counted.follow(*slice);
    if (timed) timed->follow(*slice);
  }
  counted.finish();
  if (timed) timed->finish();
  costs.finish(functions, has_lines);

  const Sink sink = [&](std::string_view bytes) { session.output().write(bytes); };
  switch (settings.format) {
    case ReportSettings::Format::pprof: write_pprof(costs, unit, sink); break;
    case ReportSettings::Format::callgrind: write_callgrind(costs, unit, sink); break;
    case ReportSettings::Format::json: sink(inclusive_json(costs, unit, settings.by)); break;
    default: sink(inclusive_table(costs, unit, settings.by));
  }
  session.file().flush();
  session.warn_if_nothing_is_selected();
  if (costs.has_run_out()) calls::warn_of_too_many_stacks(program, StackCosts::max_stacks);
  calls::warn_of_guesses(program, counted);
  return session.finish();
}

}  // namespace iptng::tools::counts
