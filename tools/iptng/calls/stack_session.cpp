#include "iptng/calls/stack_session.hpp"

#include "analysis/calls/no_match.hpp"
#include "analysis/calls/path_tree.hpp"
#include "analysis/text.hpp"

namespace iptng::tools::calls {

using Inlined = Functions::Inlined;

int write_calls(const Program& program, const Settings& settings, Merging merging,
                const MakeWriter& make_writer) {
  StackSession stacks(program, settings);
  const auto store = stacks.collect([&] {
    return settings.pick.empty() ? CallStore::create(stacks.criteria(), merging)
                                 : make_picking_store(stacks.criteria(), merging, settings.pick);
  });
  const auto writer = make_writer(stacks.output(), stacks.unit());
  const bool has_calls = store->write(*writer);
  writer->finish();
  return stacks.finish(has_calls, store->has_run_out());
}

StackSession::StackSession(const Program& program, const Settings& settings, bool looks_inside)
    : program_(program),
      settings_(settings),
      inlined_(settings.shows_inlined ? Inlined::selectable
               : looks_inside         ? Inlined::shown
                                      : Inlined::hidden),
      session_(program, settings),
      unit_(settings.instructions ? TimeUnit::instructions : time_unit_of(session_.recording())),
      criteria_(settings.criteria) {
  session_.require_path();
  criteria_.is_asked_for = [this](Name name) { return functions_->is_asked_for(name); };
}

void StackSession::follow(const Follower::OpenLog& open_log) {
  threads_.reset();
  functions_ = std::make_unique<Functions>(criteria_.functions, inlined_);
  const replay::Replay& replay =
      session_.start({}, BranchWriter::interest(session_.recording()),
                     [&] { return std::make_unique<BranchWriter>(session_.dsos(), *functions_); });
  threads_.emplace(replay.plan(), unit_ != TimeUnit::instructions, open_log);
  while (const replay::Slice* const slice = session_.next()) threads_->follow(*slice);
  threads_->finish();
}

bool StackSession::turn_to_inlined() {
  if (inlined_ == Inlined::selectable || session_.has_failed() ||
      !is_only_inlined(*functions_, criteria_.functions))
    return false;
  inlined_ = Inlined::selectable;
  return true;
}

int StackSession::finish(bool has_calls, bool has_run_out) {
  session_.file().flush();  // On a terminal the warnings then come last.
  if (has_run_out) warn_of_too_many_stacks(program_, PathBudget::max_paths);
  warn_of_guesses(program_, *threads_);
  if (inlined_ != Inlined::selectable) {
    for (const std::string& name : also_inlined(*functions_, criteria_.functions)) {
      program_.warn(
          fmt::format("warning: {} is also inlined, and those calls are left out; add --inline",
                      analysis::printable(name)));
    }
  }
  if (!has_calls) {
    session_.warn_if_nothing_is_selected();
    program_.warn(threads_->empty() && session_.plan().request.selection.is_everything()
                      ? "the trace has no branches, and so no calls"
                      : "no call matches the options");
    for (const std::string& line : explain_no_match(*functions_, criteria_.functions))
      program_.warn(line);
  } else if (unit_ == TimeUnit::instructions && !settings_.instructions) {
    program_.warn("the trace has no timestamps, so durations are instruction counts");
  }
  return session_.finish();
}

TimeUnit time_unit_of(const recording::Recording& recording) {
  if (!recording.has(iptng_perf_is_timed)) return TimeUnit::instructions;
  return recording.is_raw ? TimeUnit::ticks : TimeUnit::nanoseconds;
}

void warn_of_too_many_stacks(const Program& program, size_t limit) {
  program.warn(fmt::format(
      "there are more than {} different stacks; later ones count as part of their callers", limit));
}

void warn_of_guesses(const Program& program, const Threads& threads) {
  const uint64_t guesses = threads.guesses();
  if (guesses == 0) return;
  program.warn(fmt::format(
      "warning: {} switch{} of stacks could have gone to several tasks that waited in the same "
      "calls; they are taken in turn, so their times may be mixed up",
      analysis::with_commas(guesses), guesses == 1 ? "" : "es"));
}

}  // namespace iptng::tools::calls
