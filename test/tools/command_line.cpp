// What the tools share: options, input and output. And ptseg, which is little more.
#include <fmt/core.h>

#include "tools/tool.hpp"

namespace iptng::test {
namespace {

// Each ends where the name of the trace belongs, and `after` follows the name.
struct Reader {
  std::string before;
  std::string after;

  [[nodiscard]] std::string on(const std::string& file) const { return before + file + after; }
};

std::vector<Reader> readers() { return {{"ptdump ", ""}, {"ptxed --pt ", ""}, {"ptseg ", ":0"}}; }

Trace short_trace() { return Trace().header({}).pge(0x1000).pgd(); }

}  // namespace

TEST_CASE_METHOD(Tool, "help and version are answered at once") {
  const std::string tool = GENERATE("ptdump", "ptxed", "ptseg");
  CHECK(output(tool + " -h --nonsense").starts_with("\nusage: "));
  CHECK(output(tool + " --version --nonsense").ends_with(tool + "-2.2.0 / libipt-2.2.0\n"));
  CHECK(complaint(tool + " --nonsense -h") == "unknown option: --nonsense.");
}

TEST_CASE_METHOD(Tool, "a trace that cannot be read is named, with the cause") {
  const Reader reader = GENERATE(from_range(readers()));
  write("empty", "");
  CHECK(complaint(reader.on("absent")) == "failed to open absent: No such file or directory.");
  CHECK(complaint(reader.on("empty")) == "failed to load empty: it is empty.");
  CHECK(complaint(reader.on(".")) == "failed to open .: it is a directory.");
  CHECK(complaint(reader.on("/dev/zero")) == "failed to open /dev/zero: it is a device.");
  CHECK(complaint(reader.on("-")) == "failed to load standard input: it is empty.");
}

TEST_CASE_METHOD(Tool, "a pipe gives the same result as a file") {
  const Reader reader = GENERATE(from_range(readers()));
  trace(short_trace());
  const Setting piped{.input = read_file(path("t.pt"))};
  const std::string expected = output(reader.on("t.pt"));
  CHECK('\n' + run_line(reader.on("-"), piped).out == expected);
  CHECK('\n' + run_line(reader.on("/dev/stdin"), piped).out == expected);
}

TEST_CASE_METHOD(Tool, "a file that is no trace draws a warning") {
  const Reader reader = GENERATE(from_range(readers()));
  trace(Trace().tnt("t").tip(0x1000));
  CHECK(complaint(reader.on("t.pt"), 0).starts_with("warning: t.pt has no PSB"));
  trace(Trace().raw("50 45 52 46 49 4c 45 32").header({}));
  CHECK(complaint(reader.on("t.pt"), 0).starts_with("warning: t.pt is a perf.data file"));
}

TEST_CASE_METHOD(Tool, "a full disk is an error") {
  const Reader reader = GENERATE(from_range(readers()));
  Trace packets = short_trace();
  const int headers = GENERATE(0, 4000);  // Less than a buffer of output, and more.
  for (int i = 0; i < headers; ++i) packets.header(0x1000).tnt("t");
  trace(packets);
  CHECK(complaint(reader.on("t.pt"), 1, {.output_file = "/dev/full"}) ==
        "failed to write standard output: No space left on device.");
}

TEST_CASE_METHOD(Tool, "a bad value is named, with its option") {
  trace(short_trace());
  const std::string tool = GENERATE("ptdump t.pt ", "ptxed --pt t.pt ");
  CHECK(complaint(tool + "--cpu") == "--cpu: missing argument.");
  CHECK(complaint(tool + "--nom-freq --cpu none") == "--nom-freq: missing argument.");
  CHECK(complaint(tool + "--nom-freq 12x") == "--nom-freq: bad argument: 12x.");
  CHECK(complaint(tool + "--nom-freq -1") == "--nom-freq: value too big: -1.");
  CHECK(complaint(tool + "--mtc-freq 16") == "--mtc-freq: value too big: 16.");
  CHECK(complaint(tool + "--pevent:time-zero 0x10000000000000000") ==
        "--pevent:time-zero: bad argument: 0x10000000000000000.");
  CHECK(complaint(tool + "--pevent:sample-config 7") == "bad sample config 7: it must be id:type.");
  CHECK(complaint(tool + "--pevent:primary absent") ==
        "failed to open absent: No such file or directory.");
  for (const char* cpu : {"6", "6/", "6/256", "6/1/", "6/1/2/3", "x/1"}) {
    CHECK(complaint(tool + "--cpu " + cpu) ==
          fmt::format("--cpu {}: cpu must be specified as f/m[/s].", cpu));
  }
}

TEST_CASE_METHOD(Tool, "offsets count from the start of a range") {
  trace(Trace().pad().pad().psb().psbend().pad());
  CHECK(output("ptdump t.pt:1-0x14") == "\n0000000000000001  psb\n0000000000000011  psbend\n");
  CHECK(output("ptdump --no-sync t.pt:024") == "\n0000000000000000  pad\n");
  CHECK(run_line("ptdump -:2-18", {.input = read_file(path("t.pt"))}).out ==
        "0000000000000000  psb\n");

  CHECK(complaint("ptdump t.pt:21") == "bad offset 0x15 into t.pt: it has only 0x15 bytes.");
  CHECK(complaint("ptdump t.pt:0-22") == "bad range 0x16 in t.pt: it has only 0x15 bytes.");
  CHECK(complaint("ptdump t.pt:2-2", 2).starts_with("bad file t.pt:2-2: "));
  CHECK(complaint("ptxed --pt t.pt:2-1", 1).starts_with("bad file t.pt:2-1: "));
}

TEST_CASE_METHOD(Tool, "a name may hold colons and spaces") {
  const std::string file = write("cpu 0:1-x", Trace().psb().bytes());
  CHECK(run({IPTNG_TOOLS_DIR "/ptdump", file}).out == "0000000000000000  psb\n");
  CHECK(run({IPTNG_TOOLS_DIR "/ptseg", file + ":1"}).out.starts_with("0x0-0x10 "));
}

TEST_CASE_METHOD(Tool, "ptseg puts every byte of a PSB in the segment that it starts") {
  const unsigned first = GENERATE(1U, 8U);  // PSBs are searched a word at a time.
  Trace packets;
  for (unsigned i = 0; i < first; ++i) packets.pad();
  trace(packets.psb().psbend().psb().psbend());

  const std::array<unsigned, 4> bounds = {0, first, first + 18, first + 36};
  for (unsigned offset = 0, segment = 0; offset <= bounds[3]; ++offset) {
    if (segment < 2 && offset == bounds[segment + 1]) ++segment;
    const unsigned begin = bounds[segment];
    const unsigned end = bounds[segment + 1];
    CHECK(output(fmt::format("ptseg t.pt:{}", offset)) ==
          fmt::format("\n{:#x}-{:#x} (offset: {:#x}, size: {:#x})\n", begin, end, offset - begin,
                      end - begin));
  }
}

TEST_CASE_METHOD(Tool, "ptseg needs one file and an offset in it") {
  trace(Trace().psb());
  CHECK(complaint("ptseg") == "missing ptfile.");
  CHECK(complaint("ptseg t.pt") == "missing file offset: t.pt.");
  CHECK(complaint("ptseg t.pt:") == "missing file offset: t.pt:.");
  CHECK(complaint("ptseg t.pt:x") == "bad file offset: x.");
  CHECK(complaint("ptseg :1") == "missing file name: :1.");
  CHECK(complaint("ptseg t.pt:1 more") == "trailing junk: more.");
  CHECK(complaint("ptseg t.pt:17") == "bad offset 0x11 into t.pt: it has only 0x10 bytes.");
}

}  // namespace iptng::test
