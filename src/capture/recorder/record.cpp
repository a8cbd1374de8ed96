#include "recorder/record.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <chrono>

#include "recorder/follower.hpp"
#include "recorder/output.hpp"

namespace iptng::record {
namespace {

// The most that a killed recorder loses.
constexpr std::chrono::milliseconds flush_period{500};

Outcome::Trigger fate_of_trigger(const Settings& settings, const CodeFiles& files,
                                 const Follower& follower) {
  using enum Outcome::Trigger;
  if (settings.trigger.empty()) return none;
  if (follower.is_triggered()) return called;
  return files.has_found_trigger() ? not_called : in_no_file;
}

}  // namespace

Outcome record(Settings settings, const std::function<void(const Totals&)>& progress) {
  using Clock = std::chrono::steady_clock;
  // A snapshot is of use only from its first PSB on.
  if (settings.snapshot != 0) {
    settings.psb_period = std::min(settings.psb_period, settings.snapshot / 4);
  }
  const std::string program = find_command(settings.command.at(0));
  std::vector<std::string> arguments = engine_command(settings.command);
  make_way(settings, program);

  PerfFile file(settings);
  GeneratedCode generated(generated_code_path(settings));
  BuildIdCache cache(settings.build_id_cache);
  CodeFiles files(settings.trigger);
  Complaints complaints;
  Machine machine(settings, file, generated, cache);
  Follower follower(machine, files, generated, complaints);
  Engine engine(std::move(arguments), file.is_standard_output());

  for (auto next_flush = Clock::now() + flush_period; const auto message = engine.read();) {
    if (message->size != 0) follower.take(message->pid, message->words, message->size);
    if (Clock::now() >= next_flush) {
      machine.flush();
      next_flush = Clock::now() + flush_period;
    }
    progress(machine.totals());
  }
  const int status = engine.wait();
  follower.end_process(engine.pid(), status);
  follower.finish();
  machine.stop();
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          machine.totals(),
          std::move(complaints),
          fate_of_trigger(settings, files, follower),
          generated.exists() ? generated.file().path : "",
          cache.first_failure()};
}

}  // namespace iptng::record
