// iptng coverage, profile and merge on recordings of real programs.
#include <fmt/core.h>

#include "record/workshop.hpp"

namespace iptng::test {
namespace {

Numbers lcov_lines(const std::string& text) { return gather(text, R"(DA:(\d+),(\d+))", 1, 2); }
Numbers lcov_calls(const std::string& text) { return gather(text, R"(FNDA:(\d+),(.+))", 2, 1); }

TEST_CASE_METHOD(Workshop, "lines and calls agree with gcov, and genhtml takes them") {
  const std::string gcov =
      shell("gcc -O0 --coverage covered.c -o gauged; ./gauged; gcov -t -b gauged-covered.gcda");
  shell("gcc -O0 -g covered.c -o covered; iptng record -N ./covered");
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

// What lcov 2.2 would refuse in one record: branches or functions that contradict their lines.
Words contradictions_in(const std::string& record) {
  const auto by_line = [](const Numbers& numbers) {
    std::map<int, uint64_t> sorted;
    for (const auto& [line, count] : numbers) sorted[std::stoi(line)] = count;
    return sorted;
  };
  const auto lines = by_line(lcov_lines(record));
  Words found;
  for (const auto& [line, taken] : by_line(gather(record, R"(BRDA:(\d+),.*,(\S+))", 1, 2))) {
    if (!lines.contains(line) || (lines.at(line) != 0) != (taken != 0)) {
      found.push_back(fmt::format("branches of line {}", line));
    }
  }
  const Numbers calls = lcov_calls(record);
  std::map<int, uint64_t> starts;
  for (const auto& [name, line] : gather(record, R"(FN:(\d+),([^,]+))", 2, 1)) {
    starts[static_cast<int>(line)] += calls.at(name);
  }
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    const auto next = std::next(start);
    const bool has_run =
        std::any_of(lines.lower_bound(start->first),
                    next != starts.end() ? lines.lower_bound(next->first) : lines.end(),
                    [](const auto& line) { return line.second != 0; });
    if (has_run != (start->second != 0))
      found.push_back(fmt::format("function at {}", start->first));
  }
  return found;
}

TEST_CASE_METHOD(Workshop, "C++ has the same calls when they are inlined, and fits lcov 2") {
  write("shop.cpp", R"(#include <vector>
    volatile int sink;
    struct Receipt { ~Receipt() { sink = 1; } };
    static void add(int count) { sink = count; }
    static void never(int count) { sink = -count; }
    int main(int count, char**) {
      Receipt receipt;
      std::vector<int> prices;
      auto used = [&](int price) { sink = 2; prices.push_back(price); };
      auto unused = [] { sink = 3; };
      for (int round = 0; round < 9 * count; ++round) {
        add(round);
        if (sink % 3 == 0) used(round);
      }
      if (count > 7) never(count), unused();
    })");
  const std::string level = GENERATE("-O0", "-O2");
  CAPTURE(level);
  shell("g++ -g " + level + " shop.cpp -static -o shop; iptng record ./shop");
  const std::string lcov = shell("iptng coverage --format lcov | tee shop.info");
  shell("genhtml --branch-coverage -o pages shop.info");

  std::string own;
  for (size_t at = 0, end = 0; (end = lcov.find("end_of_record", at)) != std::string::npos;
       at = end + 1) {
    const std::string record = lcov.substr(at, end - at);
    CHECK_THAT(contradictions_in(record), Catch::Equals(Words{}));
    if (record.find("/shop.cpp\n") != std::string::npos) own = record;
  }
  // GCC's debug information has plain names for local functions, and only symbols have others.
  const bool is_inlined = level == "-O2";
  CHECK(lcov_calls(own) == Numbers{{"main", 1},
                                   {"_ZN7ReceiptD2Ev", 1},
                                   {is_inlined ? "add" : "_ZL3addi", 9},
                                   {is_inlined ? "never" : "_ZL5neveri", 0},
                                   {is_inlined ? "operator()" : "_ZZ4mainENKUliE_clEi", 3},
                                   {is_inlined ? "operator():10" : "_ZZ4mainENKUlvE0_clEv", 0}});
}

// As Go's have.
TEST_CASE_METHOD(Workshop, "a function without a declared line starts at its first instruction") {
  write("bare.s", R"(.globl _start
    .type _start, @function; .type rest, @function
    _start: call rest
      call rest
      mov $60, %eax; xor %edi, %edi; syscall
    .size _start, . - _start
    rest: ret
    .size rest, . - rest
    .data; .byte 0  # Valgrind passes over a file that has no data.
  )");
  shell("gcc -g -nostdlib -static bare.s -o bare; iptng record ./bare");
  const std::string lcov = shell("iptng coverage --format lcov");
  CHECK(lcov.find("FN:3,_start\nFN:7,rest\nFNDA:1,_start\nFNDA:2,rest\n") != std::string::npos);
}

TEST_CASE_METHOD(Workshop, "lcov is the same from split DWARF, and says when that is missing") {
  record_small();
  const std::string whole = shell("iptng coverage --format lcov");
  // The recorder needs no debug information, and the build id stays.
  shell("gcc -O0 -g -gsplit-dwarf -static covered.c -o full; strip -g full -o covered");
  shell("iptng record ./covered; cp full covered; rm -rf .debug");
  CHECK(shell("iptng coverage --format lcov") == whole);
  const Outcome outcome = attempt("rm full-covered.dwo; iptng coverage --format lcov");
  CHECK(outcome.err.find("left out functions of covered: full-covered.dwo ") != std::string::npos);
  CHECK(lcov_lines(outcome.out).size() > 30);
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
      "iptng coverage --shard 1/1 -o a; iptng record -N ./covered 3; iptng coverage --shard 1/1 -o "
      "b");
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
