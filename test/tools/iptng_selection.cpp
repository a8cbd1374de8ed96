// The options that script, calls, export, coverage and profile share.
#include <regex>

#include "support/perf_data.hpp"
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t second = 1'000'000'000;

// A thread's time on a cpu. Their rounds are powers of two, so a sum tells which were selected.
struct Turn {
  At at;
  int rounds;
};
constexpr std::array<Turn, 5> turns = {{{{1 * second, 7, 7, 0}, 1},
                                        {{2 * second, 7, 8, 1}, 2},
                                        {{3 * second, 9, 9, 0}, 4},
                                        {{4 * second, 7, 7, 1}, 8},
                                        {{5 * second, 7, 8, 0}, 16}}};

// Each shows how many rounds ran, as the number of calls of 100a.
constexpr std::array<const char*, 5> commands = {"script --itrace=c -F ip", "calls --instructions",
                                                 "export", "coverage", "profile"};

class Selecting : public Tool {
 public:
  Selecting() {
    write("code.bin", hex("90"              // 1000 nop
                          "e8 04 00 00 00"  // 1001 call 100a
                          "75 f8"           // 1006 jne 1000
                          "0f 05"           // 1008 syscall
                          "c3"));           // 100a ret
    write("list", "code.bin:0:0:0x1000\n");
    save(recording());
  }

  static PerfData recording() {
    constexpr size_t padding = 20'000;  // Enough trace for several threads to be started.
    PerfData data;
    data.set(PerfData::per_cpu, 1).set(PerfData::switch_mode, 2);
    data.events[0].context_switch = 1;
    data.features[7].put(2, 2);  // The number of cpus.
    data.comm({1, 7}, "main").comm({1, 7, 8}, "helper").comm({1, 9}, "other");
    data.mmap({2, 7}, 0x1000, "/code.bin").mmap({2, 9}, 0x1000, "/code.bin");
    std::array<Trace, 2> traces;
    for (const auto& [at, rounds] : turns) {
      data.switch_in({at.time - second / 10, at.pid, at.tid, at.cpu});
      Trace& trace = traces.at(at.cpu);
      trace.psb().tsc(at.time - second / 20).mode().psbend().tsc(at.time).pge(0x1000);
      for (int left = rounds; left != 0; --left) trace.tnt(left == 1 ? "tn" : "tt");
      trace.pgd().raw(std::string(2 * padding, '0'));
    }
    return data.trace(traces[0].bytes(), on_cpu(0), 6 * second)
        .trace(traces[1].bytes(), on_cpu(1), 6 * second);
  }

  void save(const PerfData& data) { write("perf.data", data.file()); }

  // `options` may have quotes.
  [[nodiscard]] Outcome iptng(const std::string& command, const std::string& options) const {
    Outcome outcome = shell(fmt::format("iptng {} --symfs . {}", command, options));
    outcome.err = std::regex_replace(outcome.err, std::regex("iptng: "), "");
    return outcome;
  }

  static int rounds_in(std::string_view command, const std::string& text) {
    const auto count = [&](const char* pattern) {
      const std::regex expression(pattern);
      return static_cast<int>(std::distance(
          std::sregex_iterator(text.begin(), text.end(), expression), std::sregex_iterator()));
    };
    const auto number = [&](const char* pattern) {
      std::smatch match;
      return std::regex_search(text, match, std::regex(pattern)) ? std::stoi(match[1]) : 0;
    };
    if (command.starts_with("script")) return count(" 1001\n");
    if (command.starts_with("calls")) return count(R"(code\.bin\+0xa )");
    if (command == "export") return count(R"("B".*"code\.bin\+0xa")");
    return number(command == "coverage" ? R"(1001 100a (\d+))" : R"((\d+)  total)");
  }

  // Requires so many rounds of every command, and no complaint but `warning`.
  void expect(const std::string& options, int rounds, const std::string& warning = "") const {
    for (const std::string command : commands) {
      const Outcome outcome = iptng(command, options);
      INFO(command << ' ' << options << '\n' << outcome.out << outcome.err);
      CHECK(outcome.status == 0);
      CHECK(rounds_in(command, outcome.out) == rounds);
      CHECK((warning.empty() ? outcome.err.empty() : outcome.err.starts_with(warning)));
    }
  }

  // The first line of the complaint, which all commands must share.
  [[nodiscard]] std::string objection(const std::string& options, int status = 2) const {
    const std::string first = iptng(commands[0], options).err;
    for (const std::string command : commands) {
      const Outcome outcome = iptng(command, options);
      INFO(command << ' ' << options);
      CHECK(outcome.status == status);
      CHECK(outcome.out.empty());
      CHECK(outcome.err == first);
    }
    return first.substr(0, first.find('\n'));
  }
};

TEST_CASE_METHOD(Selecting, "ranges of time are in seconds") {
  expect("", 31);
  expect("--time ,", 31);
  expect("--time 1.5,3.5", 2 + 4);
  expect("--time 2,2.999999999", 2);
  expect("--time 3.5,", 8 + 16);
  expect("--time 3.5,0", 8 + 16);
  expect("--time ,2.5", 1 + 2);
  expect("--time '.5,1.5 2.5,3.5  4.5,'", 1 + 4 + 16);
}

TEST_CASE_METHOD(Selecting, "both ends of a range are included") {
  const std::string begins = "iptng script --symfs . --itrace=b --ns -F time,ip --time ";
  CHECK(output(begins + "1,1").starts_with("\n    1.000000000:                 0\n"));
  CHECK(output(begins + "1.5,2").starts_with("\n    2.000000000:                 0\n"));
  CHECK(run_line(begins + "1.5,1.999999999").out.empty());
  CHECK(run_line(begins + "2.000000001,2.5").out.find("2.000000000") == std::string::npos);
}

TEST_CASE_METHOD(Selecting, "percentages are of the trace if the header has no times of samples") {
  expect("--time 10%", 1);
  expect("--time 10%/3", 2);
  expect("--time 10%/10", 16);
  expect("--time 20%/4,20%/2", 2 + 8);
  expect("--time 0%-100%", 31);
  expect("--time 40%-80%", 4 + 8);
  expect("--time 0%-12.5%,90%-100%", 1 + 16);
  expect("--time 0%-60%,40%-80%", 1 + 2 + 4 + 8);
}

TEST_CASE_METHOD(Selecting, "percentages are of the header's times of samples") {
  PerfData data = recording();
  data.features[21].words({second * 5 / 2, second * 9 / 2});
  save(data);
  expect("--time 50%/1", 4);
  expect("--time 50%/2", 8);
  expect("--time 0%-100%", 4 + 8);
  expect("--last 0.5s", 16);
}

TEST_CASE_METHOD(Selecting, "the option --last counts back from the end of the trace") {
  expect("--last 100ns", 16);
  expect("--last 999999us", 16);
  expect("--last 1500ms", 8 + 16);
  expect("--last 2.5s", 4 + 8 + 16);
  expect("--last 100s", 31);
}

TEST_CASE_METHOD(Selecting, "durations are taken as people type them and as they are printed") {
  for (const std::string duration :
       {"1.5s", "1.500 s", "1,500 ms", "1500000 \u00b5s", "1.5e6\u03bcs", "1500MS", " .025 min "}) {
    expect("--last '" + duration + "'", 8 + 16);
  }
  const std::string longest = iptng("calls", "--instructions --min-duration 30").out;
  CHECK(longest.find("65 insns") != std::string::npos);
  CHECK(longest.find(" 1 insns") == std::string::npos);
  CHECK(iptng("calls", "--instructions --min-duration '30 insns'").out == longest);
}

TEST_CASE_METHOD(Selecting, "threads, processes and cpus are selected") {
  expect("--tid 7", 1 + 8);
  expect("-t 8,9", 2 + 4 + 16);
  expect("-t 7 -t 9", 1 + 4 + 8);
  expect("--pid 7", 1 + 2 + 8 + 16);
  expect("--pid 9", 4);
  expect("--pid 7,9", 31);
  expect("-C 0", 1 + 4 + 16);
  expect("--cpu 1", 2 + 8);
  expect("-C 0-1", 31);
  expect("--cpu 1,0", 31);
  expect("--cpu 1 --cpu 000", 31);
  expect("--tid '008, 009'", 2 + 4 + 16);
}

TEST_CASE_METHOD(Selecting, "what is selected passes all the options") {
  expect("--pid 7 --tid 8,9", 2 + 16);
  expect("--pid 7 -C 0", 1 + 16);
  expect("--pid 7 -C 0 --time 2,", 16);
  expect("--tid 7 --last 1.5s", 8);
}

TEST_CASE_METHOD(Selecting, "each command shows a selection in its own way") {
  const std::string options = " --symfs . --tid 8 -C 1";
  CHECK(output("iptng script --itrace=b -F comm,pid,tid,cpu,time,ip,addr" + options) == R"(
          helper     7/8     [001]     2.000000:                 0 =>             1000
          helper     7/8     [001]     2.000000:              1001 =>             100a
          helper     7/8     [001]     2.000000:              100a =>             1006
          helper     7/8     [001]     2.000000:              1006 =>             1000
          helper     7/8     [001]     2.000000:              1001 =>             100a
          helper     7/8     [001]     2.000000:              100a =>             1006
          helper     7/8     [001]     2.000000:              1008 =>                0
)");
  CHECK(output("iptng calls --instructions" + options) == R"(
helper (pid 7, tid 8), durations in instructions
  [unknown]                                                           9 insns
    code.bin+0xa                                                      1 insns
    code.bin+0xa                                                      1 insns
    [syscall]                                                         0 insns
)");
  CHECK(output("iptng export --format folded --instructions" + options) == R"(
helper;[unknown];code.bin+0xa 2
helper;[unknown] 7
)");
  CHECK(output("iptng coverage" + options) ==
        "\n1001 100a 2\n1006 1000 1\n1006 1008 1\n100a 1006 2\n");
  CHECK(output("iptng profile" + options) == R"(
instructions    share  calls  function
           7   77.78%      0  [unknown] (code.bin)
           2   22.22%      2  code.bin+0xa (code.bin)
           9  100.00%      2  total
)");
}

TEST_CASE_METHOD(Selecting, "a selection of nothing gets a warning") {
  expect("--time 7,8", 0,
         "warning: the options select none of the trace, which runs from 0.950000000 to "
         "5.000000000.\n");
  expect("--pid 8", 0, "warning: the options select none of the trace.\n");
}

TEST_CASE_METHOD(Selecting, "a recording per thread and without time has no ranges and no cpus") {
  PerfData data;
  data.timeless().comm({}, "main").mmap({}, 0x1000, "/code.bin");
  save(data.trace(Trace{}.header({}).pge(0x1000).tnt("tttn").pgd()));
  const std::string ignored = " is ignored, because the trace is decoded without time.\n";
  expect("--time 1,2", 2, "warning: --time" + ignored);
  expect("--last 1ns", 2, "warning: --last" + ignored);
  CHECK(objection("-C 0", 1) == "-C cannot be used: perf.data was not recorded per cpu.");
}

TEST_CASE_METHOD(Selecting, "the output is the same for any number of jobs, and in a file") {
  for (const std::string command : commands) {
    INFO(command);
    const std::string whole = iptng(command, "-j 1").out;
    CHECK(rounds_in(command, whole) == 31);
    for (const char* const options : {"", "-j2", "--jobs 7", "-j 1024", "-o -"}) {
      CHECK(iptng(command, options).out == whole);
    }
    write("out", "old");
    CHECK(iptng(command, "-o out -i absent").status == 1);
    CHECK(read_file(path("out")) == "old");
    CHECK(iptng(command, "--output out").out.empty());
    CHECK(read_file(path("out")) == whole);
  }
  CHECK(objection("-o perf.data", 1) == "perf.data is an input, and would be overwritten.");
  CHECK(objection("-o no/x", 1) == "failed to write no/x: No such file or directory.");
}

TEST_CASE_METHOD(Selecting, "the option --stats says what was decoded, on standard error") {
  for (const std::string command : commands) {
    const auto has = [&](const std::string& options, const std::string& text) {
      const Outcome outcome = iptng(command, options + " --stats");
      UNSCOPED_INFO(command << ' ' << options << '\n' << outcome.err);
      return outcome.out == iptng(command, options).out && outcome.err.starts_with("Time: ") &&
             outcome.err.find(text) != std::string::npos;
    };
    CHECK(has("-j 1", "summed over 1 thread\n"));
    CHECK(has("-j 3", "summed over 3 threads\n"));
    CHECK(has("-j 1", "\nInstructions: 129, "));
    CHECK(has("-j 1 -C 1", "\nInstructions: 42, "));
    CHECK(has("-j 1 -C 1", "\nTrace:        40,104 of 100,264 bytes decoded\n"));
    CHECK(has("-j 1", "\nThe fast path was left:\n"));
  }
}

TEST_CASE_METHOD(Selecting, "wrong times are refused") {
  const auto time = [&](const std::string& text) { return objection("--time '" + text + "'"); };
  CHECK(time("1") == "--time: '1' is not a range; write START,END, or leave one out as in '1,'");
  CHECK(time(" ") == "--time: name a range, such as 1.5,1.6 or 10%/2");
  CHECK(time("1,x") == "--time: 'x' is not a time in seconds, with up to nine decimals");
  CHECK(time("0.1234567891,") ==
        "--time: '0.1234567891' is not a time in seconds, with up to nine decimals");
  CHECK(time("2,1") == "--time: the range '2,1' ends before it starts");
  CHECK(time("1,2 2,3") ==
        "--time: the range '2,3' starts before the one in front of it has ended");
  CHECK(time("101%") == "--time: '101%' is not a percentage from 0% to 100%");
  CHECK(time("10%,2") == "--time: '2' is not a percentage from 0% to 100%");
  CHECK(time("20%-10%") == "--time: the range '20%-10%' ends before it starts");
  CHECK(time("10%/0") == "--time: there is no slice '10%/0'; they count from 1, and end at 100%");
  CHECK(time("10%/11") == "--time: there is no slice '10%/11'; they count from 1, and end at 100%");

  CHECK(objection("--time 1,2 --last 1s") == "--time excludes --last");
  for (const std::string duration : {"5", "1h", "-1ms", "1,5ms", "ms", "1.5.2ms", "nan s"}) {
    CHECK(objection("--last='" + duration + "'") ==
          "--last: '" + duration +
              "' is not a duration, such as 1.5us; the units are ns, us, ms and s");
  }
}

TEST_CASE_METHOD(Selecting, "wrong threads, cpus and jobs are refused") {
  for (const std::string ids : {"x", "7,x", "", "-5", "4294967303"}) {
    CHECK(objection("--tid '" + ids + "'") ==
          "--tid: '" + ids + "' is not a list of ids, such as 4242,4250");
  }
  CHECK(objection("--pid x").starts_with("--pid: "));
  CHECK(objection("-C 99999999999999999999999").ends_with("is not a list of cpus, such as 0,2-3"));
  CHECK(objection("-C x") == "-C: 'x' is not a list of cpus, such as 0,2-3");
  CHECK(objection("-C 1-0") == "-C: the cpus '1-0' end before they start");
  CHECK(objection("--cpu 6/158") == "--cpu requires --pt");
  CHECK(objection("-C 0,2", 1) == "there is no cpu 2 in perf.data, which has 2.");
  CHECK(objection("-j 0").starts_with("--jobs: "));
  CHECK(objection("-j 1025").starts_with("--jobs: "));
}

TEST_CASE_METHOD(Selecting, "only script takes a recording without TNT packets") {
  PerfData data;
  data.events[0].config |= uint64_t{1} << 55;
  data.timeless().comm({}, "main").mmap({}, 0x1000, "/code.bin");
  save(data.trace(Trace{}.header({}).pge(0x1000).tip(0x1006).pgd()));
  for (const std::string command : {"calls", "export", "coverage", "profile"}) {
    CHECK(complaint("iptng " + command) ==
          "perf.data was recorded with notnt, so it does not say which way branches went; record "
          "without notnt, or list what it has with `iptng script --itrace=qib`.");
  }
  CHECK(output("iptng script --itrace=qi -F ip") == "\n             1000\n             1006\n");
}

TEST_CASE_METHOD(Selecting, "a raw trace that was filtered needs its filters") {
  // Only 1000 to 1009 are traced, so the call ends tracing and the return starts it.
  trace(Trace{}.header({}).pge(0x1000).pgd().pge(0x1006).tnt("n").pgd());
  const std::string raw = " --pt t.pt --sections list ";
  for (const std::string name : {"--filter:addr0", "--filter-addr0", "--filter:addr3"}) {
    const std::string options = raw + fmt::format("{0}_cfg 1 {0}_a 0x1000 {0}_b=0x1009", name);
    CHECK(output("iptng script --itrace=i1ie -F ip" + options) ==
          "\n             1000\n             1001\n             1006\n             1008\n");
    CHECK(output("iptng profile" + options).find(" 4  100.00%") != std::string::npos);
    CHECK(output("iptng coverage" + options) == "\n1006 1008 1\n");
    CHECK(output("iptng calls --instructions" + options).find(" 4 insns") != std::string::npos);
  }
  CHECK(run_line("iptng profile" + raw).out.find(" 5  100.00%") != std::string::npos);

  CHECK(objection("--filter:addr0_cfg 1") == "--filter-addr0_cfg requires --pt");
  CHECK(objection(raw + "--filter:addr1_cfg 16") ==
        "--filter-addr1_cfg: '16' is not a number from 0 to 0xf");
  CHECK(objection(raw + "--filter:addr0_a x").starts_with("--filter-addr0_a: 'x' is not a number"));
}

TEST_CASE_METHOD(Selecting,
                 "the summary has the share of the selected trace that was not decoded") {
  save(recording().mmap({3, 9}, 0x1000, "/absent"));
  const std::string error = "1 error in absent: not found; try --symfs.\n";
  expect("", 27, error + "20.0% of the trace could not be decoded.\n");
  expect("-C 0", 17, error + "33.3% of the trace could not be decoded.\n");
  expect("--strict --tid 7", 1 + 8);
  expect("--strict --time ,2.5", 1 + 2);
  for (const std::string command : commands) CHECK(iptng(command, "--strict").status == 1);

  // As in perf, the letter e lists the errors of all threads.
  const Outcome listed = iptng("script --itrace=e", "--strict --tid 7");
  CHECK(listed.out ==
        " instruction trace error type 1 time 3.000000000 cpu 0 pid 9 tid 9 ip 0x1000 code 5: "
        "Failed to get instruction\n");
  CHECK(listed.err.empty());
  CHECK(listed.status == 0);
  CHECK(iptng("script --itrace=e", "--time 3.5,").out.empty());
}

TEST_CASE_METHOD(Selecting, "recovery from an error that is not selected is not summed up") {
  save(recording().mmap({3, 9}, 0x1000, "/absent"));
  expect("--strict --pid 7", 27);
  expect("--strict --time 3.5,", 8 + 16);
}

TEST_CASE_METHOD(Selecting, "an edge counts across an interrupt that a filter hides") {
  trace(
      Trace{}.header({}).pge(0x1006).tnt("t").fup(0x1000).pgd(0x9000).pge(0x1000).tnt("tn").pgd());
  CHECK(output("iptng coverage --pt t.pt --sections list").find("1006 1000 1\n") !=
        std::string::npos);
}

TEST_CASE_METHOD(Selecting, "a range that starts between two PSBs has no gap") {
  PerfData data;
  data.comm({}, "main").mmap({}, 0x1000, "/code.bin");
  Trace trace;
  trace.psb().tsc(second).mode().psbend().pge(0x1000).tnt("tt");
  trace.tsc(2 * second).tnt("tt").tsc(5 * second / 2).tnt("tt");
  trace.psb().tsc(3 * second).mode().fup(0x1000).psbend().tnt("tn").pgd();
  save(data.trace(trace.bytes(), {}, 4 * second));
  CHECK(output("iptng calls --symfs . --time 1.5,").find("[gap") == std::string::npos);
}

}  // namespace
}  // namespace iptng::test
