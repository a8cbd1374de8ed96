// iptng coverage, profile and merge on raw traces.
#include <fmt/core.h>
#include <lzma.h>

#include "tools/tool.hpp"

namespace iptng::test {
namespace {

class Counts : public Tool {
 public:
  Counts() {
    write("code.bin", hex("90"              // 1000 nop
                          "e8 04 00 00 00"  // 1001 call 100a
                          "75 f8"           // 1006 jne 1000
                          "0f 05"           // 1008 syscall
                          "c3"));           // 100a ret
    write("list", "code.bin:0:0:0x1000\n");
    trace(loop(10));
  }

  // Three rounds between PSBs, and a last one.
  static Trace loop(int segments) {
    Trace trace;
    for (int left = segments; left != 0; --left) trace.header(0x1000).tnt("tttttt");
    return trace.tnt("tn").pgd();
  }

  static std::string edges(int rounds, int runs = 1) {
    return fmt::format("\n1001 100a {0}\n1006 1000 {1}\n1006 1008 {2}\n100a 1006 {0}\n", rounds,
                       rounds - runs, runs);
  }

  // Writes the files NAME1 to NAMEn, and returns their names.
  std::string shards(const std::string& name, int total) const {  // NOLINT(modernize-use-nodiscard)
    std::string names;
    for (int part = 1; part <= total; ++part) {
      const std::string file = name + std::to_string(part);
      REQUIRE(run_line(fmt::format("{}--shard {}/{} -o {}", coverage, part, total, file)).status ==
              0);
      names += ' ' + file;
    }
    return names;
  }

  // The lines on standard error, without the tool's name.
  [[nodiscard]] std::string refusal(const std::string& files) const {
    const Outcome outcome = run_line("iptng merge " + files);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    std::istringstream lines(outcome.err);
    std::string text = "\n";
    for (std::string line; std::getline(lines, line);)
      text += line.substr(line.find(": ") + 2) + '\n';
    return text;
  }

  // Writes a changed shard with the right checksum.
  void forge(const std::string& name, std::string shard) {
    const size_t end = shard.size() - 8;
    const uint64_t sum = lzma_crc64(reinterpret_cast<const uint8_t*>(shard.data()), end, 0);
    for (size_t byte = 0; byte < 8; ++byte) shard[end + byte] = static_cast<char>(sum >> 8 * byte);
    write(name, shard);
  }

  const std::string coverage = "iptng coverage --pt t.pt --sections list ";
  const std::string profile = "iptng profile --pt t.pt --sections list ";
};

TEST_CASE_METHOD(Counts, "edges are the same for any jobs and any shards") {
  for (const std::string options : {"", "--format edges -j 1", "--jobs 2", "--format EDGES -j7"}) {
    CHECK(output(coverage + options) == edges(31));
  }
  for (const int total : {1, 5, 13}) CHECK(output("iptng merge" + shards("a", total)) == edges(31));

  const Setting pipe{.input = read_file(path("t.pt"))};
  CHECK('\n' + run_line("iptng coverage --pt - --sections list", pipe).out == edges(31));
}

TEST_CASE_METHOD(Counts, "nothing is lost between windows, however far apart PSBs are") {
  const auto [segments, padding] = GENERATE(std::pair(90, 100'000), std::pair(4, 2'500'000));
  Bytes bytes;
  const Bytes segment = Trace{}.header(0x1000).tnt("tttttt").bytes();
  for (int left = segments; left != 0; --left) {
    bytes.insert(bytes.end(), segment.begin(), segment.end());
    bytes.resize(bytes.size() + static_cast<size_t>(padding));
  }
  const Bytes last = loop(1).bytes();
  bytes.insert(bytes.end(), last.begin(), last.end());
  write("t.pt", bytes);

  CHECK(output(coverage + "-j 1") == edges(3 * segments + 4));
  CHECK(output(coverage + "-j 2") == edges(3 * segments + 4));
  CHECK(output("iptng merge" + shards("a", 7)) == edges(3 * segments + 4));
}

TEST_CASE_METHOD(Counts, "code without symbols or unwind tables is split where it is called") {
  CHECK(output(profile) == R"(
instructions    share  calls  function
          94   75.20%      0  [unknown] (code.bin)
          31   24.80%     31  code.bin+0xa (code.bin)
         125  100.00%     31  total
)");
  const std::string json = output(profile + "--by library --format json");
  CHECK(json == fmt::format(R"(
{{"by": "library", "instructions": 125, "calls": 31, "rows": [
  {{"name": "{}", "instructions": 125, "calls": 31}}
]}}
)",
                            std::filesystem::canonical(path("code.bin")).string()));
  CHECK(output("iptng merge --json --by library" + shards("a", 3)) == json);
  CHECK(complaint(coverage + "--format lcov", 0) ==
        "warning: there are no source lines to report; build with -g.");
}

TEST_CASE_METHOD(Counts, "a large binary has the same profile on any number of threads") {
  // Each link calls a return, and jumps over it. Together they are 60,000 blocks.
  Bytes code;
  const Bytes link = hex("e8 02000000  eb 01  c3");
  constexpr int count = 20'000;
  for (int left = count; left != 0; --left) code.insert(code.end(), link.begin(), link.end());
  code.insert(code.end(), {0x0f, 0x05});
  write("code.bin", code);
  Trace returns;
  returns.header(0x1000);
  for (int left = count; left != 0; left -= 5) returns.tnt("ttttt");
  trace(returns.pgd());
  const std::string alone = output(profile + "--jobs 1");
  CHECK(alone.ends_with(" 60001  100.00%  20000  total\n"));
  CHECK(output(profile + "--jobs 3") == alone);
}

TEST_CASE_METHOD(Counts, "runs at other addresses add up by their place in the file") {
  const std::string first = shards("a", 2);
  write("list", "code.bin:0:0:0x7000\n");
  trace(Trace{}.header(0x7000).tnt("tn").pgd());
  const std::string both = first + shards("b", 1);
  CHECK(output("iptng merge" + both) == edges(31) + "7001 700a 1\n7006 7008 1\n700a 7006 1\n");
  CHECK(output("iptng merge --format table" + both).ends_with("130  100.00%     32  total\n"));

  write("code.bin", hex("90 90"));
  CHECK(refusal("--format profile" + both).find("code.bin has changed since it was counted") !=
        std::string::npos);
}

TEST_CASE_METHOD(Counts, "errors are summed up, also from shards") {
  Trace broken;
  for (const uint64_t nowhere : {0x5000U, 0x6000U}) broken.header(nowhere).tip(1).tip(2).tip(3);
  trace(broken.header(0x1000).tnt("tn").pgd());
  const std::string summary =
      "iptng: 4 errors: no code, first at 0x5000; list it in a file for --sections.\n"
      "iptng: 35.0% of the trace could not be decoded.\n";
  for (const auto& [command, status] : {std::pair(coverage, 0), std::pair(coverage + "--strict", 1),
                                        std::pair("iptng merge --strict" + shards("a", 4), 1)}) {
    const Outcome outcome = shell(command);
    INFO(command);
    CHECK(outcome.err == summary);
    CHECK(outcome.status == status);
  }
  CHECK(run_line(coverage).out == "1001 100a 1\n1006 1008 1\n100a 1006 1\n");
}

TEST_CASE_METHOD(Counts, "merge names shards that are missing, repeated or foreign") {
  shards("a", 3);
  shards("whole", 1);
  shards("many", 11);
  write("list", "code.bin:0:0:0x1000\ncode.bin:0:0:0x2000\n");
  shards("moved", 3);
  trace(loop(9));
  shards("b", 3);

  CHECK(refusal("a3 a1") == "\nshard 2/3 of t.pt is missing.\n");
  CHECK(refusal("many2") == "\nshards 1/11, 3/11 to 11/11 of t.pt are missing.\n");
  CHECK(refusal("a1 a2 a3 a2") == "\na2 is repeated: shard 2/3 of t.pt came from a2 already.\n");
  CHECK(refusal("a1 a2 a3 whole1") ==
        "\nwhole1 is repeated: the same trace is counted by the run of a1.\n");
  CHECK(refusal("b3 a1 a2") == R"(
shard 3/3 of t.pt is missing.
b3 is foreign: it is part of another trace (t.pt) than a1.
shards 1/3, 2/3 of t.pt are missing.
)");
  CHECK(refusal("a1 a2 moved3") == R"(
shard 3/3 of t.pt is missing.
moved3 is foreign: it was decoded with other code or options than a1.
)");
  CHECK(refusal("a1 a2 a3 many3") ==
        "\nmany3 is foreign: it is one of 11 parts, and a1 one of 3.\n");
  CHECK(refusal("a1 a2 a3 b1 b2") == "\nshard 3/3 of t.pt is missing.\n");
  CHECK(output("iptng merge b2 a1 a2 b1 a3 b3") == edges(31 + 28, 2));
}

TEST_CASE_METHOD(Counts, "merge names shards that are damaged") {
  shards("a", 2);
  const std::string good = read_file(path("a2"));
  const auto fault = [&](const std::string& content) {
    write("bad", content);
    return refusal("a1 bad");
  };
  const std::string missing = ".\nshard 2/2 of t.pt is missing.\n";
  CHECK(fault("") == "\nbad is empty" + missing);
  CHECK(fault("1001 100a 3\n") == "\nbad is damaged, or is not a shard file" + missing);
  for (const size_t size : {size_t{3}, size_t{20}, good.size() - 1}) {
    CHECK(fault(good.substr(0, size)) == "\nbad is damaged: it is cut short" + missing);
  }
  for (const size_t place : {size_t{8}, size_t{40}, good.size() - 1}) {
    std::string changed = good;
    changed[place] ^= 4;
    CHECK(fault(changed) == "\nbad is damaged: its checksum is wrong" + missing);
  }
  CHECK(fault(good + "\n") == "\nbad (item 2) is damaged, or is not a shard file.\n");
  CHECK(refusal("a1 a2 a3") == "\nfailed to open a3: No such file or directory.\n");

  forge("newer", std::string(good).replace(8, 1, "\x03"));
  CHECK(refusal("a1 newer") ==
        "\nnewer has version 3 of the shard format, and this iptng reads up to version 2" +
            missing);
  forge("odd", std::string(good).replace(24, 4, "\xff\xff\xff\x7f"));
  CHECK(refusal("a1 odd") == "\nodd is damaged: its contents make no sense" + missing);

  write("both", good + read_file(path("a1")));
  CHECK(output("iptng merge both") == edges(31));
}

TEST_CASE_METHOD(Counts, "output goes to a file, whole or not at all") {
  write("old", "old");
  std::filesystem::create_symlink("old", path("link"));
  CHECK(output(coverage + "-o link") == "\n");
  CHECK('\n' + read_file(path("old")) == edges(31));

  CHECK(complaint(coverage + "-o old --cpu none --sections absent").starts_with("failed to open"));
  CHECK('\n' + read_file(path("old")) == edges(31));
  CHECK(complaint(coverage + "-o t.pt") == "t.pt is an input, and would be overwritten.");
  CHECK(complaint(coverage + "-o .") == "failed to write .: it is a directory.");
  CHECK(complaint(coverage + "-o no/x") == "failed to write no/x: No such file or directory.");
  CHECK(complaint(coverage + "-o /dev/full") ==
        "failed to write /dev/full: No space left on device.");
  CHECK(complaint(coverage, 1, {.output_file = "/dev/full"}) ==
        "failed to write standard output: No space left on device.");
}

TEST_CASE_METHOD(Counts, "wrong options for counting are refused") {
  for (const std::string options : {"--shard 0/2", "--shard 3/2", "--shard 2", "--shard 1/2x",
                                    "--shard 1/1000001", "--jobs 0", "--format table"}) {
    const Outcome outcome = run_line(coverage + options);
    CHECK(outcome.status == 2);
    CHECK(outcome.err.starts_with(options.substr(0, options.find(' '))));
  }
}

}  // namespace
}  // namespace iptng::test
