// Recordings of real programs, and what perf and the engine say about them.
#pragma once

#include <map>

#include "support/process.hpp"
#include "support/scratch.hpp"

namespace iptng::test {

using Words = std::vector<std::string>;
using Path = std::vector<uint64_t>;  // The addresses of executed instructions.

// One of those in programs/.
std::string program(const std::string& name);

class Recording {
 public:
  explicit Recording(const Words& command, const Words& options = {}, const Setting& setting = {});

  [[nodiscard]] std::string file() const { return scratch_.path("perf.data"); }

  // The output of `perf SUBCOMMAND OPTION...` on the file. It must succeed.
  [[nodiscard]] std::string perf(const Words& arguments) const;

  // Every `period`th instruction, by thread. There must be no decode error.
  [[nodiscard]] std::map<int, Path> paths(unsigned period = 1) const;

  Outcome outcome;  // Of `iptng record`.

 private:
  Scratch scratch_;
};

// A folder in which to run shell commands, and which is also their home. They find iptng and perf,
// and $programs is the folder of those in programs/.
class Workplace : public Scratch {
 public:
  // The first command that fails ends the script.
  Outcome shell(const std::string& script);

  // It must succeed.
  std::string output(const std::string& script);
};

// What the engine reports one instruction at a time, by process, and since its last exec.
std::map<int, Path> engine_paths(const std::string& program);

}  // namespace iptng::test
