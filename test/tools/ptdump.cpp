#include "support/perf_records.hpp"
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

// One crystal count is 84 ticks, and one MTC period 672.
const std::string timed =
    "ptdump t.pt --no-offset --mtc-freq 3 --cpuid-0x15.ebx 168 --cpuid-0x15.eax 2 --nom-freq 24 ";

}  // namespace

TEST_CASE_METHOD(Tool, "ptdump shows each packet's fields") {
  Trace packets;
  packets.psb().mode(ptem_64bit, true).mode(ptem_16bit).tsx(true, true).pip(0xa000, true);
  packets.vmcs(0xb000).psbend().tnt("tnt").tnt("tttnnnt").tsc(0x1000).tma(0x12, 3).mtc(0xa4);
  packets.cyc(0).cbr(0x20).mnt(0xabc).exstop(true).exstop().mwait().pwre().pwrx().ptw(0x42, true);
  packets.cfe(pt_cfe_intr, true, 14).cfe(pt_cfe_sipi, false, 0x9a).cfe(pt_cfe_iret);
  packets.raw("02 13 1f 00").evd(pt_evd_vmxr, 0x30).raw("02 53 1f 01 00 00 00 00 00 00 00");
  trace(packets.trig(12, true).trig({}).ovf().stop().pad());
  CHECK(output("ptdump --no-offset --exec-mode t.pt") == R"(
psb
mode.exec  cs.l, if                  em   64-bit
mode.exec                           em   16-bit
mode.tsx   intx, abrt
pip        a000, nr                  cr3  000000000000a000
vmcs       b000                      vmcs 000000000000b000
psbend
tnt.8      !.!
tnt.64     !!!...!
tsc        1000
tma        12, 3
mtc        a4
cyc        0
cbr        20
mnt        abc
exstop     ip
exstop
mwait      00000020, 00000001
pwre       c3.1
pwrx       int: c2, c3
ptw        1: 42, ip
cfe        1: 14, ip                 type intr
cfe        5: 9a                     type sipi
cfe        2                         type iret
cfe        31                        type unknown
evd        2: 30                     type vmxr
evd        31: 1                     type unknown
trig       01, ip, icnt: 12
trig       01
ovf
stop
pad
)");
}

TEST_CASE_METHOD(Tool, "ptdump completes compressed addresses, also across a PSB") {
  Trace packets;
  packets.psb().pgd().raw("71 00 10 00 00 00 80").raw("2d 78 56").raw("4d 44 33 22 11");
  trace(packets.raw("9d 06 05 04 03 02 01").psb().raw("2d ff 00").pgd());
  CHECK(output("ptdump --no-offset --lastip t.pt") == R"(
psb
[10: error tracking last-ip: no ip]
tip.pgd    0: ????????????????       ip   <unavailable>
tip.pge    3: ffff800000001000       ip   ffff800000001000
tip        1: ????????????5678       ip   ffff800000005678
tip        2: ????????11223344       ip   ffff800011223344
fup        4: ????010203040506       ip   ffff010203040506
psb
tip        1: ????????????00ff       ip   ffff0102030400ff
tip.pgd    0: ????????????????       ip   <suppressed>
)");
}

TEST_CASE_METHOD(Tool, "ptdump goes on at the next PSB after bad bytes, and starts afresh") {
  trace(Trace().psb().tsc(0x500).raw("02 ff").pad().psb().tsc(0x700).tip(1).drop_last(1));
  CHECK(output("ptdump --raw --time --time-delta t.pt") == R"(
0000000000000000  02820282028202820282028202820282  psb
0000000000000010  1900050000000000                  tsc        500                       tsc  +500
[18: error decoding packet: unknown opcode]
000000000000001b  02820282028202820282028202820282  psb
000000000000002b  1900070000000000                  tsc        700                       tsc  +700
)");
}

TEST_CASE_METHOD(Tool, "ptdump shows no bytes from beyond the range") {
  trace(Trace().raw("02 73 00 00 ff 00 00 77"));
  CHECK(output("ptdump --cpu 6/0x55 --no-sync --no-offset --raw t.pt:0-7") ==
        "\n02730000ff0000                    <invalid>\n");
}

TEST_CASE_METHOD(Tool, "ptdump follows the time and the length of a cycle") {
  Trace packets;
  packets.psb().tsc(0x10000).tma(18, 16).cbr(32).psbend().cyc(40).mtc(3).cyc(400).mtc(4);
  trace(packets.ovf().cyc(10));
  CHECK(output(timed + "--time") == R"(
psb
tsc        10000                     tsc  0000000000010000
tma        12, 10                    tsc  0000000000010000
cbr        20
psbend
cyc        28                        tsc  000000000001001e
mtc        3                         tsc  00000000000101e8
cyc        190                       tsc  0000000000010314
mtc        4                         tsc  0000000000010488
ovf
[2f: calibration error: no timing information]
[2f: error updating time: no calibration]
cyc        a                         tsc  0000000000010488
)");
  CHECK(output(timed + "--time --time-delta --keep-tcal-on-ovf").ends_with("tsc  +10\n"));
  CHECK(output(timed + "--time --no-timing --no-cyc") == "\npsb\npsbend\novf\n");
  CHECK(output(timed + "--tcal --time-delta --keep-tcal-on-ovf") == R"(
psb
[10: error printing time: no timing information]
tsc        10000                     fcr  <unavailable>
tma        12, 10
cbr        20                        fcr  +0.750
psbend
cyc        28
mtc        3                         fcr  +0.000
cyc        190
mtc        4                         fcr  +0.930
ovf
cyc        a
)");
  CHECK(complaint(timed + "--time --tcal") == "specify either --time or --tcal.");
}

TEST_CASE_METHOD(Tool, "ptdump reports failed steps of hidden packets") {
  trace(Trace().psb().tma(0, 0).cbr(0).mtc(1).cyc(5).mtc(2));
  CHECK(output("ptdump --quiet --time --no-wall-clock --nom-freq 1 --cpu 5/1 t.pt") == R"(
[0: failed to determine errata: unknown cpu]
[10: error updating time: unexpected packet context]
[17: error calibrating time: unknown packet]
[17: error updating time: unknown packet]
[1d: calibration error: no timing information]
[1d: error updating time: no calibration]
[1e: error calibrating time: bad configuration]
[1e: error updating time: bad configuration]
)");
}

TEST_CASE_METHOD(Tool, "ptdump tells a rate of 0 from none") {
  trace(Trace().psb().mtc(1).cyc(1 << 20).mtc(2).cyc(1));
  CHECK(output(timed + "--tcal").ends_with(R"(
mtc        2                         fcr  0.000
[18: error updating time: no calibration]
cyc        1
)"));
}

TEST_CASE_METHOD(Tool, "under SKL168 a period that has lost an MTC to a PSB is not measured") {
  trace(Trace().psb().mtc(1).cyc(672).mtc(2).cyc(336).psb().psbend().mtc(4));
  CHECK(output(timed + "--tcal").ends_with("fcr  4.000\n"));
  CHECK(output(timed + "--tcal --cpu 6/0x5e").ends_with("fcr  1.000\n"));
}

TEST_CASE_METHOD(Tool, "under SKL168 a period that has lost a CYC to a PSB is not measured") {
  const std::string slow = timed + "--cpuid-0x15.ebx 2048 --tcal --cpu 6/0x5e";  // 8192 ticks.
  const auto after_psb = [](uint64_t cycles) {
    return Trace().psb().mtc(1).cyc(8192).mtc(2).cyc(cycles).psb().psbend().mtc(3);
  };
  trace(after_psb(4096));
  CHECK(output(slow).ends_with("fcr  1.000\n"));
  trace(after_psb(4096).cyc(4096).mtc(4));
  CHECK(output(slow).ends_with("fcr  2.000\n"));
  trace(after_psb(6553));
  CHECK(output(slow).ends_with("fcr  1.250\n"));
}

TEST_CASE_METHOD(Tool, "ptdump prints sideband records when they are due") {
  trace(Trace().psb().tsc(0x20).psbend());
  write("t.sb", PerfRecords().start(7).at(0x10, 7).switch_in().at(0x30, 8).bytes());
  const std::string expected = R"(
psb
0000000000000010  PERF_RECORD_ITRACE_START  7/7  { 7/7 10 }
tsc        20
psbend
0000000000000030  PERF_RECORD_SWITCH.IN  { 8/8 30 }
)";
  const std::string dump = "ptdump t.pt --no-offset --sb --sb:time ";
  CHECK(output(dump + "--pevent:sample-type 6 --pevent t.sb") == expected);
  CHECK(output(dump + "--pevent t.sb --pevent:sample-type 6") == expected);
  CHECK(output(dump + "--pevent:sample-type 6 --pevent t.sb --pevent:sample-type 4") == expected);
  CHECK(output(dump + "--pevent:sample-type 6 --pevent t.sb --quiet") == "\n");
  CHECK(output(dump + "--quiet --pevent t.sb --pevent:sample-type 6 --pevent t.sb:32 --sb") == R"(
[t.sb:0000000000000000 sideband error: decoder out of sync]
PERF_RECORD_SWITCH.IN  { 8/8 30 }
)");
}

TEST_CASE_METHOD(Tool, "each sideband file keeps the sample types named before it") {
  trace(Trace().psb());
  write("a.sb", PerfRecords().switch_in().words({0x10, 1}).bytes());
  write("b.sb", PerfRecords().switch_in().words({pair(2, 3), 0x20, 2}).bytes());
  std::string line =
      "ptdump t.pt --quiet --sb --pevent:sample-config 1:0x10004 --pevent a.sb "
      "--pevent:sample-config 2:0x10006 --pevent b.sb";
  CHECK(output(line) == R"(
PERF_RECORD_SWITCH.IN  { 10 1 }
PERF_RECORD_SWITCH.IN  { 2/3 20 2 }
)");
  for (int i = 2; i < 256; ++i) line += " --pevent:sample-config 9:9";
  CHECK(complaint(line) == "--pevent:sample-config: more than 255 entries.");
}

}  // namespace iptng::test
