// How trace and code make instructions. The code is at 1000.
#include <algorithm>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/starts.hpp"

namespace iptng::test {
namespace {

std::string blocks(std::string_view code, const pt_config& config) {
  return Session<Blocks>(config).code(code).decode();
}
std::string blocks(std::string_view code, const Trace& trace) {
  return blocks(code, trace.config());
}
std::string insns(std::string_view code, const Trace& trace) {
  return Session<Insns>(trace.config()).code(code).decode();
}

}  // namespace

TEST_CASE("a block goes through direct branches to one that needs trace") {
  // call 1008; nop; syscall; 1008: jmp 100b; int3; ret
  CHECK(blocks("e803000000 90 0f05 eb01 cc c3", start().tnt("t").pgd()) ==
        "[1000-100b] [1005-1006] disabled(-)");
  CHECK(insns("e803000000 90 0f05 eb01 cc c3", start().tnt("t").pgd()) ==
        "1000 1008 100b 1005 1006 disabled(-)");
}

TEST_CASE("blocks can end at calls and jumps") {
  const Trace trace = start().pgd();
  pt_config config = trace.config();
  config.flags.variant.block.end_on_call = 1;
  CHECK(blocks("e800000000 eb00 0f05", config) == "[1000-1000] [1005-1007] disabled(-)");
  config.flags.variant.block.end_on_jump = 1;
  CHECK(blocks("e800000000 eb00 0f05", config) ==
        "[1000-1000] [1005-1005] [1007-1007] disabled(-)");
}

TEST_CASE("a block has at most 65535 instructions") {
  std::string nops;
  for (int i = 0; i < 0x10001; ++i) nops += "90";
  CHECK(blocks(nops + "c3", start().tip(0x1000).pgd()) ==
        "[1000-10ffe] [10fff-11001] [1000-10ffe] [10fff-11001] disabled(-)");
}

TEST_CASE("a TIP may be deferred behind later outcomes") {
  // jne +0; jmp rax; int3; 1005: jne +0; syscall
  CHECK(insns("7500 ffe0 cc 7500 0f05", start().tnt("nn").tip(0x1005).pgd()) ==
        "1000 1002 1005 1007 disabled(-)");
  CHECK(insns("7500 ffe0", start().tnt("nn").pgd()) == "1000 1002 !bad_query");
}

TEST_CASE("a compressed return needs its call") {
  CHECK(insns("c3", start().tnt("t")) == "1000 !retstack_empty");
  CHECK(insns("e801000000 cc c3", start().tnt("n")) == "1000 1006 !bad_retcomp");
  CHECK(insns("e800000000 c3", start().tnt("t")) == "1000 1005 !retstack_empty");
  CHECK(insns("c3", start().tip({})) == "1000 !bad_packet");
}

TEST_CASE("the return stack holds 64 calls") {
  // 1000: je 1007; call 1000; 1007: ret
  const auto recurse = [](size_t depth) {
    Trace trace = start();
    for (size_t i = 0; i < depth; ++i) trace.tnt("n");
    for (size_t i = 0; i <= depth; ++i) trace.tnt("t");
    return blocks("7405 e8f9ffffff c3", trace.pgd());
  };
  CHECK(recurse(64).ends_with("disabled(-)"));
  CHECK(recurse(65).ends_with("!retstack_empty"));
}

TEST_CASE("tracing resumes where it stopped") {
  CHECK(insns("90 0f05 c3", start().pgd().pge(0x1003).pgd().pge(0x1003).pgd()) ==
        "1000 1001 disabled(-) enabled(1003,resumed) 1003 disabled(-) enabled(1003) 1003 "
        "disabled(-)");
  CHECK(insns("90 90 c3", start().fup(0x1001).pgd().pge(0x1001).pgd(0x1002)) ==
        "1000 async_disabled(1001,-) enabled(1001,resumed) 1001 disabled(1002)");
  CHECK(insns("90 0f22d8 90", start().pgd()) == "1000 1001 disabled(-)");
}

TEST_CASE("events come at their instructions") {
  CHECK(insns("90 90 c3", start().fup(0x1001).tip(0x1000).pgd()) ==
        "1000 async_branch(1001,1000) 1000 1001 1002 disabled(-)");
  CHECK(insns("90 90 c3", start().tsx(true).fup(0x1001).tsx(false).fup(0x1002).pgd()) ==
        "1000 tsx(1001) 1001? tsx(1002) 1002 disabled(-)");
  CHECK(insns("90 f30faee0 90 c3", start().ptw(1).ptw(2, true).fup(0x1005).pgd()) ==
        "1000 1001 ptwrite(-) 1005 ptwrite(1005) 1006 disabled(-)");
  CHECK(insns("0f05 0f05", start().pip(0x2000).vmcs(0x3000).tip(0x1002).pip(0x4000).pgd()) ==
        "1000 paging(2000) vmcs(3000) 1002 paging(4000) disabled(-)");
  CHECK(insns("0f22d8 90", start().pip(0x2000).pgd()) == "1000 paging(2000) disabled(-)");
  CHECK(insns("7500 90 90 90 c3", start().tnt("n").trig(2).pgd()) ==
        "1000 1002 1003 trig(1004) 1004 1005 disabled(-)");
  CHECK(insns("7500 90 c3", start().tnt("n").ovf().fup(0x1003).pgd()) ==
        "1000 overflow(1003) 1003 disabled(-)");
  CHECK(insns("c3", start().pge(0x1000)) == "!bad_context");
}

TEST_CASE("a caller who fetches announced events is never told that it ignored one") {
  CHECK(insns("0f05 cc 90 0f05", start().pip(0x2000).mode(ptem_32bit).tip(0x1003).pgd()) ==
        "1000 paging(2000) exec_mode(1003) 1003 1004 disabled(-)");
  CHECK(insns("90", start().pgd(0x1000)) == "disabled(1000)");
  CHECK(blocks("90", start().pgd(0x1000)) == "[] disabled(1000)");
  CHECK(insns("cd80", start().cfe(pt_cfe_swintr, true).fup(0x1000).pgd()) ==
        "swintr(1000) 1000 disabled(-)");
}

TEST_CASE("an announced event must be fetched first") {
  const Trace trace = start().pgd();
  Session<Insns> by_insn(trace.config());
  CHECK(pt_insn_sync_forward(by_insn.code("c3").decoder()) == pts_event_pending);
  CHECK(by_insn.go_on() == "@0 !event_ignored");
  Session<Blocks> by_block(trace.config());
  CHECK(pt_blk_sync_backward(by_block.code("c3").decoder()) == pts_event_pending);
  CHECK(by_block.go_on() == "[] [1000-1000] disabled(-)");
}

TEST_CASE("ticks report the time of branches") {
  const Trace trace = Trace{}
                          .psb()
                          .tsc(1)
                          .mode()
                          .fup(0x1000)
                          .psbend()
                          .tsc(2)
                          .tnt("nn")
                          .tsc(3)
                          .tnt("n")
                          .tsc(4)
                          .tip(0x1000)
                          .pgd();
  pt_config config = trace.config();
  config.flags.variant.insn.enable_tick_events = 1;
  CHECK(Session<Insns>(config).code("7500 7500 90 7500 90 ffe0").decode() ==
        "1000 tick(1002,2) 1002 tick(1004,3) 1004 1005 1007 1008 tick(1008,4) 1000 disabled(-)");
}

TEST_CASE("a tick that was put off is not announced after an error") {
  const Trace trace = Trace{}.psb().tsc(1).mode().fup(0x1000).psbend().tsc(2).tnt("nn").tnt("t");
  pt_config config = trace.config();
  config.flags.variant.block.enable_tick_events = 1;
  Session<Blocks> session(config);
  pt_block_decoder* const decoder = session.code("7500 c3").decoder();
  int status = pt_blk_sync_forward(decoder);
  for (pt_event event; status == pts_event_pending;) {
    status = pt_blk_event(decoder, &event, sizeof event);
  }
  pt_block block;
  CHECK(pt_blk_next(decoder, &block, sizeof block) == pts_event_pending);
  CHECK(pt_blk_next(decoder, &block, sizeof block) == -pte_bad_retcomp);
  CHECK(pt_blk_next(decoder, &block, sizeof block) == -pte_retstack_empty);
}

TEST_CASE("the end of the trace stays flagged up to the next branch") {
  const Trace trace = start().tnt("n");
  CHECK(blocks("90 7400 90 90 7400", trace) == "[1000-1001]. [1003-1005] !eos");
  Session<Insns> session(trace.config());
  CHECK(session.code("90 7400 90 90 7400").decode() == "1000 1001. 1003. 1004. 1005 !eos");
  CHECK(session.go_on().empty());
}

TEST_CASE("after a branch that does not fit, instructions go on behind it") {
  const Trace trace = start().tip(0x1005).pgd();
  Session<Insns> by_insn(trace.config());
  CHECK(by_insn.code("7400 ffe0 cc c3").decode() == "1000 !bad_query");
  CHECK(by_insn.go_on() == "1002 1005 disabled(-)");
  Session<Blocks> by_block(trace.config());
  CHECK(by_block.code("90 7400").decode() == "[1000-1001] !bad_query");
  CHECK(by_block.go_on() == "[1001-1001] !bad_query");
}

TEST_CASE("an event right behind a branch that does not fit is announced") {
  const Trace trace = start().fup(0x1002).pgd();
  Session<Insns> session(trace.config());
  CHECK(session.code("7500 90").decode() == "1000 !bad_query");
  CHECK(session.go_on() == "[] async_disabled(1002,-)");
}

TEST_CASE("resync announces a ptwrite that has no instruction to wait for") {
  const Trace trace = Trace{}.header({}).pge({}).ptw(1, true).fup(0x1002);
  Session<Insns> session(trace.config());
  CHECK(session.decode() == "!noip");
  CHECK(session.resync() == "!noip");
  CHECK(session.resync() == "ptwrite(1002)");
}

TEST_CASE("a cycle of direct branches is an error unless the event lies on it") {
  CHECK(insns("ebfe", start().tnt("t")) == "1000 1000 !bad_query");
  CHECK(insns("90 ebfd", start().fup(0x1001).pgd()) == "1000 async_disabled(1001,-)");
  CHECK(insns("ebfe", start().trig(3).ovf()) == "1000 1000 1000 trig(1000) overflow(-)");
  CHECK(insns("ebfe", start().fup(0x2000).pgd()).ends_with("!bad_query"));

  const Trace trace = start().tnt("t");
  CHECK(Session<Blocks>(trace.config())
            .code("e9fb0f0000")
            .code("e9fbefffff", 0x2000)
            .decode()
            .ends_with("!bad_query"));
  pt_config config = trace.config();
  config.flags.variant.block.end_on_jump = 1;
  CHECK(blocks("ebfe", config).ends_with("!bad_query"));
}

TEST_CASE("resync goes on at the next address in the trace") {
  const auto after_error = [](const Trace& trace) {
    Session<Insns> session(trace.config());
    REQUIRE(session.code("90 c3", 0x2000).decode() == "@1000 !nomap");
    return session.resync();
  };
  CHECK(after_error(start().tnt("tt").tip(0x2000).pgd()) == "2000 2001 disabled(-)");
  CHECK(after_error(start().tnt("t").fup(0x1234).tip(0x2001).pgd()) ==
        "async_branch(1234,2001) 2001 disabled(-)");
  CHECK(after_error(start().tnt("t").pgd().pge(0x2001).pgd()) == "enabled(2001) 2001 disabled(-)");
  CHECK(after_error(start().tnt("t").header(0x2001).pgd()) == "2001 disabled(-)");
  CHECK(after_error(start().tnt("t").ptw(1, true).fup(0x2000).pgd()) ==
        "2000 ptwrite(2000) 2001 disabled(-)");
  CHECK(after_error(start().tnt("t").ptw(1)) == "!event_ignored");
  CHECK(after_error(start().tip({}).fup(0x1234).tip({}).tip(0x2001).pgd()) == "2001 disabled(-)");
  CHECK(after_error(start().tnt("t")) == "!eos");
}

namespace {

// The `ret` at 1000 has no call, so decoding fails there. At 2000 is `iretq`, and at 3000
// `vmlaunch`.
Trace failing() { return start().tnt("t"); }

std::string resynced(const Trace& trace, bool skd022 = false) {
  pt_config config = trace.config();
  config.errata.skd022 = skd022;
  config.flags.variant.insn.enable_iflags_events = 1;
  Session<Insns> session(config);
  session.code("c3").code("48cf", 0x2000).code("0f01c2", 0x3000);
  REQUIRE(session.decode() == "1000 !retstack_empty");
  return session.resync();
}

}  // namespace

TEST_CASE("resync announces most events with an address before the instruction there") {
  const auto [type, name] =
      GENERATE(table<pt_cfe_type, std::string>({{pt_cfe_iret, "iret"},
                                                {pt_cfe_intr, "interrupt"},
                                                {pt_cfe_smi, "smi"},
                                                {pt_cfe_init, "init"},
                                                {pt_cfe_vmexit, "vmexit"},
                                                {pt_cfe_shutdown, "shutdown"},
                                                {pt_cfe_uintr, "uintr"},
                                                {pt_cfe_swintr, "swintr"},
                                                {pt_cfe_syscall, "syscall"}}));
  const std::string address = type == pt_cfe_vmexit ? "(2000,0,0,0)" : "(2000)";
  CHECK(resynced(failing().cfe(type, true).fup(0x2000).pgd()) ==
        name + address + " 2000 disabled(-)");
}

TEST_CASE("resync stops at every other event that says where execution is") {
  CHECK(resynced(failing().ovf().fup(0x2000).pgd()) == "overflow(2000) 2000 disabled(-)");
  CHECK(resynced(failing().ovf().pge(0x2000).pgd()) ==
        "overflow(-) enabled(2000) 2000 disabled(-)");
  CHECK(resynced(failing().fup(0x3000).pgd()) == "async_disabled(3000,-)");
  CHECK(resynced(failing().mode(ptem_32bit).fup(0x2001).pgd()) ==
        "exec_mode(2001) 2001 disabled(-)");
  CHECK(resynced(failing().mode(ptem_64bit, true).fup(0x2000).pgd()) ==
        "iflags(2000) 2000 disabled(-)");
  CHECK(resynced(failing().tsx(true).fup(0x2000).pgd()) == "tsx(2000) 2000? disabled(-)");
  CHECK(resynced(failing().mwait().exstop(true).fup(0x2000).pgd()) ==
        "mwait(2000) exstop(2000) 2000 disabled(-)");
  CHECK(resynced(failing().exstop(true).fup(0x2000).pgd()) == "exstop(2000) 2000 disabled(-)");
  CHECK(resynced(failing().cfe(pt_cfe_vmentry, true).fup(0x3000).pgd()) ==
        "3000 vmentry(3000) disabled(-)");
  CHECK(resynced(failing().cfe(pt_cfe_uiret, true).fup(0x2000).pgd()) ==
        "2000 uiret(2000) disabled(-)");
}

TEST_CASE("resync discards the events that do not say where execution is") {
  Trace trace = failing().cbr(9).mnt(1).pwre().pwrx().exstop().pip(0x5000).vmcs(0x6000);
  trace.cfe(pt_cfe_iret).cfe(pt_cfe_vmentry).trig({}, false).trig(0, true).fup(0x3000);
  CHECK(resynced(trace.tip(0x2000).pgd()) == "2000 disabled(-)");
  CHECK(resynced(failing().fup(0x3000).pgd().pge(0x2000).pgd(), true) ==
        "enabled(2000) 2000 disabled(-)");
}

TEST_CASE("a trig behind a branch that had an event is left to the next block") {
  // nop; call far [rax]; hlt; nop; 1005: nop; hlt
  const auto with_trig_at = [](uint64_t ip) {
    return insns("90 ff18 f4 90 90 f4", start().pip(0).trig(0, true).tip(0x1005).fup(ip));
  };
  CHECK(with_trig_at(0x1000) == "1000 1001 paging(0) 1005 1006 @1007 !nomap");
  CHECK(with_trig_at(0x1005).starts_with("1000 1001 paging(0) trig(1005) 1005"));
  CHECK(with_trig_at(0x1006).starts_with("1000 1001 paging(0) 1005 trig(1006) 1006"));
  CHECK(insns("ffe0 90 90", start().tip(0x1002).trig(0, true).fup(0x1003)) == "1000 !bad_packet");
}

TEST_CASE("resync does not try the same place twice") {
  const Trace unmapped = start().tnt("t").ptw(1, true).fup(0x3000).tip(0x2000).pgd();
  Session<Blocks> first(unmapped.config());
  CHECK(first.code("c3", 0x2000).decode() == "@1000 !nomap");
  CHECK(first.resync() == "@3000 !nomap");
  CHECK(first.resync() == "[2000-2000] disabled(-)");

  const Trace contradictory = Trace{}.header({}).header(0x1000).pgd();
  Session<Blocks> second(contradictory.config());
  CHECK(second.code("c3").decode() == "!bad_status_update");
  CHECK(second.resync() == "!bad_status_update");
  CHECK(second.resync() == "[1000-1000] disabled(-)");
}

TEST_CASE("bdm64 corrects the branch before an abort") {
  const Trace trace = start().tip(0x1002).tsx(false, true).fup(0x1004).pgd();
  pt_config config = trace.config();
  CHECK(blocks("ffe0 c3 90 90", config) == "[1000-1000] [1002-1002] !bad_query");
  config.errata.bdm64 = 1;
  CHECK(blocks("ffe0 c3 90 90", config) == "[1000-1000] tsx(1004) async_disabled(1004,-)");
  CHECK(blocks("ffe0 90 90 90", config) ==
        "[1000-1000] [1002-1003] tsx(1004) async_disabled(1004,-)");
}

TEST_CASE("skd022 reports the VM entry that turned tracing off") {
  const Trace trace = start().fup(0x1001).pgd();
  pt_config config = trace.config();
  config.errata.skd022 = 1;
  CHECK(blocks("90 0f01c2", config) == "[1000-1001] disabled(-)");
  CHECK(blocks("90 0f01c1", config) == "[1000-1000] async_disabled(1001,-)");
}

TEST_CASE("skl014 binds a disable to the direct branch that leaves the filter") {
  const Trace trace = start().pgd();
  pt_config config = trace.config();
  config.errata.skl014 = 1;
  config.addr_filter.config.addr_cfg = uint64_t{1} << 28;
  config.addr_filter.reserved[6] = 0x1000;
  config.addr_filter.reserved[7] = 0x1003;
  CHECK(blocks("eb00 eb00 c3", config) == "[1000-1002] disabled(-)");
  config.flags.variant.block.end_on_jump = 1;
  CHECK(blocks("eb00 eb00 c3", config) == "[1000-1000] [1002-1002] disabled(-)");
}

TEST_CASE("a sync forgets what was read ahead") {
  Bytes buffer = start().tnt("t").pgd().bytes();
  Session<Insns> session(config_for(buffer));
  CHECK(session.code("7401 c3 c3").decode() == "1000 1003 disabled(-)");
  std::ranges::copy(start().tnt("n").pgd().bytes(), buffer.begin());
  CHECK(session.go_on(pt_insn_sync_set(session.decoder(), 0)) == "1000 1002 disabled(-)");
}

}  // namespace iptng::test
