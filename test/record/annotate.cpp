// iptng annotate, against a tally of every instruction.
#include "record/workshop.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Workshop, "annotate's counts are a tally of the instructions that script lists") {
  take("machine.c");
  shell("gcc -O2 -g -static machine.c -o machine; iptng record -N --cyc ./machine");
  const std::string text = shell("iptng annotate -f main -f step");
  Numbers counts = gather(text, " *(\\d+) +\\d+ +([0-9a-f]+):  .*", 2, 1);
  std::erase_if(counts, [](const auto& each) { return each.second == 0; });
  const auto tally = [&](const std::string& options) {
    return gather(shell("iptng script -S main,step -F ip,flags " + options + " | sort | uniq -c"),
                  " *(\\d+) .* ([0-9a-f]+)", 2, 1);
  };
  CHECK(counts == tally("--itrace=i1i"));

  Numbers taken = gather(text, ".* ([0-9a-f]+):  .* # taken (\\d+) of .*", 1, 2);
  std::erase_if(taken, [](const auto& each) { return each.second == 0; });
  CHECK(taken == tally("--itrace=b | grep jcc"));

  CHECK_THAT(text, Contains("# 1900 to hot_handler, 100 to cold_handler"));
  CHECK_THAT(text, Contains("  handlers[at % 20 == 0](at);\n"));
  CHECK_THAT(text, Contains("[inlined mix] machine.c:"));
  CHECK(shell("iptng annotate -f mix_twice --source")
            .starts_with("mix_twice, inlined in step (machine): "));
  CHECK_THAT(attempt("iptng annotate -f stpe").err, Contains("the nearest: step"));

  // In a simulated trace, an instruction takes a cycle.
  std::smatch heading;
  const std::string plain = std::regex_replace(lines_of(text).front(), std::regex(","), "");
  REQUIRE(std::regex_search(plain, heading,
                            std::regex("(\\d+) instructions in 1 call about (\\d+) cycles")));
  CHECK(std::stod(heading[2]) == Approx(std::stod(heading[1])).epsilon(0.1));

  const auto has_colour = [&](const std::string& variables) {
    return shell(variables + " script -qec 'iptng annotate -q -f main' /dev/null </dev/null")
               .find("\033[1;31m") != std::string::npos;
  };
  CHECK(text.find('\033') == std::string::npos);
  CHECK(has_colour("TERM=xterm NO_COLOR="));
  CHECK_FALSE(has_colour("TERM=xterm NO_COLOR=1"));
}

}  // namespace
}  // namespace iptng::test
