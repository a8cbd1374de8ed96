// iptng latency, single calls and inlined frames, on a program with planted causes.
#include <fmt/core.h>

#include "record/workshop.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;
using Catch::Matches;

class Stalls : public Workshop {
 public:
  void build(const std::string& level) {
    take("stalls.c");
    shell("gcc -g -static -pthread stalls.c -o stalls " + level);
  }

  [[nodiscard]] std::string first_cause(const std::string& options = "--explain") const {
    return shell("iptng latency -f serve " + options +
                 " | grep 'of the extra' | sed 's/ (inlined)//g; s/[^:]*: //' | tr -d '\\n'");
  }
};

TEST_CASE_METHOD(Stalls, "the planted cause of a slow call comes first") {
  build(GENERATE("-O0", "-O2"));
  shell("iptng record -N ./stalls r");
  CHECK(first_cause() == "grow > rehash, which 199 of 200 calls never reach.");
  CHECK(first_cause("--nth 137 --instructions") == first_cause());

  shell("iptng record -N ./stalls l");
  CHECK_THAT(first_cause(), Matches("scan, slower in its own code: \\d+ us against \\d+ ns."));

  shell("iptng record -N --per-cpu --cpus 1 ./stalls w");
  CHECK_THAT(first_cause(), Matches("await_reply > .* > \\[off cpu\\], waiting off the CPU, .*"));
  CHECK_THAT(shell("iptng calls -f serve --slowest 1"), Contains("  [off cpu] "));
}

TEST_CASE_METHOD(Stalls, "the statistics are those of the calls that are listed") {
  build("-O0");
  shell("iptng record -N ./stalls r");
  std::vector<uint64_t> durations;
  for (const std::string& line :
       lines_of(shell(R"(iptng calls -f serve -d 1 --json | sed 's/.*"duration"://')"))) {
    durations.push_back(std::stoull(line));
  }
  REQUIRE(durations.size() == 200);
  const uint64_t slow = durations[136];
  std::ranges::sort(durations);
  const std::string json = shell("iptng latency -f serve --json -j2");
  CHECK_THAT(
      json, Contains(fmt::format(
                R"("calls":200,"whole_calls":200,"min":{},"median":{},"p90":{},"p99":{},"max":{},)",
                durations[0], durations[99], durations[179], durations[197], slow)));
  CHECK_THAT(json, Contains(R"("slowest":[{"call":137,)"));

  const std::string tree = shell("iptng calls -f serve --slowest 1 --start");
  CHECK(tree == shell("iptng calls -f serve --nth 137 --start"));
  CHECK(gather(tree, " *1\\.\\d{9} +(\\w+) .*", 1) ==
        Numbers{{"serve", 1}, {"scan", 1}, {"grow", 1}, {"rehash", 1}});
  CHECK(
      gather(shell("iptng export -f serve --slowest 3"), R"re(.*"ph":"B".*"name":"(serve)".*)re", 1)
          .at("serve") == 3);
  CHECK_THAT(attempt("iptng calls -f serve --nth 201").err,
             Contains("there is no call 201: the last is call 200"));

  CHECK_THAT(lines_of(shell("iptng latency")).at(1), Matches(".* 1 +200 .*  serve"));
}

TEST_CASE_METHOD(Stalls, "calls are numbered by their start, however many are listed") {
  build("-O0");
  shell("iptng record -N ./stalls r");
  const std::string numbers_by_start =
      R"(| sed -nE 's/.*"call":([0-9]+),"start":([0-9]+).*/\2 \1/p' | sort -n | cut -d' ' -f2)";
  CHECK(shell("iptng latency -f serve --slowest 1000 --json" + numbers_by_start) ==
        shell("seq 200"));
  CHECK(shell("iptng latency -f serve --slowest 1000 | grep tid | sort -k4,4 | awk '{print $1}'") ==
        shell("seq 200"));
}

TEST_CASE_METHOD(Workshop, "inlined functions have the same counts in calls and in profile") {
  take("machine.c");
  shell("gcc -O2 -g -static machine.c -o machine; iptng record -N ./machine");
  const std::string profile = shell("iptng profile --inline");
  const std::string row = R"re( *(\d+) +\S+ +(\d+)  (mix\w*) \(inlined\) \(machine\))re";
  const Numbers calls = {{"mix", 1900 + 2 * 286}, {"mix_twice", 286}};
  CHECK(gather(profile, row, 3, 2) == calls);
  CHECK(gather(shell("iptng calls --inline --merge"), " *(mix\\w*) \\(inlined\\) .* (\\d+) calls",
               1, 2) == calls);
  CHECK(gather(profile, row, 3, 1).at("mix") ==
        gather(shell("iptng export --inline --format folded --instructions"),
               ".*;(mix) \\(inlined\\) (\\d+)", 1, 2)
            .at("mix"));
  CHECK(
      lines_of(profile).back().starts_with(lines_of(shell("iptng profile")).back().substr(0, 12)));

  // It needs no option to be found.
  CHECK(shell("iptng latency -f mix_twice").starts_with("mix_twice (inlined): 286 calls\n"));
}

TEST_CASE_METHOD(Workshop, "calls of inlined copies are not left out silently") {
  write("both.c",
        "volatile int sink; void both(int n) { sink += n; } void (*volatile pointer)(int) = both;"
        "int main(void) { both(1); pointer(2); return 0; }");
  shell("gcc -O2 -g -static both.c -o both; iptng record -N ./both");
  CHECK_THAT(attempt("iptng latency -f both").err,
             Contains("both is also inlined, and those calls are left out; add --inline"));
  CHECK(shell("iptng latency -f both --inline").starts_with("both, both (inlined): 2 calls\n"));
}

}  // namespace
}  // namespace iptng::test
