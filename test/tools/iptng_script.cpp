// iptng script and iptng info on hand-made traces. The expected lines are as perf 6.1 prints them.
#include "support/perf_data.hpp"
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

class Script : public Tool {
 public:
  Script() {
    write("code.bin", hex("90"              // 1000 nop
                          "e8 06 00 00 00"  // 1001 call 100c
                          "74 02"           // 1006 je 100a
                          "ff e0"           // 1008 jmp rax
                          "0f 05"           // 100a syscall
                          "90"              // 100c nop
                          "c3"));           // 100d ret
    write("list", "code.bin:0:0:0x1000\n");
    trace(Trace{}.header({}).pge(0x1000).tnt("tt").pgd());
  }

  [[nodiscard]] std::string script(const std::string& options) const {
    return output(command + options);
  }

  // What is wrong with the command line.
  [[nodiscard]] std::string objection(const std::string& options) const {
    const Outcome outcome = run_line(command + options);
    CHECK(outcome.status == 2);
    return outcome.err.substr(0, outcome.err.find('\n'));
  }

  const std::string command = "iptng script --pt t.pt --sections list ";
};

TEST_CASE_METHOD(Script, "script lists branches, calls or returns") {
  CHECK(script("--itrace=b -F addr,ip,flags") == R"(
  tr strt                               0 =>             1000
  call                               1001 =>             100c
  return                             100d =>             1006
  jcc                                1006 =>             100a
  tr end  syscall                    100a =>                0
)");
  CHECK(script("--itrace=c -F ip") == "\n             1001\n             100a\n");
  CHECK(script("--itrace=br -F ip") == "\n                0\n             100d\n");
}

TEST_CASE_METHOD(Script, "script samples instructions") {
  CHECK(script("--itrace=i2i -F period,event,flags,ip,addr,insn,insnlen") == R"(
         2 instructions:   call                              100c             1001 ilen: 5 insn: e8 06 00 00 00
         2 instructions:   return                            1006             100d ilen: 1 insn: c3
         2 instructions:   tr end  syscall                      0             100a ilen: 2 insn: 0f 05
)");
  CHECK(script("--itrace=i0 -F ip") == script("--itrace=i1i -F ip"));
  CHECK(script("--itrace=i1ms -F ip") == "\n");
  CHECK(script("--itrace=qi -F period,ip") == "\n         1              1000\n");
}

TEST_CASE_METHOD(Script, "fields are added to the default line and taken from it") {
  trace(Trace{}.header(0x100a).pgd());
  CHECK(script("--itrace=b") == R"(
             :-1    -1          1 branches:              100a [unknown] (code.bin) =>                0 [unknown] ([unknown])
)");
  CHECK(script("--itrace=b -F -comm,-period,-sym -F +pid,+cpu") == R"(
   -1/-1    [-01] branches:              100a (code.bin)
)");
  CHECK(script("--itrace=bp -F hw:ip,srcline -F synth:") == "\n             100a\n  code.bin[a]\n");
}

TEST_CASE_METHOD(Script, "script prints times and events") {
  trace(Trace{}
            .psb()
            .tsc(5'000'001'234)
            .cbr(30)
            .mode()
            .fup(0x100c)
            .psbend()
            .ptw(0x6968, true)
            .fup(0x100c)
            .tip(0x1000)
            .tsx(true)
            .fup(0x1000)
            .tsx(false, true)
            .fup(0x1001)
            .tip(0x100c)
            .mwait()
            .pwre()
            .exstop(true)
            .fup(0x100c)
            .pwrx()
            .pgd());
  CHECK(script("--nom-freq 24 --itrace=pwx -F time,event,flags,synth,ip") == R"(
    5.000001:          psb:                          psb offs: 0                                   100c
    5.000001:          cbr:                          cbr: 30 freq: 3000 MHz (125%)                 100c
    5.000001:      ptwrite:                          IP: 1 payload: 0x6968 hi                      100c
    5.000001: transactions:   x                                  1000
    5.000001: transactions:   tx abrt                            1001
    5.000001:        mwait:                          hints: 0x20 extensions: 0x1                   100c
    5.000001:         pwre:                          hw: 0 cstate: 2 sub-cstate: 0                 100c
    5.000001:       exstop:                          IP: 1                                         100c
    5.000001:         pwrx:                          deepest cstate: 2 last cstate: 1 wake reason: 0x1              100c
)");
  CHECK(script("--itrace=w -F time --ns") == "\n    5.000001234: \n");
  CHECK(complaint(command + "--itrace=wZ -F time") ==
        "cannot print the field time: --itrace has Z.");
}

TEST_CASE_METHOD(Script, "as in perf, the first PSB has offset 0 wherever it is") {
  trace(Trace{}.pad().pad().header({}).header({}));
  CHECK(script("--itrace=p -F synth") ==
        "\n psb offs: 0                      \n cbr:  0 freq:    0 MHz           \n"
        " psb offs: 0x16                   \n");
}

TEST_CASE_METHOD(Script, "only code that ran is marked as in a transaction") {
  trace(Trace{}.header(0x9000).tnt("t").tsx(true).fup(0x1008).tip(0x100a));
  CHECK('\n' + run_line(command + "--itrace=b -F flags,ip").out == R"(
  tr strt                               0
  jmp               (x)              1008
)");
}

TEST_CASE_METHOD(Script, "errors are listed, summed up by cause, and fail a strict run") {
  Trace faulty = Trace{}.header(0x1008).tip(0x9000).tnt("t").tip(0x9100).tnt("t").tip(0x1008);
  trace(faulty.tip(0x1008).ovf().fup(0x100a).pgd());
  const Outcome outcome = run_line(command + "--itrace=e");
  CHECK('\n' + outcome.out == R"(
 instruction trace error type 1 time 0 cpu -1 pid -1 tid -1 ip 0x9000 code 5: Failed to get instruction
 instruction trace error type 1 time 0 cpu -1 pid -1 tid -1 ip 0x9100 code 5: Failed to get instruction
 instruction trace error type 1 time 0 cpu -1 pid -1 tid -1 ip 0x1008 code 7: Overflow packet
)");
  CHECK(outcome.err.find("2 errors: no code, first at 0x9000; list it") <
        outcome.err.find("1 error: the processor's buffer overflowed; record"));
  CHECK(outcome.err.find("overflowed") != std::string::npos);
  CHECK(outcome.status == 0);

  const Outcome strict = run_line(command + "--itrace=e-o --strict");
  CHECK(strict.out == outcome.out.substr(0, outcome.out.rfind(" instruction trace")));
  CHECK(strict.err == outcome.err);
  CHECK(strict.status == 1);
}

TEST_CASE_METHOD(Script, "JSON stays valid whatever a file is called") {
  write("a \"b\"\t\xff.bin", hex("0f 05"));
  write("list", "a \"b\"\t\xff.bin:0:0:0x1000");
  trace(Trace{}.header(0x1000).pgd());
  CHECK(script("--itrace=b --json -F tid,flags,ip,addr,sym,dso,insn") ==
        "\n"
        R"({"event":"branches","tid":null,"flags":"tr end syscall","ip":"0x1000","sym":null,)"
        R"("dso":"a \"b\"\t�.bin","addr":"0x0","addr_sym":null,"addr_dso":null,"insn":"0f 05"})"
        "\n");

  trace(Trace{}.header(0x2000).pgd());
  CHECK(run_line(command + "--itrace=e --json").out ==
        R"({"event":"error","pid":null,"tid":null,"cpu":null,"ip":"0x2000","code":5,)"
        R"("message":"Failed to get instruction"})"
        "\n");
}

TEST_CASE_METHOD(Script, "a list of sections is read as editors save it") {
  const std::string expected = script("--itrace=i1i -F ip");
  write("list",
        "\xef\xbb\xbf# The program.\r\n\r\ncode.bin:0:0x6:0x1000 \r\n code.bin:6:99:0X1006");
  CHECK(script("--itrace=i1i -F ip") == expected);

  write("list", "code.bin:0:0x6:0x1000\rcode.bin:6:99:0x1006\r");
  CHECK(script("--itrace=i1i -F ip") == expected);

  write("list", "\r\ncode.bin:0:0x1000\n");
  CHECK(complaint(command) == "list:2: expected FILE:OFFSET:SIZE:ADDRESS.");
  write("list", "gone.bin:0:0:0x1000\n");
  CHECK(complaint(command) == "list:1: failed to open gone.bin: No such file or directory.");
  write("list", "\xff\xfe");
  CHECK(complaint(command) == "list is in UTF-16; save it as UTF-8.");
}

TEST_CASE_METHOD(Script, "script says what is wrong with its options") {
  CHECK(objection("--itrace=bz").starts_with("--itrace: the letter 'z' is not supported"));
  CHECK(objection("--itrace=i5x") == "--itrace: the period 5 needs a unit: i, t, ns, us or ms");
  CHECK(objection("--itrace=i99999999999999999ms").ends_with("is too long"));
  CHECK(objection("--itrace=e-x").starts_with("--itrace: e takes only"));
  CHECK(objection("-F ip,foo").starts_with("--fields: there is no field 'foo'; use comm,pid,"));
  CHECK(objection("-F ip,+addr") ==
        "--fields: give either a list of fields, or changes with + and -");
  CHECK(objection("-F ip,symoff") == "--fields: symoff needs sym");
  CHECK(objection("-F srcline") == "--fields: srcline needs ip");
  CHECK(objection("-F foo:ip").starts_with("--fields: there is no class 'foo'"));
  CHECK(objection("--cpu 6").starts_with("--cpu: expected FAMILY/MODEL"));
  CHECK(objection("-i perf.data").find("excludes") != std::string::npos);
  CHECK(complaint(command + "-F time") == "cannot print the field time: t.pt has no timestamps.");
  CHECK(complaint("iptng script --symfs nowhere") == "--symfs nowhere: no such directory.");
}

TEST_CASE_METHOD(Script, "script prints PEBS records, and other events in between") {
  PerfData data;
  perf_event_attr& pebs = data.add_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
  pebs.aux_output = pebs.exclude_kernel = pebs.exclude_hv = 1;
  pebs.precise_ip = 2;
  pebs.sample_period = 1000;
  data.add_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_CALLCHAIN).exclude_guest =
      1;

  Trace packets = Trace{}.psb().tsc(1000).mode().fup(0x100c).psbend();
  packets.raw("02 63 04  04 0c10000000000000  14 d007000000000000  02 33");  // At 100c, time 2000.
  data.comm({}, "main").mmap({}, 0x1000, "code.bin").trace(packets.tsc(4000).pgd());
  data.sample({3000}, 3, Blob{}.words({3, PERF_CONTEXT_USER, 0x100d, 0x55}));
  write("perf.data", data.file());
  CHECK(output("iptng script --itrace=ob -F comm,time,event,ip,dso") ==
        "\n"
        "            main     0.000002:    branch-misses:upp:              100c (code.bin)\n"
        "main     0.000003:            cpu-clock: \n"
        "\t               d (code.bin)\n"
        "\t              55 ([unknown])\n"
        "\n"
        "            main     0.000004:          branches:HG:              100d (code.bin)\n");
}

TEST_CASE_METHOD(Script, "the summary says what to do about the kernel, JIT code and lost trace") {
  constexpr uint64_t kernel = 0xffff'ffff'8100'0000;
  Trace packets = Trace{}.psb().tsc(1000).mode().psbend();
  for (const uint64_t ip : {kernel, kernel + 0x10'0000, uint64_t{0x7000}}) packets.pge(ip).pgd();
  PerfData data;
  data.kernel_mmap(kernel, "[kernel.kallsyms]_text", kernel).mmap({}, 0x7000, "//anon");
  write("perf.data", data.trace(packets).lose_trace({2000}, packets.bytes().size()).file());

  const Outcome outcome =
      run_line("iptng script --itrace=e-l -i -", {.input = read_file(path("perf.data"))});
  CAPTURE(outcome.err);
  CHECK(outcome.out.find("code 5") != std::string::npos);
  CHECK(outcome.out.find("code 8") == std::string::npos);
  for (const char* const advice :
       {"2 errors in the kernel: the kernel's code was not saved",
        "1 error in anonymous memory: code made at run time", "1 error: trace was lost"}) {
    CHECK(outcome.err.find(advice) != std::string::npos);
  }
}

TEST_CASE_METHOD(Script, "script reports a full disk") {
  CHECK(complaint(command, 1, {.output_file = "/dev/full"}) ==
        "failed to write standard output: No space left on device.");
}

TEST_CASE_METHOD(Script, "a terminal gets a progress bar, which makes way for the listing") {
  const auto on_terminal = [&](const std::string& options) {
    const std::string line = "'" IPTNG_TOOLS_DIR "'/" + command + "--itrace=c -F ip " + options;
    return run({"/usr/bin/env", "script", "-qec", line, "/dev/null"}, {.folder = path("")}).out;
  };
  const std::string listing = "             1001\r\n             100a\r\n";
  CHECK(on_terminal("") ==
        "\033[K[                              ]   0%  0.0 of 0.0 MiB\r\033[K" + listing);
  CHECK(on_terminal("--quiet") == listing);
}

TEST_CASE_METHOD(Script, "info describes a raw trace") {
  CHECK(output("iptng info --pt t.pt --sections list --cpu 6/158 --cpuid-0x15.ebx 0x64") == R"(
File:       t.pt (raw trace)
Processor:  GenuineIntel,6,158,0
Time:       none
Clocks:     MTC period 0, TSC:crystal ratio 100/0, nominal ratio 0
Trace:      31 bytes

Sections: 1
              1000-100e             code.bin at 0x0
)");
}

}  // namespace
}  // namespace iptng::test
