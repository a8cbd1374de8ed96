// iptng extract and iptng archive, with the programs that read what they write.
#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Workplace, "ptxed lists the instructions of iptng script from extracted files") {
  const auto [options, name] = GENERATE(table<std::string, std::string>({
      {"", "faults"},
      {"-z", "dlopen"},
      {"", "fork-exec"},
      {"--cyc", "threads"},
      {"--per-cpu", "fork-exec"},
  }));
  CAPTURE(options, name);
  shell("iptng record -N -o 'my run' " + options + " $programs/" + name);
  output(R"(
    iptng script -i 'my run' --itrace=i1i -F ip | tr -d ' ' | sort >expected
    iptng extract --strict -i 'my run' -o "it's here" >commands
    grep ' ptxed ' commands | sed 's/ ptxed / ptxed --no-inst /' | sh -e >listing
    grep -v '^\[' listing | sed 's/^0*//; s/ *$//' | sort | cmp - expected
    grep ' ptdump ' commands | sed 's/ ptdump / ptdump --sb /' | sh -e >packets)");
  CHECK(std::stoi(output("wc -l <expected")) > 10'000);
  CHECK(output("grep -i error listing packets || true").empty());
  CHECK_THAT(output("grep -m1 MMAP2 packets"), Contains(name));
}

TEST_CASE_METHOD(Workplace, "extracted files have the usual names, and replace nothing") {
  output("iptng record -N $programs/bare; iptng record -N --per-cpu -o cpus $programs/fork-exec");
  CHECK(output("iptng extract --no-code -o out >/dev/null; ls -A out | xargs") ==
        "perf.data-aux-idx0.bin perf.data-options-idx0.txt perf.data-sideband.pevent\n");
  CHECK(output("iptng extract --no-code --split -i cpus -o split >/dev/null; cd split; "
               "echo *.0.bin *.pevent") ==
        "cpus-aux-idx0.0.bin cpus-aux-idx1.0.bin cpus-sideband-cpu0.pevent "
        "cpus-sideband-cpu1.pevent\n");

  const Outcome refused = shell(
      "mkdir new; echo mine >new/perf.data-sideband.pevent; "
      "iptng extract -o new");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("new/perf.data-sideband.pevent exists"));
  CHECK(output("ls -A new; cat new/*") == "perf.data-sideband.pevent\nmine\n");
  CHECK_THAT(shell("ptdump perf.data").err, Contains("`iptng extract`"));
}

TEST_CASE_METHOD(Workplace, "a binary that has changed is not extracted") {
  output("cp $programs/bare prog; iptng record -N ./prog; cp $programs/ends prog");
  const Outcome outcome = shell("iptng extract --strict");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("prog is left out"));
  CHECK(output("find perf.data-sysroot -name prog").empty());
}

#ifdef IPTNG_SLOW_TESTS

TEST_CASE_METHOD(Workplace, "LLDB shows the last instructions of a program that crashed") {
  const std::string options = GENERATE("", "--per-cpu", "--snapshot 4K --psb-period 512");
  CAPTURE(options);
  shell("cp $programs/ends .; iptng record -N " + options + " ./ends division");
  const std::string listing =
      output("iptng extract --lldb -o 'a b' >command; rm ends; sed 's|^lldb|" IPTNG_LLDB
             " --batch|' command | sh");
  CHECK_THAT(listing, Contains("ends`divide") && Contains("nop") && Contains("ends`main") &&
                          !Contains("divl"));
}

TEST_CASE_METHOD(Workplace, "LLDB reads the switches of threads that share cpus, with a warning") {
  const Outcome outcome = shell(
      "iptng record -N --per-cpu $programs/threads; iptng extract --lldb >command; "
      "sed 's|^lldb|" IPTNG_LLDB " --batch|' command | sh");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Contains("libc.so.6`"));
  CHECK_THAT(outcome.err, Contains("only at PSBs"));
}

#endif

// Its names and lines are in files of their own, and its library has no build id.
class Archived : public Workplace {
 public:
  Archived() {
    write("main.c", "int twice(int);\nint main(void) {\n  return twice(twice(0));\n}\n");
    write("twice.c",
          "static inline int add(int a) {\n  return a + a;\n}\n"
          "int twice(int a) {\n  return add(a);\n}\n");
    output(R"(
      mkdir built tmp; cd built
      gcc -O1 -g -gsplit-dwarf -shared -fPIC -Wl,--build-id=none ../twice.c -o libtwice.so
      gcc -g ../main.c -L. -ltwice -Wl,-rpath,"$PWD" -o main
      objcopy --only-keep-debug main main.debug
      objcopy --strip-all --add-gnu-debuglink=main.debug main
      iptng record -N -o ../perf.data ./main)");
  }
};

TEST_CASE_METHOD(Archived, "an archive gives the answers of its recording, without the binaries") {
  const Words commands = {"script --itrace=cr -F ip,sym,dso,srcline", "calls", "export",
                          "coverage --format lcov", "profile --by file"};
  Words expected;
  for (const std::string& command : commands) expected.push_back(output("iptng " + command));
  REQUIRE_THAT(expected[3], Contains("FNDA:2,twice") && Contains("FNDA:1,main"));
  output("iptng archive --strict; iptng profile --shard 1/1 -o shard; rm -r built perf.data");

  for (size_t index = 0; index < commands.size(); ++index) {
    const std::string command = "TMPDIR=tmp iptng " + commands[index] + " --strict -i ";
    CAPTURE(command);
    CHECK(output(command + "perf.data.tar.zst") == expected[index]);
  }
  CHECK(output("cat perf.data.tar.zst | iptng calls -i -") == expected[1]);
  CHECK(output("iptng archive -i perf.data.tar.zst -o - | iptng calls -i -") == expected[1]);
  CHECK(output("tar xf perf.data.tar.zst; iptng calls -i recording") == expected[1]);
  CHECK(output("iptng merge --format lcov -i perf.data.tar.zst shard") == expected[3]);
  CHECK_THAT(output("iptng info -i perf.data.tar.zst"), Contains("/main (from the archive)"));
  CHECK(output("ls -A tmp").empty());
}

TEST_CASE_METHOD(Archived, "an archive keeps the doubts about its code, and names what it lacks") {
  const Outcome packed =
      shell("touch -d tomorrow built/libtwice.so; rm built/main built/*.dwo; iptng archive");
  CHECK(packed.status == 0);
  CHECK_THAT(packed.err, Contains("/main is left out: it is not found") &&
                             Contains("libtwice.so lacks 1 of its debug files") &&
                             Contains("libtwice.so may not be the code that ran"));
  CHECK_THAT(shell("iptng info -i perf.data.tar.zst").out, Contains("has been written since"));
}

TEST_CASE_METHOD(Workplace, "what is unpacked goes away with a command that is killed") {
  output(R"sh(
    mkdir tmp; iptng record -N $programs/ends; iptng archive; mkfifo slow
    TMPDIR=tmp iptng script --itrace=i1i -i perf.data.tar.zst >slow & exec 3<slow
    read line <&3; test -n "$(ls -A tmp)"; kill -9 $!
    for try in $(seq 100); do test -z "$(ls -A tmp)" || sleep 0.1; done)sh");
  CHECK(output("ls -A tmp").empty());
}

TEST_CASE_METHOD(Workplace, "a faulty archive is refused by its cause, or read as far as it goes") {
  output("iptng record -N $programs/ends; iptng archive -o whole; tar xf whole");
  const auto complaint = [&](const std::string& making) {
    const Outcome outcome = shell(making + " >bad; iptng profile --strict -i bad");
    CHECK(outcome.status == 1);
    return outcome.err;
  };
  CHECK_THAT(complaint("zstd -c perf.data"), Contains("through zstdcat"));
  CHECK_THAT(complaint("head -c 200000 whole"), Contains("cut short in code/"));
  CHECK_THAT(complaint("ln -s data recording/link; tar c recording/link | zstd"),
             Contains("recording/link is no regular file"));
  CHECK_THAT(complaint("tar cP recording/../perf.data | zstd"), Contains("is no regular file in"));
  CHECK_THAT(complaint("seq 1000000 >recording/more; "
                       "tar c recording/iptng-archive recording/code recording/data recording/more "
                       "| zstd | head -c -1000"),
             Contains("cut short in more"));
  CHECK(output("iptng profile -i bad") == output("iptng profile"));
  CHECK_THAT(complaint("echo 2 >recording/iptng-archive; tar c recording/iptng-archive | zstd"),
             Contains("version 2 of the archive format"));
}

}  // namespace
}  // namespace iptng::test
