// Builds and records small programs, and reads numbers from what iptng says about them.
#pragma once

#include <regex>
#include <sstream>

#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {

using Numbers = std::map<std::string, uint64_t>;

inline Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The sum of the numbers for each name, over the lines that match. Without a number each is 1.
inline Numbers gather(const std::string& text, const std::string& pattern, size_t name,
                      size_t number = 0) {
  const std::regex expression(pattern);
  Numbers numbers;
  for (const std::string& line : lines_of(text)) {
    if (std::smatch match; std::regex_match(line, match, expression)) {
      numbers[match[name]] +=
          number == 0 ? 1 : std::strtoull(match.str(number).c_str(), nullptr, 10);
    }
  }
  return numbers;
}

// A folder with covered.c, in which to run shell commands.
class Workshop : public Scratch {
 public:
  Workshop() { take("covered.c"); }

  // Copies one of the programs' sources into the folder.
  void take(const std::string& name) { write(name, read_file(IPTNG_PROGRAM_SOURCES "/" + name)); }

  [[nodiscard]] Outcome attempt(const std::string& command) const {
    const std::string tools = std::filesystem::path(IPTNG_TOOL).parent_path();
    return run({"/bin/sh", "-ec", R"(export PATH="$0:$PATH" HOME="$PWD"; )" + command, tools},
               {.folder = path("")});
  }

  std::string shell(const std::string& command) const {  // NOLINT(modernize-use-nodiscard)
    const Outcome outcome = attempt(command);
    INFO(command << '\n' << outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  // Linked statically, it starts sooner and has no debug information but its own.
  void record_small() const {
    shell("gcc -O0 -g -static covered.c -o covered; iptng record -N --psb-period 256 ./covered");
  }
};

}  // namespace iptng::test
