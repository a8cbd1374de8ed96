// Times `iptng record` against its engine alone, and measures the recorder's own peak memory.
//
//     bench-record MAX_SIZE COMMAND...
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "record/engine.hpp"

namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

constexpr int rounds = 3;

struct Cost {
  double seconds = 0;
  uint64_t peak_kib = 0;
};

// Of one process. getrusage() would count its children too.
uint64_t peak_kib_of(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stoull(line.substr(6));
  }
  return 0;
}

Cost measure(Words words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  const auto start = std::chrono::steady_clock::now();
  pid_t pid = 0;
  errno = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) iptng::record::fail_to("run " + words[0]);

  Cost cost;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    cost.peak_kib = std::max(cost.peak_kib, peak_kib_of(pid));
    std::this_thread::sleep_for(10ms);
  }
  if (status != 0) throw std::runtime_error(words[0] + " failed");
  cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return cost;
}

void compare(const std::string& max_size, const Words& command) {
  Words engine = iptng::record::engine_command(command);
  engine.insert(engine.begin() + 1, "--log-file=/dev/null");
  Words recorder = {IPTNG_TOOL, "record", "-q", "-o", "/dev/null", "--max-size", max_size, "--"};
  recorder.insert(recorder.end(), command.begin(), command.end());

  fmt::print("engine alone  recording  ratio  recorder's peak\n");
  for (int round = 0; round < rounds; ++round) {
    const Cost alone = measure(engine);
    const Cost recording = measure(recorder);
    fmt::print("{:10.2f} s {:8.2f} s {:6.2f} {:12} KiB\n", alone.seconds, recording.seconds,
               recording.seconds / alone.seconds, recording.peak_kib);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::runtime_error("usage: bench-record MAX_SIZE COMMAND...");
    compare(argv[1], {argv + 2, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
