// The states, errors and times that perf's rules give. Code is at 1000.
#include <fmt/format.h>
#include <iptng/image.h>

#include <cerrno>

#include "support/catch.hpp"
#include "support/starts.hpp"
#include "support/states.hpp"
#include "support/text.hpp"

namespace iptng::test {
namespace {

Trace start_at(uint64_t tsc) {
  return Trace{}.psb().tsc(tsc).tma(0, 0).mode().fup(0x1000).psbend();
}

std::string nops(size_t count) {
  std::string code;
  while (count-- != 0) code += "90";
  return code;
}

constexpr auto jz_to_itself = "74fe 74fe 74fe ffe0";
constexpr auto calls_1008 = "e803000000 90 ffe0 90 c3";

}  // namespace

TEST_CASE("every taken branch is a state") {
  CHECK(States("90 eb00 7400 7400 ffe0").decode(start().tnt("nt").tip(0x2000)) ==
        "psb:1000 1001>1003 1005>1007 1007>2000");
}

TEST_CASE("no code is walked beyond the last packet") {
  CHECK(States("7400 eb00 ffe0").decode(start().tnt("t")) == "psb:1000 1000>1002");
}

TEST_CASE("tracing begins and ends") {
  const Trace trace = Trace{}.header({}).pge(0x1000).pgd().pge(0x1003).fup(0x1004).pgd(0x9000);
  CHECK(States("90 0f05 90 90").decode(trace) ==
        "psb:0 begin:0>1000 end:1001>0 begin:0>1003 end:async:1004>9000");
}

TEST_CASE("an interrupt comes from the first instruction that did not run") {
  CHECK(States("90 90 90 ffe0").decode(start().fup(0x1002).mtc(1).tip(0x1003).tip(0x1000)) ==
        "psb:1000 async:1002>1003 1003>1000");
}

TEST_CASE("a return may be compressed or not, and pops either way") {
  CHECK(States(calls_1008).decode(start().tnt("t")) == "psb:1000 1000>1008 1009>1005");
  CHECK(States(calls_1008).decode(start().tip(0x1008).tnt("t")) ==
        "psb:1000 1000>1008 1009>1008 !6@1009");
  CHECK(States(calls_1008).decode(start().tnt("n")) == "psb:1000 1000>1008 !6@1009");

  States uncompressed(calls_1008);
  uncompressed.params.return_compression = 0;
  CHECK(uncompressed.decode(start().tnt("t")) == "psb:1000 1000>1008 !6@1009");
}

TEST_CASE("the return stack is deep, ignores a call to the next address, and is emptied at a PSB") {
  Trace deep = start();
  for (int i = 0; i < 1000; ++i) deep.tnt("n");
  for (int i = 0; i < 1001; ++i) deep.tnt("t");
  CHECK(States("7405 e8f9ffffff c3").decode(deep).find('!') == std::string::npos);

  CHECK(States("e800000000 c3").decode(start().tnt("t")) == "psb:1000 1000>1005 !6@1005");
  CHECK(States(calls_1008).decode(start().header(0x1008).tnt("t")) ==
        "psb:1000 1000>1008 psb:1008 !6@1009");
}

TEST_CASE("a deferred TIP must follow its TNT directly") {
  CHECK(States("7400 ffe0").decode(start().tnt("nt").pad().tip(0x1000)) ==
        "psb:1000 1002>1000 1000>1002");
  CHECK(States("7400 ffe0").decode(start().tnt("nt").mtc(1).tip(0x1000)) ==
        "psb:1000 !6@1002 0>1000");
}

TEST_CASE("an instruction has perf's operation, its length and its bytes") {
  const auto [code, op] = GENERATE(table<const char*, iptng_op>({
      {"90", iptng_op_other},       {"0f01c1", iptng_op_other},     {"f1", iptng_op_other},
      {"7400", iptng_op_jcc},       {"0f840000e100", iptng_op_jcc}, {"67e200", iptng_op_loop},
      {"eb00", iptng_op_jmp},       {"ff28", iptng_op_jmp},         {"ffd0", iptng_op_call},
      {"ff18", iptng_op_call},      {"c3", iptng_op_ret},           {"cb", iptng_op_ret},
      {"48cf", iptng_op_iret},      {"f30f01ec", iptng_op_iret},    {"cdf1", iptng_op_int},
      {"cc", iptng_op_int},         {"0f05", iptng_op_syscall},     {"480f07", iptng_op_sysret},
      {"0f01c2", iptng_op_vmentry},
  }));
  CAPTURE(code);
  States states(std::string(code) + "ffe0");
  std::vector<iptng_insn> seen;
  states.on_state = [&](const iptng_state& state) { seen.push_back(state.insn); };
  const bool conditional = op == iptng_op_jcc || op == iptng_op_loop;
  states.sample(iptng_period_instructions, 1)
      .decode(conditional ? start().tnt("n") : start().pgd());
  REQUIRE(seen.size() >= 2);
  CHECK(seen[1].op == op);
  CHECK(Bytes(seen[1].raw, seen[1].raw + seen[1].length) == hex(code));
}

TEST_CASE("MODE.Exec decides how code is read") {
  const Trace trace = start().mode(ptem_32bit).tip(0x1002).pgd();
  CHECK(States("ffe0 40 ffe0").sample(iptng_period_instructions, 1).decode(trace) ==
        "psb:1000 *1000>1002 1002 end:*1003>0");
}

TEST_CASE("known code is read anew if the mode or address space changed as tracing went off") {
  States states("ffe0 40 ffe0");
  states.sample(iptng_period_instructions, 1);
  SECTION("mode") {
    CHECK(states.decode(start().tip(0x1002).mode(ptem_32bit).pgd().pge(0x1002).pgd()) ==
          "psb:1000 *1000>1002 end:*1002>0 begin:0>1002 1002 end:*1003>0");
  }
  SECTION("address space") {
    const pt_asid first{sizeof(pt_asid), 0x4000, pt_asid_no_vmcs};
    const pt_asid second{sizeof(pt_asid), 0x5000, pt_asid_no_vmcs};
    iptng_image_add_memory(states.image(), "\xff\xe0", 2, &first, 0x2000, 0);
    iptng_image_add_memory(states.image(), "\x90\xff\xe0", 3, &second, 0x2000, 0);
    CHECK(states.decode(start().pip(0x4000).tip(0x2000).pip(0x5000).pgd().pge(0x2000).pgd()) ==
          "psb:1000 *1000>2000 end:*2000>0 begin:0>2000 2000 end:*2001>0");
  }
}

TEST_CASE("PIP selects the address space, and a guest's code can be left out") {
  const Trace trace = start().pip(0x5000, true).tip(0x2000).pgd();
  States states("0f01c2");
  const pt_asid other{sizeof(pt_asid), 0x4000, pt_asid_no_vmcs};
  const pt_asid guest{sizeof(pt_asid), 0x5000, pt_asid_no_vmcs};
  iptng_image_add_memory(states.image(), "\xc3", 1, &other, 0x2000, 0);
  iptng_image_add_memory(states.image(), "\x90\xc3", 2, &guest, 0x2000, 0);
  states.on_state = [](const iptng_state& state) {
    if (state.to_ip == 0x2000) CHECK(state.flags == iptng_flag_to_guest);
  };
  const bool host_only = GENERATE(false, true);
  states.params.flags = host_only ? iptng_stream_host_only : 0;
  CHECK(states.decode(trace) ==
        (host_only ? "psb:1000 1000>2000 !5@2000" : "psb:1000 1000>2000 end:2001>0"));
}

TEST_CASE("a transaction begins, commits and aborts") {
  const Trace trace = start()
                          .tsx(true)
                          .fup(0x1001)
                          .tnt("t")
                          .tsx(false)
                          .fup(0x1004)
                          .tsx(true)
                          .fup(0x1005)
                          .tsx(false, true)
                          .fup(0x1006)
                          .tip(0x1001)
                          .tnt("t");
  CHECK(States("90 7400 90 90 90 90").decode(trace) ==
        "psb:1000 tx:x:1001 x:1001>1003 tx:1004 tx:x:1005 tx:abort:1006>1001 1001>1003");
}

TEST_CASE("an event is at its FUP, or else where the walk stands") {
  States states(nops(8));
  states.on_state = [](const iptng_state& state) {
    if (state.types & iptng_state_ptw) CHECK(state.ptw.payload == 0x40 + state.from_ip % 8);
    if (state.types & iptng_state_mwait_op) CHECK(state.mwait.hints == 0x20);
    if (state.types & iptng_state_pwr_exit) CHECK(state.pwrx.deepest == 2);
    if (state.types & iptng_state_evt) CHECK((state.evd_count == 1 && state.evd->payload == 7));
  };
  const Trace trace = start()
                          .ptw(0x40)
                          .ptw(0x42, true)
                          .fup(0x1002)
                          .mwait()
                          .pwre()
                          .exstop(true)
                          .fup(0x1003)
                          .pwrx()
                          .cbr(9)
                          .cbr(9)
                          .evd(pt_evd_cr2, 7)
                          .cfe(pt_cfe_intr, true)
                          .fup(0x1004)
                          .mode(ptem_64bit, true)
                          .fup(0x1005)
                          .trig({}, true)
                          .fup(0x1006);
  CHECK(states.decode(trace) ==
        "psb:1000 ptw:1000 ptw:1002 mwait:pwre:exstop:1003 pwrx:1003 cbr:1003 evt:1004 iflag:1005");
}

TEST_CASE("an interrupt's event and its change of the interrupt flag join its branch") {
  const Trace trace = start()
                          .mode(ptem_64bit, true)
                          .tip(0x1002)
                          .cfe(pt_cfe_intr)
                          .fup(0x1003)
                          .mode()
                          .tip(0x2000)
                          .cfe(pt_cfe_intr);
  CHECK(States("48cf 90 90").decode(trace) ==
        "psb:1000 iflag:1000>1002 evt:iflag:async:1003>2000 evt:2000");
}

TEST_CASE("a power entry says whether the hardware chose it") {
  States states;
  bool by_hardware = false;
  states.on_state = [&](const iptng_state& state) { by_hardware = state.pwre.hw; };
  states.decode(start().raw("0222 80 10"));
  CHECK(by_hardware);
}

TEST_CASE("without branches, a FUP only places an event") {
  States states;
  states.params.branch_enable = 0;
  CHECK(states.decode(start().ptw(1, true).fup(0x7000).tnt("t").tip(0x1000).header(0x8000)) ==
        "psb:1000 ptw:7000 psb:8000");
}

TEST_CASE("PEBS blocks make one record, and their items are no TNTs") {
  States states("90 7400");
  std::string items;
  states.on_state = [&](const iptng_state& state) {
    if ((state.types & iptng_state_blk_items) == 0) return;
    for (unsigned i = 0; i < 32 * 32; ++i) {
      if ((state.pebs->mask[i / 32] >> i % 32 & 1) == 0) continue;
      append(items, fmt::format("{}.{}={:x}", i / 32, i % 32, state.pebs->value[i / 32][i % 32]));
    }
    items += ';';
  };
  const Trace trace = start()
                          .raw("026304 04 8877665544332211")
                          .mtc(1)
                          .raw("026305 14 0100000000000000")
                          .raw("02b3")
                          .fup(0x1001)
                          .raw("026381 0c 78563412 0233 0c");
  CHECK(states.feed(trace, GENERATE(1U, 100U)).decode() ==
        "psb:1000 pebs:1001 pebs:1001 1001>1003 !5@1003");
  CHECK(items == "4.0=1122334455667788 5.2=1; 1.1=12345678;");
}

TEST_CASE("an address filter ends the trace at a direct branch") {
  States states("eb00 7410 90");
  CHECK(States("eb00 7410 90").decode(start().pgd(0x1014)) == "psb:1000 1000>1002 !6@1002");
  states.params.pgd_ip = [](uint64_t ip, void*) { return ip >= 0x1010 ? 1 : 0; };
  CHECK(states.decode(start().pgd(0x1014)) == "psb:1000 1000>1002 end:1002>1014");
}

TEST_CASE("a FUP may hold the address behind its instruction") {
  const Trace trace = start().fup(0x1003).tip(0x2000);
  CHECK(States("90 cd80").decode(trace) == "psb:1000 !6@1001 0>2000");
  States goldmont("90 cd80");
  goldmont.params.flags = iptng_stream_fup_with_nlip;
  CHECK(goldmont.decode(trace) == "psb:1000 async:1001>2000");
}

TEST_CASE("a FUP in a PSB+ is disregarded before tracing begins") {
  CHECK(States().decode(start().mode().pge(0x2000)) == "psb:1000 begin:0>2000");
}

TEST_CASE("after missing code, decoding resumes at a full address") {
  CHECK(States("ffe0").decode(start().tip(0x2000).tnt("t").raw("2d 0010").tip(0x1000).pgd()) ==
        "psb:1000 1000>2000 !5@2000 0>1000 end:1000>0");
}

TEST_CASE("after a mismatch, decoding resumes at any address, but not without one") {
  CHECK(States("7400 ffe0").decode(start().tip(0x1000).tnt("t").pgd().raw("31 0210").pgd()) ==
        "psb:1000 !6@1000 begin:0>1002 end:1002>0");
  CHECK(States("90 7400").decode(start().fup(0x1001).tnt("t").header(0x1001).tnt("t")) ==
        "psb:1000 !6@1001 psb:0 1001>1003");
}

TEST_CASE("a PSB+ that ends a recovery has its address as a target") {
  States states;
  uint64_t target = 0;
  states.on_state = [&](const iptng_state& state) { target |= state.to_ip; };
  CHECK(states.decode(start().tnt("t").header(0x2000)) == "psb:1000 !5@1000 psb:0");
  CHECK(target == 0x2000);
}

TEST_CASE("a bad packet costs one byte") {
  CHECK(States("7400").decode(start().raw("05").tnt("t")) == "psb:1000 !3@1000 1000>1002");
}

TEST_CASE("after a bad packet the walk goes on from its branch, also in code that is known") {
  States states("90 90 ffe0");
  uint64_t instructions = 0;
  states.on_state = [&](const iptng_state& state) { instructions = state.instructions; };
  CHECK(states.decode(start().tip(0x1000).tip(0x1000).tnt("t").raw("05").tip(0x2000)) ==
        "psb:1000 1002>1000 1002>1000 !3@1002 1002>2000");
  CHECK(instructions == 3 * 3 + 1);
}

TEST_CASE("an overflow drops what was pending, and tracing begins again") {
  CHECK(States("90 7400").decode(start().tsx(true).fup(0x1000).ptw(1, true).ovf().fup(0x1001).tnt(
            "t")) == "psb:1000 tx:x:1000 !7@1000 begin:0>1001 1001>1003");
}

TEST_CASE("a cycle of direct branches is an error") {
  CHECK(States("ebfe").decode(start().tnt("t")) == "psb:1000 1000>1000 1000>1000 !10@1000");
  CHECK(States("eb00 ebfc").decode(start().tnt("t")) ==
        "psb:1000 1000>1002 1002>1000 1000>1002 1002>1000 !10@1002");
}

TEST_CASE("instruction samples are counted across everything") {
  const Trace trace = start().tnt("n").pgd().pge(0x1000).fup(0x1001).tip(0x1001).tnt("t").pgd();
  CHECK(States("90 90 7400 90 ffe0").sample(iptng_period_instructions, 3).decode(trace) ==
        "psb:1000 1002 end:1005>0 begin:0>1000 1000 async:1001>1001 1002>1004 1004 end:1005>0");
}

TEST_CASE("tick samples fall at the ends of aligned windows") {
  CHECK(States(nops(40) + "c3").sample(iptng_period_ticks, 20).decode(start_at(1000).pgd()) ==
        "psb:1000 1006 1016 1026 end:1028>0");
  // A jump of the clock gives one sample, however many windows it skips.
  CHECK(States(jz_to_itself)
            .sample(iptng_period_ticks, 64)
            .decode(start_at(1000).tnt("n").tsc(5000).tnt("nn")) == "psb:1000 1002");
}

TEST_CASE("an MTC is a sample if code has run since the last") {
  States states(jz_to_itself);
  states.params.tsc_ctc_ratio_n = states.params.tsc_ctc_ratio_d = 1;
  const Trace trace = start_at(1000).mtc(1).tnt("n").mtc(2).mtc(3).fup(0x1002).mtc(4).tip(0x1000);
  CHECK(states.sample(iptng_period_mtc, 0).decode(trace) == "psb:1000 1002 async:*1002>1000");
}

TEST_CASE("quick decoding reads no code") {
  const Trace trace =
      start().tnt("t").tip(0x2000).fup(0x2001).tip(0x3000).pgd(0x4000).pge(0x5000).header(0x6000);
  States quick;
  quick.params.flags = iptng_stream_quick;
  CHECK(quick.sample(iptng_period_instructions, 1).decode(trace) ==
        "psb:*1000 2000 async:*2001>3000 3000 end:0>4000 begin:0>5000 5000 psb:*6000");
  States headers;
  headers.params.flags = iptng_stream_psb_only;
  CHECK(headers.sample(iptng_period_instructions, 1).decode(trace) == "psb:*1000 psb:*6000");
}

TEST_CASE("time") {
  States states("eb00 74fc ffe0");
  states.with_times = true;
  states.params.max_non_turbo_ratio = 20;
  states.params.mtc_period = 2;
  states.params.tsc_ctc_ratio_n = 8;
  states.params.tsc_ctc_ratio_d = 2;
  iptng_stream_params& params = states.params;
  const auto times = [&](const Trace& trace) {
    std::string text;
    states.on_state = [&](const iptng_state& state) {
      if (state.from_ip == 0x1002) append(text, fmt::format("{:x}", state.timestamp));
    };
    states.decode(trace);
    return text;
  };

  SECTION("takes effect at the instruction that uses the next packet") {
    CHECK(states.decode(start_at(0x100).tsc(0x200).tnt("t")) ==
          "psb:1000@100 1000>1002@100 1002>1000@200");
  }
  SECTION("takes its top byte from the reference, and wraps") {
    states.reference = 0x0400000000000020;
    CHECK(times(start_at(0xffffffffff0000).tnt("t").tsc(0x10).tnt("t")) ==
          "3ffffffffff0000 400000000000010");
  }
  SECTION("stays unknown without a reference") {
    states.reference = 0;
    CHECK(times(start_at(0x100).mtc(1).tnt("t")) == "0");
  }
  SECTION("never runs backwards") { CHECK(times(start_at(0x100).tsc(0x80).tnt("t")) == "100"); }
  SECTION("follows MTCs from a TMA to a TSC") {
    const Trace trace =
        start().tsc(0x1000).tma(6, 3).mtc(2).tnt("t").mtc(2).tnt("t").tsc(0x3000).mtc(9).tnt("t");
    CHECK(times(trace) == "1005 2005 3000");
  }
  SECTION("completes a TMA that has fewer bits than an MTC") {
    params.mtc_period = 12;
    CHECK(times(start().tsc(0x100).tma(0xf000, 0).mtc(0x71).tnt("t")) == "8100");
  }
  SECTION("counts cycles at the nominal rate") {
    CHECK(times(start_at(0x100).cbr(10).cyc(8).tnt("t").cyc(0x400).tnt("t")) == "110 910");
  }
  SECTION("counts cycles at the rate up to the next MTC, unless something is in the way") {
    const auto [between, expected] = GENERATE(table<Trace, const char*>({
        {Trace{}.cyc(12), "114"},
        {Trace{}.cyc(1), "118"},
        {Trace{}.pwrx().cyc(12), "118"},
        {Trace{}.cbr(11).cyc(12), "118"},
        {Trace{}.raw(std::string(size_t{2} * IPTNG_STREAM_LOOKAHEAD, '0')).cyc(12), "118"},
    }));
    states.feed(start_at(0x100).cbr(10).cyc(1).mtc(1).cyc(4).tnt("t")).feed(between, 1);
    CHECK(times(Trace{}.mtc(2)) == expected);
  }
  SECTION("is estimated at two cycles an instruction") {
    uint64_t estimate = 0;
    states.on_state = [&](const iptng_state& state) { estimate = state.est_timestamp; };
    states.decode(start_at(0x100).cbr(10).tnt("tt"));
    CHECK(estimate == 0x100 + 4 * 2 * 2);
  }
}

TEST_CASE("a PSB+ has the time of its TSC packet, though the clock is further") {
  States states("90 90 7400");
  std::vector<uint64_t> times;
  states.on_state = [&](const iptng_state& state) {
    if (state.error == 0) times.push_back(state.timestamp);
    if ((state.types & iptng_state_psb_evt) != 0) CHECK(state.est_timestamp < 0x210);
  };
  states.decode(start_at(0x100).tsc(0x210).psb().tsc(0x200).fup(0x1001).psbend().tnt("t"));
  CHECK(times == std::vector<uint64_t>{0x100, 0x200, 0x210});
}

TEST_CASE("plain branches can be left out until a time") {
  States states(jz_to_itself);
  iptng_stream_skip_branches(states.stream(), 0x200);
  CHECK(states.decode(start_at(0x100).tnt("ttn").tsc(0x200).tnt("t")) == "psb:1000 1002>1002");
  iptng_stream_skip_branches(states.stream(), UINT64_MAX);
  CHECK(states.decode(Trace{}.tnt("tnn").tip(0x1006).tip(0xffff800000000000)) ==
        "1006>ffff800000000000");
}

TEST_CASE("after a gap the decoder starts afresh") {
  States states(calls_1008);
  states.with_times = true;
  uint64_t trace_nr = 0;
  states.on_state = [&](const iptng_state& state) { trace_nr = state.trace_nr; };
  states.feed(start_at(0x200).fup(0x1008).tip(0x1008).drop_last(1));
  states.feed_after_gap(
      Trace{}.tnt("t").raw("0282").psb().tsc(0x100).fup(0x1008).psbend().tnt("t"));
  CHECK(states.decode() == "psb:1000@200 1000>1008@200 psb:1008@100 !6@1009@100");
  CHECK(trace_nr == 1);
}

TEST_CASE("a failure of get_trace is reported, and loses nothing") {
  States states("ffe0");
  states.failure = GENERATE(-EIO, -ENOMEM);
  const std::string expected = states.failure == -EIO ? "psb:1000 !9@1000" : "psb:1000 !1@1000";
  CHECK(states.decode(start().tip(0x2000).drop_last(8)) == expected);
  CHECK(states.decode(Trace{}.raw("0020000000000000")) == "1000>2000");
}

TEST_CASE("the caller can walk the code") {
  // Two plain instructions and a conditional branch back at 1000, and nothing usable elsewhere.
  States states;
  states.params.walk_insn = [](iptng_insn* insn, uint64_t* count, uint64_t* ip, uint64_t to_ip,
                               uint64_t most, void*) {
    if (*ip == 0x4000) return 0;
    if (*ip > 0x1002) return *ip == 0x3000 ? -ENOENT : -EIO;
    for (; *ip != to_ip; ++*ip) {
      *insn = {{}, 0, iptng_op_other, iptng_branch_none, 1, 0};
      if (*ip == 0x1002) *insn = {{}, -4, iptng_op_jcc, iptng_branch_conditional, 2, 0};
      if (++*count == most || *ip == 0x1002) return 0;
    }
    insn->length = 0;
    return 0;
  };
  const Trace trace = start()
                          .tnt("t")
                          .fup(0x1001)
                          .tip(0x2000)
                          .tnt("t")
                          .tip(0x3000)
                          .tnt("t")
                          .tip(0x4000)
                          .tnt("t")
                          .tip(0x1000)
                          .header(0x1001)
                          .tnt("t");
  CHECK(states.sample(iptng_period_instructions, 2).decode(trace) ==
        "psb:1000 1001 1002>1000 1000 async:1001>2000 !5@2000 0>3000 0>4000 !2@4000 psb:1001 "
        "*1002>1000");
}

TEST_CASE("code that a callback makes up does not hold the decoder for ever") {
  States states;
  pt_image_set_callback(
      states.image(),
      [](uint8_t* buffer, size_t, const pt_asid*, uint64_t, void*) { return *buffer = 0x90, 1; },
      nullptr);
  CHECK(states.decode(start().tnt("t")) == "psb:1000 !10@401000");
}

TEST_CASE("a change of the image is seen at the next step, even inside a run") {
  States states("90 90 90 ffe0");
  states.on_state = [&](const iptng_state& state) {
    if (state.from_ip == 0x1001)
      iptng_image_add_memory(states.image(), "\xc3", 1, nullptr, 0x1002, 0);
  };
  CHECK(states.sample(iptng_period_instructions, 1).decode(start().pgd()) ==
        "psb:1000 1000 1001 end:*1002>0");
  iptng_stream_set_image(states.stream(), nullptr);
  CHECK(states.decode(Trace{}.pge(0x1000).pgd()) == "begin:0>1000 !5@1000");
}

TEST_CASE("parameters that cannot work are refused") {
  const auto change = GENERATE(
      as<void (*)(iptng_stream_params&)>{}, [](iptng_stream_params& p) { p.get_trace = nullptr; },
      [](iptng_stream_params& p) { p.size = 0; },
      [](iptng_stream_params& p) { p.period_type = iptng_period_ticks; },
      [](iptng_stream_params& p) { p.period_type = 4; },
      [](iptng_stream_params& p) { p.mtc_period = 16; },
      [](iptng_stream_params& p) { p.flags = 1 << 30; });
  States states;
  change(states.params);
  CHECK(states.stream() == nullptr);
  CHECK(iptng_stream_next(nullptr) == nullptr);
  CHECK(iptng_stream_skip_branches(nullptr, 0) == -pte_invalid);
  CHECK(iptng_stream_strerror(99) == std::string("Unknown error!"));
}

}  // namespace iptng::test
