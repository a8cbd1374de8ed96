#include "record/record.hpp"

#include <algorithm>

#include "record/follower.hpp"

namespace iptng::record {

Outcome record(Settings settings, const std::function<void(const Totals&)>& progress) {
  // A snapshot is of use only from its first PSB on.
  if (settings.snapshot != 0) {
    settings.psb_period = std::min(settings.psb_period, settings.snapshot / 4);
  }
  std::vector<std::string> arguments = engine_command(settings.command);
  PerfFile file(settings);
  Machine machine(settings, file);
  Engine engine(std::move(arguments));
  Follower follower(machine, engine.pid());

  const Engine::Reader reader = [&](uint32_t pid, std::string_view text) {
    follower.add(pid, text);
  };
  while (engine.read(reader)) {
    follower.catch_up();
    progress(machine.totals());
  }
  follower.finish();
  machine.finish();
  return {engine.wait(), machine.totals()};
}

}  // namespace iptng::record
