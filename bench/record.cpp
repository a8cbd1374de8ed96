// Times `iptng record` against `valgrind --tool=none`, and measures the memory that it adds.
//
//     bench-record ROUNDS interpreter    a CPython loop of two billion instructions
//     bench-record ROUNDS build          two compilations and a pipeline, with a queue for each CPU
//     bench-record ROUNDS -- COMMAND...
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "recorder/descriptor.hpp"

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Words = std::vector<std::string>;

struct Workload {
  Words options;
  Words command;
};

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;    // Of all its processes.
  uint64_t own_kib = 0;      // The peak of the first process.
  uint64_t largest_kib = 0;  // That of the largest.
};

uint64_t peak_kib_of(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stoull(line.substr(6));
  }
  return 0;
}

double seconds_of(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

Cost measure(Words words, const Words& command) {
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  const auto start = std::chrono::steady_clock::now();
  pid_t pid = 0;
  errno = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) iptng::record::fail_to("run " + words[0]);

  Cost cost;
  int status = 0;
  rusage usage{};
  while (wait4(pid, &status, WNOHANG, &usage) == 0) {
    cost.own_kib = std::max(cost.own_kib, peak_kib_of(pid));
    std::this_thread::sleep_for(10ms);
  }
  if (status != 0) throw std::runtime_error(words[0] + " failed");
  cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  cost.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  cost.largest_kib = static_cast<uint64_t>(usage.ru_maxrss);
  return cost;
}

Workload workload_of(const Words& words, const std::string& folder) {
  if (words.size() > 1 && words[0] == "--") return {{}, {words.begin() + 1, words.end()}};
  if (words == Words{"interpreter"}) {
    return {{}, {"/usr/bin/python3", "-S", "-c", "s = 0\nfor i in range(1500000): s += i * i % 7"}};
  }
  if (words != Words{"build"}) throw std::runtime_error("no such workload: " + words[0]);
  std::ofstream(folder + "/small.c")
      << "int gcd(int a, int b) { while (b) { int t = a % b; a = b; b = t; } return a; }\n"
         "int sum(int* v, int n) { int s = 0; for (int i = 0; i < n; ++i) s += gcd(v[i], n); "
         "return s; }\n";
  return {{"--per-cpu", "--cpus", "8"},
          {"sh", "-c",
           R"(cd "$0"; for i in 1 2; do gcc -O2 -c small.c -o $i.o & done; )"
           "seq 9000 | sort -r | gzip | wc -c; wait",
           folder}};
}

void compare(int rounds, const Workload& workload, const std::string& file) {
  Words recorder = {IPTNG_TOOL, "record", "-q", "-N", "-o", file, "--max-size", "1024G"};
  recorder.insert(recorder.end(), workload.options.begin(), workload.options.end());

  fmt::print("--tool=none  recording  ratio  of CPU time  largest process  recorder      file\n");
  for (int round = 0; round < rounds; ++round) {
    const Cost alone =
        measure({"valgrind", "-q", "--tool=none", "--trace-children=yes"}, workload.command);
    const Cost recording = measure(recorder, workload.command);
    fmt::print("{:9.2f} s {:8.2f} s {:6.2f} {:12.2f} {:5} to {:3} MiB {:5} MiB {:5} MiB\n",
               alone.seconds, recording.seconds, recording.seconds / alone.seconds,
               recording.cpu_seconds / alone.cpu_seconds, alone.largest_kib >> 10,
               recording.largest_kib >> 10, recording.own_kib >> 10, fs::file_size(file) >> 20);
    fs::remove(file);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder;
  int status = 0;
  try {
    if (argc < 3)
      throw std::runtime_error("usage: bench-record ROUNDS interpreter|build|-- COMMAND...");
    folder = fs::temp_directory_path() / "iptng-record-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) iptng::record::fail_to("create " + folder);
    compare(std::stoi(argv[1]), workload_of({argv + 2, argv + argc}, folder),
            folder + "/perf.data");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  return status;
}
