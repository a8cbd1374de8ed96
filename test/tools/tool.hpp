#pragma once

#include <sstream>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/trace.hpp"

namespace iptng::test {

// A folder in which to run the tools. Test cases derive from it.
class Tool : public Scratch {
 public:
  void trace(const Trace& trace) { write("t.pt", trace.bytes()); }

  // `line` is split at spaces, and its first word names a tool.
  [[nodiscard]] Outcome run_line(const std::string& line, Setting setting = {}) const {
    std::istringstream words(line);
    std::vector<std::string> command;
    for (std::string word; words >> word;) command.push_back(word);
    command[0].insert(0, IPTNG_TOOLS_DIR "/");
    setting.folder = path("");
    return run(command, setting);
  }

  // Runs a script in the folder, with the tools on its path.
  [[nodiscard]] Outcome shell(const std::string& script) const {
    return run({"/bin/bash", "-o", "pipefail", "-c", "PATH=$0:$PATH; " + script, IPTNG_TOOLS_DIR},
               {.folder = path("")});
  }

  // What a run without complaints prints, behind a newline so that expected text can start with
  // one.
  [[nodiscard]] std::string output(const std::string& line) const {
    const Outcome outcome = run_line(line);
    INFO(line);
    CHECK(outcome.err.empty());
    CHECK(outcome.status == 0);
    return '\n' + outcome.out;
  }

  // The one line on standard error, without the tool's name.
  [[nodiscard]] std::string complaint(const std::string& line, int status = 1,
                                      const Setting& setting = {}) const {
    const Outcome outcome = run_line(line, setting);
    const std::string name = IPTNG_TOOLS_DIR "/" + line.substr(0, line.find(' ')) + ": ";
    INFO(line << '\n' << outcome.err);
    CHECK(outcome.status == status);
    REQUIRE(outcome.err.starts_with(name));
    CHECK(outcome.err.find('\n') == outcome.err.size() - 1);
    return outcome.err.substr(name.size(), outcome.err.size() - name.size() - 1);
  }
};

}  // namespace iptng::test
