#pragma once

#include <algorithm>
#include <set>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

namespace iptng::test {

// A folder in which pttc runs.
struct Workspace : Scratch {
  [[nodiscard]] Outcome pttc(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), PTTC);
    return run(arguments, {.folder = path("")});
  }

  // Compiles `source` as t.ptt, which must go without complaint. Returns what pttc prints.
  std::string compile(std::string_view source) {
    write("t.ptt", source);
    const Outcome outcome = pttc({"t.ptt"});
    REQUIRE(outcome.err.empty());
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  // The one line with which pttc refuses `arguments`, having left the folder as it was.
  [[nodiscard]] std::string refusal(const std::vector<std::string>& arguments) const {
    const std::set<std::string> before = names();
    const Outcome outcome = pttc(arguments);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK(names() == before);
    return outcome.err;
  }

  [[nodiscard]] std::string text(std::string_view name) const { return read_file(path(name)); }

  [[nodiscard]] Bytes bytes(std::string_view name) const {
    const std::string content = text(name);
    return {content.begin(), content.end()};
  }

  [[nodiscard]] std::set<std::string> names() const {
    std::set<std::string> all;
    for (const auto& entry : std::filesystem::directory_iterator(path(""))) {
      all.insert(entry.path().filename());
    }
    return all;
  }
};

}  // namespace iptng::test
