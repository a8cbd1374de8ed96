// iptng record: its options, and what it tells the user.
#include "recorder/record.hpp"

#include <chrono>

#include "iptng/option_values.hpp"
#include "iptng/subcommands.hpp"
#include "recorder/hardware.hpp"
#include "recording/code_folders.hpp"

namespace iptng::tools {
namespace {

using namespace std::chrono_literals;

std::string summary(const record::Totals& totals) {
  return fmt::format("{} instructions, {:.2f} MiB", totals.instructions,
                     static_cast<double>(totals.size) / (1 << 20));
}

// A line on the terminal that is rewritten in place.
class Progress {
 public:
  void show(const record::Totals& totals) {
    // A command that waits for input keeps its prompt.
    if (totals.instructions == shown_ || Clock::now() < due_) return;
    const bool busy = totals.instructions - shown_ > 100'000;
    if (busy) fmt::print(stderr, "\033[Kiptng: {}\r", summary(totals));
    shown_ = totals.instructions;
    due_ = Clock::now() + 250ms;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point due_ = Clock::now() + 1s;
  uint64_t shown_ = 0;
};

void warn_of_gaps(const Program& program, const record::Settings& settings,
                  const record::Outcome& outcome) {
  const record::Totals& totals = outcome.totals;
  if (totals.lost_trace != 0 || totals.lost_records != 0) {
    program.warn(fmt::format(
        "the buffer filled up: lost {} bytes of trace and {} other records. Raise --max-size",
        totals.lost_trace, totals.lost_records));
  }
  for (const std::string& name : outcome.complaints.untraced) {
    program.warn(name + " is not an x86-64 program, so it ran without being traced");
  }
  if (!outcome.cache_failure.empty()) {
    program.warn(outcome.cache_failure + ". -N does without the build-id cache");
  }
  if (outcome.trigger == record::Outcome::Trigger::not_called) {
    program.warn(settings.trigger + " was never called, so the snapshot is of the end of the run");
  }
}

void fail_if_spoilt(const record::Settings& settings, const record::Outcome& outcome) {
  const int status = std::max(outcome.status, 1);
  std::string refusals;
  for (const std::string& refusal : outcome.complaints.refusals) {
    refusals += (refusals.empty() ? "valgrind " : ", and ") + refusal;
  }
  if (!refusals.empty()) throw Failure(refusals, status);
  if (outcome.totals.instructions == 0 && outcome.trigger != record::Outcome::Trigger::called) {
    throw Failure("valgrind ran no traceable code of " + settings.command[0], status);
  }
  if (outcome.trigger == record::Outcome::Trigger::in_no_file) {
    throw Failure("no program or library that ran has a function named " + settings.trigger +
                      ", so the snapshot is of the end of the run",
                  status);
  }
}

int run(const Program& program, const record::Settings& settings, bool quiet) {
  if (settings.output == "-" && isatty(STDOUT_FILENO) != 0) {
    throw Failure("a recording is not for a terminal: pipe or redirect the output of -o -", 2);
  }
  if (const auto command = quiet ? std::nullopt : record::perf_command(settings)) {
    fmt::print(stderr,
               "iptng: times in this recording are virtual. This machine has Intel PT, so "
               "for real ones run:\n    {}\n",
               *command);
  }
  const bool talks = !quiet && isatty(STDERR_FILENO) != 0;
  Progress progress;
  const record::Outcome outcome = record::record(settings, [&](const record::Totals& so_far) {
    if (talks) progress.show(so_far);
  });

  if (talks) {
    const std::string& code = outcome.generated_code;
    fmt::print(stderr, "\033[Kiptng: {} in {}{}.\n", summary(outcome.totals), settings.output,
               code.empty() ? "" : ", and generated code in " + code);
  }
  for (const std::string& line : outcome.complaints.lines)
    fmt::print(stderr, "valgrind: {}\n", line);
  warn_of_gaps(program, settings, outcome);
  fail_if_spoilt(settings, outcome);
  return outcome.status;
}

void add_size(CLI::App& app, const std::string& name, uint64_t& size, uint64_t least, uint64_t most,
              const std::string& help) {
  const auto set = [&size, least, most](std::string_view text) {
    size = parse_size(text);
    if (size < least || size > most) fail("'{}' is not from {} to {} bytes", text, least, most);
  };
  app.add_option(name)->description(help)->each(checked(set))->type_name("SIZE");
}

}  // namespace

Subcommand add_record(CLI::App& app) {
  struct Choices : record::Settings {
    bool quiet = false;
    bool without_cache = false;
  };
  const auto choices = std::make_shared<Choices>();
  constexpr uint64_t tebibyte = uint64_t{1} << 40;

  CLI::App& options = *app.add_subcommand(
      "record", "Run a command and write a perf.data with its Intel PT trace, on any processor.");
  options.footer("A SIZE is in bytes, or ends in K, M or G. Time in the recording is virtual.");
  options.positionals_at_end();
  options.add_option("-o,--output", choices->output,
                     "The file to write, or - for a pipe (perf.data)");
  options.add_flag("-z,--compress", choices->compress, "Compress all but the trace, as perf does");
  auto* const cache = options
                          .add_option("--buildid-dir", choices->build_id_cache,
                                      "The build-id cache to fill (~/.debug)")
                          ->type_name("DIR");
  options
      .add_flag("-N,--no-buildid-cache", choices->without_cache, "Leave the build-id cache alone")
      ->excludes(cache);
  add_size(options, "--max-size", choices->max_size, 4096, tebibyte, "The most to record (1G)");
  add_size(options, "--snapshot", choices->snapshot, 1024, tebibyte,
           "Keep only the last SIZE bytes of each queue");
  options
      .add_option("--trigger", choices->trigger, "Take the snapshot at the first call of FUNCTION")
      ->type_name("FUNCTION")
      ->needs("--snapshot");
  add_size(options, "--psb-period", choices->psb_period, 256, 64 << 20,
           "Bytes of trace between synchronisation points (16K)");
  auto* const per_cpu =
      options.add_flag("--per-cpu", choices->per_cpu, "A queue for each CPU, not for each thread");
  options.add_option("--cpus", choices->cpus, "How many CPUs to pretend to have (2)")
      ->check(CLI::Range(1, 1024))
      ->needs(per_cpu);
  options.add_flag("--cyc", choices->cyc, "Write cycle counts");
  options.add_flag_callback(
      "--no-return-compression", [choices] { choices->return_compression = false; },
      "Write the target of every return");
  options.add_flag("-q,--quiet", choices->quiet, "Show no progress");
  options.add_option("command", choices->command, "The command and its arguments")->required();

  return {&options, [choices](const Program& program) {
            if (!choices->without_cache) {
              choices->build_id_cache =
                  recording::CodeFolders::with_defaults({}, choices->build_id_cache).build_id_cache;
            }
            try {
              return run(program, *choices, choices->quiet);
            } catch (const record::CannotRun& error) {
              throw Failure(error.what(), error.status);
            }
          }};
}

}  // namespace iptng::tools
