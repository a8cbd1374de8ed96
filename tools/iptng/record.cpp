// iptng record: its options, and what it tells the user.
#include "record/record.hpp"

#include <chrono>

#include "iptng/subcommands.hpp"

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

int run(const Program& program, const record::Settings& settings, bool quiet) {
  const bool talks = !quiet && isatty(STDERR_FILENO) != 0;
  Progress progress;
  const auto [status, totals] = record::record(settings, [&](const record::Totals& so_far) {
    if (talks) progress.show(so_far);
  });

  if (talks) fmt::print(stderr, "\033[Kiptng: {} in {}.\n", summary(totals), settings.output);
  if (totals.lost_trace != 0 || totals.lost_records != 0) {
    program.warn(fmt::format(
        "the buffer filled up: lost {} bytes of trace and {} other records. Raise --max-size",
        totals.lost_trace, totals.lost_records));
  }
  if (totals.unknown_blocks != 0) {
    program.warn(fmt::format("left out {} blocks of code that came from no known x86-64 ELF file",
                             totals.unknown_blocks));
  }
  if (totals.instructions == 0) {
    throw Failure("valgrind ran no traceable code of " + settings.command[0], std::max(status, 1));
  }
  return status;
}

void add_size(CLI::App& app, const std::string& name, uint64_t& size, uint64_t least, uint64_t most,
              const std::string& help) {
  app.add_option(name, size, help)
      ->transform(CLI::AsSizeValue(/* kb_is_1000 */ false).description(""))
      ->check(CLI::Range(least, most).description(""))
      ->type_name("SIZE");
}

}  // namespace

Subcommand add_record(CLI::App& app) {
  struct Choices : record::Settings {
    bool quiet = false;
  };
  const auto choices = std::make_shared<Choices>();
  constexpr uint64_t tebibyte = uint64_t{1} << 40;

  CLI::App& options = *app.add_subcommand(
      "record", "Run a command and write a perf.data with its Intel PT trace, on any processor.");
  options.footer("A SIZE is in bytes, or ends in K, M or G. Time in the recording is virtual.");
  options.positionals_at_end();
  options.add_option("-o,--output", choices->output, "The file to write (perf.data)");
  add_size(options, "--max-size", choices->max_size, 4096, tebibyte, "The most to record (1G)");
  add_size(options, "--snapshot", choices->snapshot, 1024, tebibyte,
           "Keep only the last SIZE bytes of each queue");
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
            try {
              return run(program, *choices, choices->quiet);
            } catch (const record::CannotRun& error) {
              throw Failure(error.what(), error.status);
            }
          }};
}

}  // namespace iptng::tools
