// iptng coverage, profile and merge on recordings of real programs.
#include <fmt/core.h>

#include <regex>
#include <sstream>

#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

using Numbers = std::map<std::string, uint64_t>;

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The sum of the numbers for each name, over the lines that match. Without a number each is 1.
Numbers gather(const std::string& text, const std::string& pattern, size_t name,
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

Numbers lcov_lines(const std::string& text) { return gather(text, R"(DA:(\d+),(\d+))", 1, 2); }
Numbers lcov_calls(const std::string& text) { return gather(text, R"(FNDA:(\d+),(.+))", 2, 1); }

// A folder with covered.c, in which to run shell commands.
class Workshop : public Scratch {
 public:
  Workshop() { write("covered.c", read_file(IPTNG_PROGRAM_SOURCES "/covered.c")); }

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
    shell("gcc -O0 -g -static covered.c -o covered; iptng record --psb-period 256 ./covered");
  }
};

TEST_CASE_METHOD(Workshop, "lines and calls agree with gcov, and genhtml takes them") {
  const std::string gcov =
      shell("gcc -O0 --coverage covered.c -o gauged; ./gauged; gcov -t -b gauged-covered.gcda");
  shell("gcc -O0 -g covered.c -o covered; iptng record ./covered");
  shell("iptng coverage --strict --format lcov -o covered.info");
  const std::string lcov = read_file(path("covered.info"));

  // Even if the C library has debug information, and has inlined headers that are here.
  CHECK(gather(lcov, "SF:.*/(.+)", 1) == Numbers{{"covered.c", 1}});

  const Numbers calls = gather(gcov, R"(function (\w+) called (\d+) .*)", 1, 2);
  CHECK(calls.at("unused") == 0);
  CHECK(calls.at("fibonacci") == 41);
  CHECK(lcov_calls(lcov) == calls);

  // Labels have no code, so only gcov counts them. Braces have, which gcov mostly passes over.
  Numbers expected = gather(gcov, R"( *(\d+|#+)\*?: *(\d+):.*)", 2, 1);
  Numbers found = lcov_lines(lcov);
  for (int number = 0; const std::string& line : lines_of(read_file(path("covered.c")))) {
    const std::string key = std::to_string(++number);
    if (line.ends_with(':')) expected.erase(key);
    if ((line == "{" || line == "}") && !expected.contains(key)) found.erase(key);
  }
  CHECK(expected.size() > 30);
  CHECK(found == expected);

  // `if (value > 3)` never ran, and `i < rounds` jumped back 20 times.
  CHECK(lcov.find("BRDA:6,0,0,-\nBRDA:6,0,1,-\n") != std::string::npos);
  CHECK(lcov.find("BRDA:54,0,0,1\nBRDA:54,0,1,20\n") != std::string::npos);

  CHECK(shell("genhtml --branch-coverage -o pages covered.info").find("(5 of 6 functions)") !=
        std::string::npos);
}

TEST_CASE_METHOD(Workshop, "GNU parallel's shards merge into the counts of the whole") {
  record_small();
  const std::string parallel = "parallel --will-cite --halt now,fail=1 --jobs 2 --sshlogin : ";
  shell(parallel + "iptng coverage --jobs 1 --shard {}/5 -o {}.shard ::: $(seq 5)");
  for (const std::string format : {"edges", "lcov"}) {
    const std::string whole = shell("iptng coverage --format " + format);
    CHECK(lines_of(whole).size() > 50);
    CHECK(shell("iptng coverage --jobs 7 --format " + format) == whole);
    CHECK(shell("iptng merge *.shard --format " + format) == whole);
  }
  CHECK(shell(parallel + "iptng profile --shard {}/3 ::: 1 2 3 | iptng merge --json -") ==
        shell("iptng profile --json --jobs 1 -i - <perf.data"));
}

TEST_CASE_METHOD(Workshop, "a profile is by function, file or library") {
  record_small();
  const std::string row = R"( *(\d+) +[\d.]+% +(\d+)  (.+))";
  const std::string functions = shell("iptng profile");
  const Numbers calls = gather(functions, row, 3, 2);
  CHECK(calls.at("main (covered)") == 1);
  CHECK(calls.at("classify (covered)") == 20);
  CHECK(calls.at("fibonacci (covered)") == 41);
  CHECK(!calls.contains("unused (covered)"));

  const Numbers instructions = gather(functions, row, 3, 1);
  uint64_t own = 0;
  for (const char* const name : {"main", "classify", "fibonacci", "add", "leave"}) {
    own += instructions.at(fmt::format("{} (covered)", name));
  }
  const std::string folder = std::filesystem::canonical(path(""));
  const uint64_t total = instructions.at("total");
  CHECK(gather(shell("iptng profile --by file"), row, 3, 1) ==
        Numbers{
            {folder + "/covered.c", own}, {"[unknown] (covered)", total - own}, {"total", total}});
  CHECK(gather(shell("iptng profile --by library"), row, 3, 1) ==
        Numbers{{folder + "/covered", total}, {"total", total}});
}

TEST_CASE_METHOD(Workshop, "merge sums runs, and wants the binaries that ran") {
  record_small();
  shell(
      "iptng coverage --shard 1/1 -o a; iptng record ./covered 3; iptng coverage --shard 1/1 -o b");
  const std::string merge = "iptng merge a b --format lcov ";
  const std::string lcov = shell(merge);
  CHECK(lcov_calls(lcov).at("main") == 2);
  CHECK(lcov_calls(lcov).at("classify") == 23);

  const auto refusal = [&] {
    const Outcome outcome = attempt(merge);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    return outcome.err;
  };
  shell(R"sh(mkdir -p "old$(pwd -P)"; mv covered "old$(pwd -P)")sh");
  CHECK(refusal().find("/covered is not found") != std::string::npos);
  shell("gcc -O1 -g covered.c -o covered");
  CHECK(refusal().find("/covered has changed since it was counted") != std::string::npos);
  CHECK(shell(merge + "--symfs old") == lcov);
  CHECK(shell(merge + "--skip-binaries").empty());
  CHECK(!shell("iptng merge a b --format edges").empty());

  shell("rm covered.c");
  CHECK(attempt(merge + "--symfs old").err.find("left out 1 source file of covered") !=
        std::string::npos);
  CHECK(shell(merge + "--symfs old --all-sources") == lcov);
}

TEST_CASE(
    "each library has as many instructions as perf finds, through exec, dlopen and switches") {
  const auto [name, options] = GENERATE(table<std::string, Words>({
      {"fork-exec", {"--per-cpu", "--cpus", "1", "--psb-period", "1K"}},
      {"threads", {"--per-cpu"}},
      {"dlopen", {}},
      {"signals", {"--snapshot", "8K"}},
  }));
  INFO(name);
  const Recording recording({program(name)}, options);
  Numbers expected;
  for (const std::string& line :
       lines_of(recording.perf({"script", "--itrace=i1i", "-F", "ip,dso"}))) {
    const size_t start = line.find('(') + 1;
    ++expected[line.substr(start, line.size() - start - 1)];
  }

  const Outcome outcome = run({IPTNG_TOOL, "profile", "--by", "library", "--json", "--strict",
                               "--jobs", "3", "-i", recording.file()});
  CHECK(outcome.status == 0);
  CHECK(gather(outcome.out, R"re(  \{"name": "(.+)", "instructions": (\d+),.*)re", 1, 2) ==
        expected);
}

}  // namespace
}  // namespace iptng::test
