#include "record/recording.hpp"

#include <fstream>
#include <sstream>

#include "support/catch.hpp"

namespace iptng::test {

std::string program(const std::string& name) { return IPTNG_PROGRAMS "/" + name; }

Recording::Recording(const Words& command, const Words& options, const Setting& setting) {
  Words words = {IPTNG_TOOL, "record", "-N", "-o", file()};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  outcome = run(words, setting);
}

std::string Recording::perf(const Words& arguments) const {
  // With a home of its own, perf has no settings and no cache.
  Words words = {"/usr/bin/env", "HOME=" + scratch_.path(""), IPTNG_PERF};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.insert(words.end(), {"-i", file()});
  const Outcome result = run(words);
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result.out;
}

std::map<int, Path> Recording::paths(unsigned period) const {
  const std::string itrace = "--itrace=i" + std::to_string(period) + "ie";
  std::istringstream lines(perf({"script", itrace, "-F", "tid,ip"}));
  std::map<int, Path> paths;
  for (std::string line; std::getline(lines, line);) {
    char* end = nullptr;
    const auto tid = static_cast<int>(std::strtol(line.c_str(), &end, 10));
    if (tid <= 0) FAIL("perf says: " << line);
    paths[tid].push_back(std::strtoull(end, nullptr, 16));
  }
  return paths;
}

Outcome Workplace::shell(const std::string& script) {
  // perf would read a pipe on its standard input in place of perf.data.
  const char* const start =
      R"(exec </dev/null; programs=$1 PATH=${2%/*}:${3%/*}:${4%/*}:$PATH; export HOME="$PWD"; )";
  return run({"/bin/sh", "-ec", start + script, "sh", IPTNG_PROGRAMS, IPTNG_TOOL, IPTNG_VALGRIND,
              IPTNG_PERF},
             {.folder = path("")});
}

std::string Workplace::output(const std::string& script) {
  const Outcome outcome = shell(script);
  CAPTURE(script, outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

std::map<int, Path> engine_paths(const std::string& program) {
  const Scratch logs;
  const Outcome result =
      run({IPTNG_VALGRIND, "--tool=lackey", "--command-line-only=yes", "--trace-mem=yes",
           "--vex-guest-chase=no", "--trace-children=yes", "--run-libc-freeres=no",
           "--run-cxx-freeres=no", "--log-file=" + logs.path("%p"), program});
  REQUIRE(result.status == 0);

  std::map<int, Path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(logs.path(""))) {
    Path& path = paths[std::stoi(entry.path().filename())];
    std::ifstream log(entry.path());
    for (std::string line; std::getline(log, line);) {
      if (!line.starts_with("I  ")) continue;
      // A string instruction appears once for each repeat.
      const uint64_t address = std::strtoull(&line[3], nullptr, 16);
      if (path.empty() || path.back() != address) path.push_back(address);
    }
  }
  return paths;
}

}  // namespace iptng::test
