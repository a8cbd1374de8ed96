// Whether ten times the trace, sections, processes or hot code costs at most twelve times the time,
// and whether a longer trace costs memory. All inputs are made up.
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "common/program.hpp"
#include "scale_clients.hpp"

namespace iptng::bench {
namespace {

constexpr double time_bar = 12;
constexpr double memory_noise_mib = 1;
constexpr size_t factor = 10;
constexpr size_t rounds = 5;

struct Dimension {
  std::string_view name;
  size_t Shape::*field;
  Shape smaller;
};

constexpr std::array<Dimension, 4> dimensions = {{
    {"trace", &Shape::rounds, {.processes = 1, .sections = 10, .loops = 100, .rounds = 10'000}},
    {"sections", &Shape::sections, {.processes = 1, .sections = 10'000, .loops = 1, .rounds = 3}},
    {"processes", &Shape::processes, {.processes = 1000, .sections = 4, .loops = 4, .rounds = 3}},
    {"code", &Shape::loops, {.processes = 1, .sections = 1, .loops = 20'000, .rounds = 30}},
}};

struct Cost {
  double milliseconds = 0;
  double mib = 0;
};

double resident_mib() {
  std::ifstream statm("/proc/self/statm");
  double pages = 0;
  statm >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

[[noreturn]] void run_in_child(const Client& client, const Subject& subject, int channel) noexcept {
  const double before = resident_mib();
  const auto start = std::chrono::steady_clock::now();
  if (client.run(subject) != subject.instructions()) _exit(1);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const Cost cost{time.count(), static_cast<double>(usage.ru_maxrss) / 1024 - before};
  _exit(write(channel, &cost, sizeof cost) > 0 ? 0 : 1);
}

// A child starts with cold caches, and has a peak of its own.
Cost measure(const Client& client, const Subject& subject) {
  std::array<int, 2> channel{};
  if (pipe(channel.data()) != 0) tools::fail_with_errno("make", "a pipe");
  Cost cost;
  const pid_t child = fork();
  if (child == 0) run_in_child(client, subject, channel[1]);
  close(channel[1]);
  const bool answered = child > 0 && read(channel[0], &cost, sizeof cost) == sizeof cost;
  close(channel[0]);
  waitpid(child, nullptr, 0);
  if (!answered) tools::fail("{} did not count the right instructions", client.name);
  return cost;
}

// A virtual machine's cores differ in speed.
void stay_on_this_core() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &core);
  if (sched_setaffinity(0, sizeof core, &core) != 0) tools::fail_with_errno("stay on", "one core");
}

struct Comparison {
  Cost smaller;
  Cost larger;

  [[nodiscard]] double ratio() const { return larger.milliseconds / smaller.milliseconds; }
};

// A short run is likelier than a long one to escape a shared machine's slow spells. So each round
// spends as long on the smaller subject, before and after the larger. This is the median round.
Comparison compare(const Client& client, const Subject& smaller, const Subject& larger) {
  std::array<Comparison, rounds> all;
  for (Comparison& round : all) {
    for (size_t run = 0; run < factor; ++run) {
      if (run == factor / 2) round.larger = measure(client, larger);
      const Cost cost = measure(client, smaller);
      round.smaller.milliseconds += cost.milliseconds / factor;
      round.smaller.mib += cost.mib / factor;
    }
  }
  std::ranges::sort(all, {}, &Comparison::ratio);
  return all[rounds / 2];
}

void run(const tools::Program& program) {
  const auto& names = program.arguments;
  if (names.size() > 2) tools::fail("usage: bench-scale [DIMENSION [CLIENT]]");
  fmt::print("{:11}{:14}{:>9}{:>10}{:>10}{:>7}{:>9}{:>9}\n", "ten times", "client", "up to",
             "1x, ms", "10x, ms", "ratio", "1x, MiB", "10x, MiB");
  stay_on_this_core();
  int missed = 0;
  for (const Dimension& dimension : dimensions) {
    if (!names.empty() && names[0] != dimension.name) continue;
    Shape larger = dimension.smaller;
    larger.*dimension.field *= factor;
    const std::array<Subject, 2> subjects = {Subject(dimension.smaller), Subject(larger)};
    for (const Client& client : clients()) {
      if (names.size() == 2 && names[1] != client.name) continue;
      const Comparison costs = compare(client, subjects[0], subjects[1]);
      const bool grows = dimension.field == &Shape::rounds &&
                         costs.larger.mib > costs.smaller.mib + memory_noise_mib;
      const bool misses = costs.ratio() > time_bar || grows;
      missed += misses ? 1 : 0;
      fmt::print("{:11}{:14}{:>9}{:>10.1f}{:>10.1f}{:>7.1f}{:>9.1f}{:>9.1f}{}\n", dimension.name,
                 client.name, larger.*dimension.field, costs.smaller.milliseconds,
                 costs.larger.milliseconds, costs.ratio(), costs.smaller.mib, costs.larger.mib,
                 misses ? "  MISSED" : "");
      std::fflush(stdout);
    }
  }
  if (missed != 0) tools::fail("{} rows miss their bar", missed);
}

}  // namespace
}  // namespace iptng::bench

int main(int argc, char** argv) { return iptng::tools::run_program(argc, argv, iptng::bench::run); }
