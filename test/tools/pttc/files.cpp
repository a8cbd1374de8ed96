// pttc's command line, the files that it reads and writes, and how it runs yasm.
#include "tools/pttc/workspace.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

constexpr std::string_view source =
    "org 0x1000\nbits 64\nl: push rax\n; @pt tip(1: %l)\n; @pt .exp(ptxed)\n;%l\n; @pt .exp()\n";

std::string complaint(const std::string& message) { return PTTC ": " + message + ".\n"; }

void check_results(const Workspace& folder, const std::string& root) {
  CHECK(folder.bytes(root + ".bin") == hex("50"));
  CHECK(folder.bytes(root + ".pt") == hex("2d 0010"));
  CHECK(folder.text(root + ".lst").find("l: push rax") != std::string::npos);
  CHECK(folder.text(root + "-ptxed.exp") == "1000\n");
  CHECK(folder.text(root + "-.exp").empty());
}

TEST_CASE("results go to the current folder, under the source's name") {
  const std::string root = GENERATE("t.1", "a b", "-o", "$(touch x);'\"%1", "é");
  Scratch elsewhere;
  const Workspace folder;
  const Outcome outcome = folder.pttc({elsewhere.write(root + ".ptt", source)});
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(outcome.out == root + "-ptxed.exp " + root + "-.exp ");
  CHECK(folder.names() ==
        Names{root + ".bin", root + ".lst", root + ".pt", root + "-ptxed.exp", root + "-.exp"});
  check_results(folder, root);
}

TEST_CASE("a source without directives gives an empty trace, which replaces an old one") {
  Workspace folder;
  folder.write("t.pt", "old");
  CHECK(folder.compile("[ORG 0]").empty());
  CHECK(folder.text("t.pt").empty());
}

TEST_CASE("line ends and a byte order mark make no difference") {
  const std::string end = GENERATE("\n", "\r\n", "\r", " \t\n");
  std::string saved = GENERATE("", "\xef\xbb\xbf");
  for (const char c : source) saved += c == '\n' ? end : std::string{c};
  Workspace folder;
  folder.compile(saved);
  check_results(folder, "t");
}

TEST_CASE("the processor goes into the names of expected output") {
  Workspace folder;
  folder.write("t.ptt", source);
  CHECK(folder.pttc({"--cpu", "6/61", "t.ptt"}).out == "t-ptxed-cpu_6_61.exp t--cpu_6_61.exp ");
  CHECK(folder.pttc({"t.ptt", "--cpu", "6/0x3d/4"}).out ==
        "t-ptxed-cpu_6_61_4.exp t--cpu_6_61_4.exp ");
  CHECK(folder.pttc({"--cpu", "none", "t.ptt"}).out == "t-ptxed.exp t-.exp ");
}

TEST_CASE("an included file is found beside the source, and its directives count") {
  Scratch sources;
  sources.write("guarded.inc", "%ifndef ONCE\n%define ONCE\n%include \"guarded.inc\"\n%endif\n");
  sources.write("code.inc", "%include \"guarded.inc\"\nl: nop\n; @pt tip(1: %l)\n");
  const std::string main = sources.write(
      "t.ptt", "org 0x1000\n; @pt ovf()\n%include 'code.inc' ; @pt pad()\n;@pt tnt(t)");
  const Workspace folder;
  CHECK(folder.pttc({main}).status == 0);
  CHECK(folder.bytes("t.pt") == hex("02f3 00 2d0010 06"));

  const std::string included = sources.write("code.inc", "\n; @pt tsc()\n");
  CHECK(folder.refusal({main}) == included + ":2: error: the time is missing (no arguments)\n");
}

TEST_CASE("an included file that only yasm can find is refused, as it may hold directives") {
  Workspace folder;
  folder.write("code.inc", "; @pt psb()\n");
  folder.write("t.ptt", "org 0\n%include \"%CODE%.inc\"\n");
  const Outcome outcome =
      run({"/usr/bin/env", "CODE=code", PTTC, "t.ptt"}, {.folder = folder.path("")});
  CHECK(outcome.status == 1);
  CHECK(outcome.err ==
        "t.ptt:2: error: \"%CODE%.inc\" must be a plain file name (cannot open file)\n");
}

TEST_CASE("a bad command line is refused") {
  Workspace folder;
  folder.write("t.ptt", source);
  CHECK(folder.refusal({}) == complaint("no .ptt file specified"));
  CHECK(folder.refusal({"t.ptt", "u"}) == complaint("only one file can be compiled, not also u"));
  CHECK(folder.refusal({"t.ptt", "--cpu"}) == complaint("--cpu: missing argument"));
  CHECK(folder.refusal({"t.ptt", "--cpu", "6"}) ==
        complaint("--cpu 6: cpu must be specified as f/m[/s]"));
  CHECK(folder.refusal({"t.ptt", "--cpu", "5/1"}) == complaint("--cpu 5/1: unknown cpu"));
}

TEST_CASE("a source that cannot be used is refused") {
  Workspace folder;
  folder.write("empty.ptt", "");
  folder.write("utf16.ptt", hex("fffe 6f00 7200 6700"));
  folder.write("no-org.ptt", "organ: nop ; [org 0]\n");
  folder.write("own.pt", source);
  CHECK(folder.refusal({"gone.ptt"}) ==
        complaint("failed to open gone.ptt: No such file or directory"));
  CHECK(folder.refusal({"."}) == complaint("failed to open .: it is a directory"));
  CHECK(folder.refusal({"empty.ptt"}) == complaint("failed to load empty.ptt: it is empty"));
  CHECK(folder.refusal({"utf16.ptt"}) ==
        complaint("failed to load utf16.ptt: it is not text in ASCII or UTF-8"));
  CHECK(folder.refusal({"no-org.ptt"}) ==
        "no-org.ptt: error: add a line such as 'org 0x1000' (yasm directive 'org' is required)\n");
  CHECK(folder.refusal({"own.pt"}) ==
        complaint("writing own.pt would destroy the source; give that the extension .ptt"));
}

TEST_CASE("a full disk is reported, and leaves no partial results") {
  Workspace folder;
  folder.write("t.ptt", source);
  fs::create_symlink("/dev/full", folder.path("t.pt"));
  CHECK(folder.refusal({"t.ptt"}) == complaint("failed to write t.pt: No space left on device"));

  fs::remove(folder.path("t.pt"));
  const Outcome outcome =
      run({PTTC, "t.ptt"}, {.folder = folder.path(""), .output_file = "/dev/full"});
  CHECK(outcome.status == 1);
  CHECK(outcome.err == complaint("failed to write standard output: No space left on device"));
}

TEST_CASE("yasm's messages name the source and its line, and no temporary file stays") {
  Workspace folder;
  folder.write("my test.ptt", "org 0\n\nmov ax\n");
  const Outcome outcome = run({"/usr/bin/env", "TMPDIR=" + folder.path(""), PTTC, "my test.ptt"},
                              {.folder = folder.path("")});
  CHECK(outcome.status == 1);
  CHECK(outcome.err.starts_with("my test.ptt:3: error: "));
  CHECK(outcome.err.ends_with(complaint("yasm failed to assemble my test.ptt")));
  CHECK(folder.names() == Names{"my test.ptt"});
}

TEST_CASE("a disk that fills up under yasm is reported, although yasm succeeds") {
  Workspace folder;
  fs::permissions(folder.write("yasm", "#!/bin/sh\n/bin/ln -s /dev/full \"${1%/*}/probe\"\n"),
                  fs::perms::owner_all);
  const Outcome outcome =
      run({"/usr/bin/env", "PATH=" + folder.path(""), PTTC, folder.write("t.ptt", source)});
  CHECK(outcome.status == 1);
  CHECK(outcome.err.ends_with("No space left on device.\n"));
}

TEST_CASE("without yasm, its package is named") {
  Workspace folder;
  const Outcome outcome =
      run({"/usr/bin/env", "PATH=" + folder.path(""), PTTC, folder.write("t.ptt", source)});
  CHECK(outcome.status == 1);
  CHECK(outcome.err == complaint("yasm is not in PATH; install the package yasm"));
}

}  // namespace
}  // namespace iptng::test
