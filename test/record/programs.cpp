// What iptng record makes of programs that generate code, name threads, crash or are refused.
#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;
using Catch::Matches;

TEST_CASE("a static program without data is recorded, with its LOOP and JRCXZ") {
  const Path path = Recording({program("bare")}).paths().begin()->second;
  Path offsets;
  for (const uint64_t address : path) offsets.push_back(address - path.front());
  CHECK(offsets == Path{0, 5, 6, 5, 6, 8, 12, 14, 16, 21, 23});
}

TEST_CASE_METHOD(Workplace, "generated code has the name that it had when it ran") {
  output("rm $(iptng record -N $programs/generates named)");
  for (const std::string decoder : {"perf", "iptng"}) {
    CAPTURE(decoder);
    CHECK(output(decoder +
                 " script --itrace=re -F ip,sym | grep -o -E 'the .*|across|trace error' | uniq") ==
          "the first\nthe second\nthe first\nthe second\nthe first\nthe second\nacross\n");
  }
}

TEST_CASE_METHOD(Workplace, "threads have the names that they are given") {
  output("iptng record -N $programs/names");
  CHECK_THAT(output("perf script --itrace=ce -F comm,ip,sym,addr | grep -m1 milestone"),
             Contains("worker"));
  CHECK(output("perf script --itrace=ce -F comm | tail -1 | xargs") == "a name that is\n");
}

TEST_CASE_METHOD(Workplace, "a trigger ends the snapshot at the first call, in any thread") {
  for (const std::string queues : {"", "--per-cpu"}) {
    CAPTURE(queues);
    CHECK(shell("iptng record -N --snapshot 4K --trigger milestone " + queues + " $programs/names")
              .err.empty());
    for (const std::string decoder : {"perf", "iptng"}) {
      const std::string branches = decoder + " script --itrace=be -F comm,flags,ip,sym,addr";
      CHECK_THAT(
          output(branches + " | tail -2 | xargs"),
          Matches(
              R"(worker call \w+ work => \w+ milestone worker tr end async \w+ milestone .*\n)"));
      CHECK_THAT(output(branches), !Contains("afterwards") && !Contains("trace error"));
    }
  }
}

TEST_CASE("a trigger that never fires is reported") {
  const Recording uncalled({program("ends")}, {"--snapshot", "4K", "--trigger", "divide"});
  CHECK(uncalled.outcome.status == 0);
  CHECK_THAT(uncalled.outcome.err, Contains("divide was never called"));
  CHECK(uncalled.paths().size() == 1);

  const Recording misspelt({program("ends")}, {"--snapshot", "4K", "--trigger", "divid"});
  CHECK(misspelt.outcome.status == 1);
  CHECK_THAT(misspelt.outcome.err, Contains("has a function named divid,"));
  CHECK(Recording({program("ends")}, {"--trigger", "divide"}).outcome.status == 2);
}

TEST_CASE_METHOD(Workplace, "a fatal signal interrupts at its instruction, and the thread exits") {
  const Outcome outcome = shell("iptng record -N $programs/ends division");
  CHECK(outcome.status == 128 + 8);
  CHECK(outcome.err.empty());
  CHECK_THAT(
      output("perf script --itrace=be --show-task-events -F flags,ip,sym,symoff | tail -2 | xargs"),
      Matches(R"(tr end async \w+ divide\+0xa PERF_RECORD_EXIT.*\n)"));
}

TEST_CASE_METHOD(Workplace, "a process that is killed exits before its parent goes on") {
  output(R"(cat >kills <<'END'
mkfifo started
(echo >started; while :; do :; done) &
read -r _ <started
kill -KILL $!
wait
exec true
END
iptng record -N sh kills)");
  CHECK(output("perf script --itrace=e --show-task-events | grep -o -E 'FORK|EXIT|exec: "
               "true|trace error' | tail -4 | xargs") == "FORK EXIT exec: true EXIT\n");
}

TEST_CASE_METHOD(Workplace, "debug information that Valgrind cannot read does not matter") {
  output(
      "echo 'int f(void) { return 0; }' >f.c; echo 'int f(void); int main(void) { return f(); }' "
      ">m.c;"
      "gcc -g -gdwarf-5 -gsplit-dwarf f.c m.c; iptng record -N sh -c './a.out && :'");
  CHECK_THAT(output("iptng profile --strict"), Contains(" f (a.out)"));
}

TEST_CASE_METHOD(Workplace, "what Valgrind refuses in a child fails the recording, in its words") {
  const auto check_refusal = [&](const std::string& command, const std::string& words) {
    CAPTURE(command);
    const Outcome outcome = shell("iptng record -N sh -c \"" + command + "; true\"");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains(words) && Contains("iptng: valgrind "));
  };
  output("cp $programs/bare suid; chmod u+s suid; echo '#!/nowhere' >script; chmod +x script");
  check_refusal("$programs/ends avx-512", "unhandled instruction bytes: 0x62 0xF1");
  check_refusal("./suid", "Can't execute setuid");
  check_refusal("./script", "bad interpreter");
}

TEST_CASE("a program's own trap is no refusal, and an unknown system call is only mentioned") {
  const Scratch folder;  // For the core dump, if any.
  const Recording trap({program("ends"), "trap"}, {}, {.folder = folder.path("")});
  CHECK(trap.outcome.status == 128 + 4);
  CHECK(trap.outcome.err.empty());

  const Recording unknown({program("ends"), "system-call"});
  CHECK(unknown.outcome.status == 0);
  CHECK(unknown.outcome.err == "valgrind: WARNING: unhandled amd64-linux syscall: 9999\n");
}

TEST_CASE_METHOD(Workplace, "a 32-bit program is named") {
  output(
      "echo '.globl _start; _start: mov $1, %eax; xor %ebx, %ebx; int $0x80' | as --32 -o a.o;"
      "ld -m elf_i386 a.o");
  CHECK(shell("iptng record -N ./a.out").status == 126);
  if (shell("./a.out").status != 0) return;  // This kernel runs none.
  const Outcome as_child = shell("iptng record -N sh -c './a.out && echo ran'");
  CHECK(as_child.out == "ran\n");
  CHECK_THAT(as_child.err, Contains("./a.out is not an x86-64 program, so it ran without"));
}

TEST_CASE_METHOD(Workplace, "another Valgrind than that of the build is named") {
  const Outcome outcome = shell(
      R"(printf '#!/bin/sh\necho valgrind-2.4.1' >valgrind; chmod +x valgrind; PATH=$PWD:$PATH iptng record true)");
  CHECK(outcome.status == 127);
  CHECK_THAT(outcome.err,
             Contains("Valgrind has changed") && Contains("valgrind is valgrind-2.4.1"));
}

#ifdef IPTNG_SLOW_TESTS

TEST_CASE_METHOD(Workplace, "a hot function of Node.js is in the profile") {
  output(R"(pid=$(iptng record -N node --perf-basic-prof -e '
function hot(n) { let s = 0; for (let i = 0; i < n; ++i) s = (s + i * i) | 0; return s; }
for (let i = 0; i < 1000; ++i) hot(20000);
console.log(process.pid);')
rm /tmp/perf-$pid.map)");
  CHECK_THAT(output("iptng profile --strict >profile; head profile"), Contains("*hot [eval]:2"));
  CHECK(output("perf script --itrace=e").empty());
}

#endif

}  // namespace
}  // namespace iptng::test
