#include <fmt/format.h>

#include <array>
#include <bit>
#include <memory>

#include "support/catch.hpp"
#include "support/starts.hpp"
#include "support/text.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t a = 0xa;
constexpr uint64_t b = 0xb;
constexpr uint64_t c = 0xc;

class Decoder {
 public:
  explicit Decoder(const pt_config& config)
      : decoder_(pt_evt_alloc_decoder(&config), pt_evt_free_decoder) {}

  [[nodiscard]] pt_event_decoder* get() const { return decoder_.get(); }

  int next(pt_event& event) const { return pt_evt_next(get(), &event, sizeof event); }

  // The offset and the sync offset, in decimal.
  [[nodiscard]] std::string place() const {
    uint64_t offset = 0;
    uint64_t sync = 0;
    REQUIRE(pt_evt_get_offset(get(), &offset) == 0);
    REQUIRE(pt_evt_get_sync_offset(get(), &sync) == 0);
    return fmt::format("{}/{}", offset, sync);
  }

 private:
  std::unique_ptr<pt_event_decoder, decltype(&pt_evt_free_decoder)> decoder_;
};

// Leaves out the first header's only event.
template <class Describe>
std::string events(const pt_config& config, Describe describe) {
  const Decoder decoder(config);
  pt_event event;
  REQUIRE(pt_evt_sync_forward(decoder.get()) == 0);
  REQUIRE(decoder.next(event) == 0);
  std::string text;
  int status = 0;
  while ((status = decoder.next(event)) == 0) append(text, describe(event));
  if (status != -pte_eos) append(text, error_text(status));
  return text;
}

std::string events(const Trace& trace, pt_errata errata = {}) {
  pt_config config = trace.config();
  config.errata = errata;
  return events(config, text_of);
}

std::string times(const Trace& trace, bool keep_calibration = false) {
  pt_config config = trace.config();
  config.mtc_freq = 3;
  config.cpuid_0x15_ebx = 168;
  config.cpuid_0x15_eax = 2;
  config.nom_freq = 24;
  config.flags.variant.event.keep_tcal_on_ovf = keep_calibration;
  return events(config, [](const pt_event& event) {
    return fmt::format("{}{}{}", event.has_tsc ? "" : "~", event.tsc,
                       std::string(event.lost_cyc, '?'));
  });
}

// The bit-fields of pt_errata, by their order.
enum Erratum { bdm70 = 0, skd007 = 2, skd010 = 4, apl12 = 6, apl11 = 7, skz84 = 9 };

pt_errata with(Erratum erratum) {
  return std::bit_cast<pt_errata>(std::array<uint32_t, 16>{1U << erratum});
}

}  // namespace

TEST_CASE("a FUP and the next target make an asynchronous event") {
  CHECK(events(on().tip(b).tip({})) == "tip(b) tip(-)");
  CHECK(events(on().fup(a).tnt("t").tip(b)) == "tnt(t) async_branch(a,b)");
  CHECK(events(on().fup(a).pgd()) == "async_disabled(a,-)");
  CHECK(events(on().fup(a).fup(c).pgd(b)) == "async_disabled(a,b) async_disabled(c,b)");
  CHECK(events(on().fup(a).fup(c).tip(b)) == "async_branch(a,b) !internal");
  CHECK(events(on().fup(a).pge(b)) == "enabled(b) !bad_context");
  CHECK(events(on().pwre().fup(a).tip(b)) == "!internal");
  CHECK(events(on().fup({})) == "!ip_suppressed");
  CHECK(events(off().fup({})) == "!noip");
  CHECK(events(on().fup(a)).empty());
}

TEST_CASE("branches need tracing to be on") {
  CHECK(events(off().tnt("t")) == "!bad_context");
  CHECK(events(on().pgd(a).tip(b)) == "disabled(a) !bad_context");
}

TEST_CASE("addresses are compressed against the last one") {
  CHECK(events(on().raw("6d 0000 0000 00 80  2d 3412  0d  4d 78563412  8d 010000000000")) ==
        "tip(ffff800000000000) tip(ffff800000001234) tip(-) tip(ffff800012345678) "
        "tip(ffff000000000001)");
  CHECK(events(on().tip(0x12345678).ovf().raw("3d 0100")) == "tip(12345678) overflow(1)");
}

TEST_CASE("a change of mode binds to the next address") {
  CHECK(events(on().mode().tip(b)) == "tip(b) exec_mode(b)");
  CHECK(events(on().mode().fup(a).tip(b)) == "exec_mode(a) tip(b)");
  CHECK(events(on().mode().pgd(b)) == "exec_mode(-) disabled(b)");
  CHECK(events(off().mode().pge(a).pgd().mode().pge(b)) ==
        "enabled(a) exec_mode(a) disabled(-) enabled(b)");
  CHECK(events(on().mode().tip(a).mode().pgd(b)) == "tip(a) exec_mode(a) !bad_context");

  const Trace trace = on().mode().fup(a).mode(ptem_64bit, true).fup(b);
  pt_config config = trace.config();
  CHECK(events(config, text_of) == "exec_mode(a)");
  config.flags.variant.event.enable_iflags_events = 1;
  CHECK(events(config, text_of) == "exec_mode(a) iflags(a) iflags(b)");
}

TEST_CASE("only an abort shares its FUP with a branch") {
  CHECK(events(on().tsx(true).fup(a).tip(b)) == "tsx(a) tip(b)");
  CHECK(events(on().tsx(false, true).fup(a).tip(b)) == "tsx(a) async_branch(a,b)");
  CHECK(events(off().tsx(true)) == "tsx(-)");
}

TEST_CASE("address spaces change at once, or with an asynchronous branch") {
  CHECK(events(on().pip(0x2000).vmcs(0x3000).tip(b)) == "paging(2000) vmcs(3000) tip(b)");
  CHECK(events(on().fup(a).vmcs(0x3000).tip(b)) == "async_branch(a,b) async_vmcs(b)");
  CHECK(events(on().fup(a).pip(0x2000).mode().vmcs(0x3000).tip(b)) ==
        "async_branch(a,b) async_vmcs(b) exec_mode(b) async_paging(b)");
  CHECK(events(on().fup(a).pip(0x2000).pgd(b)) == "async_disabled(a,b) async_paging(-)");
}

TEST_CASE("power events wait for their own packets") {
  CHECK(events(on().mwait().pwre().exstop(true).fup(a).pwrx()) == "mwait(a) exstop(a) pwre pwrx");
  CHECK(events(on().mwait().exstop().stop().mnt(1)) == "mwait(-) exstop(-) stop mnt");
  CHECK(events(on().ptw(1, true).tnt("n").fup(a).ptw(2)) == "tnt(n) ptwrite(a) ptwrite(-)");
}

TEST_CASE("control flow events take data and addresses") {
  CHECK(events(on().evd(pt_evd_cr2, c).cfe(pt_cfe_intr).fup(a).tip(b)) ==
        "interrupt(a,c) async_branch(a,b)");
  CHECK(events(off().evd(pt_evd_vmxq, 3).evd(pt_evd_vmxr, 2).cfe(pt_cfe_vmexit_intr, false, 1)) ==
        "vmexit(-,1,2,3)");
  CHECK(events(on().cfe(pt_cfe_iret).tip(b).cfe(pt_cfe_iret, true).fup(a)) ==
        "iret(-) tip(b) iret(a)");
  CHECK(events(on().raw("02 13 9f 00").fup(a).tip(b)) == "tip(b)");
  CHECK(events(on().cfe(pt_cfe_rsm, true)) == "!bad_packet");
  CHECK(events(on().evd(pt_evd_cr2, c).cfe(pt_cfe_rsm, true)) == "!bad_context");
  CHECK(events(on().evd(pt_evd_cr2, c).evd(pt_evd_cr2, c)) == "!bad_context");
}

TEST_CASE("a trigger has an address, a count or neither") {
  CHECK(events(on().trig(0, true).fup(a).trig(5).trig({})) == "trig(a) trig(0) trig(-)");
  CHECK(events(on().trig(5, true)) == "!bad_packet");
  CHECK(events(off().trig(5)) == "!bad_packet");
}

TEST_CASE("the number of events at once is bounded") {
  Trace waiting = on();
  Trace header = on().psb();
  for (int i = 0; i < 13; ++i) {
    waiting.mwait();
    header.mnt(0);
  }
  CHECK(events(waiting.mwait().stop()) == "stop");
  CHECK(events(waiting.mwait()) == "stop !nomem");
  CHECK(events(Trace(header).psbend()).ends_with("mnt"));
  CHECK(events(header.mnt(0).psbend()) == "!nomem");
}

TEST_CASE("a header restates the state, whole or not at all") {
  CHECK(events(on().psb().mode().cbr(1).psbend()) == "disabled*(-) exec_mode*(-) cbr*");
  CHECK(events(on().psb().pip(0).fup(a).tsx(true).psbend()) ==
        "enabled*(a) async_paging*(a) tsx*(a)");
  CHECK(events(on().psb().mode().ovf().fup(b)) == "exec_mode*(-) overflow(b)");
  CHECK(events(on().psb().fup(a).ovf().pge(b)) == "enabled*(a) overflow(-) enabled(b)");
  CHECK(events(on().psb().fup(a).mode()).empty());
  CHECK(events(on().psb().mode().tnt("t")) == "!bad_context");
  CHECK(events(on().fup(a).psb().psbend()) == "!bad_context");
  CHECK(events(on().mode(ptem_32bit).fup(a).header(b)) == "exec_mode(a) !bad_status_update");
}

TEST_CASE("what follows an overflow says whether tracing is on") {
  CHECK(events(on().fup(a).ovf().cbr(1).fup(b).tnt("t")) == "cbr overflow(b) tnt(t)");
  CHECK(events(on().ovf().cbr(1).pge(a)) == "overflow(-) cbr enabled(a)");
  CHECK(events(on().ovf().ovf()) == "overflow(-) overflow(-)");
  CHECK(events(on().ovf().tnt("t")) == "!bad_context");
  CHECK(events(on().ovf().raw("05")) == "!bad_opc");
  CHECK(events(on().ptw(1, true).pwre().ovf().fup(b)) == "overflow(b)");
  CHECK(events(off().ptw(1, true).pwre().ovf().pge(b)) == "ptwrite(-) pwre overflow(-) enabled(b)");
}

TEST_CASE("errata change how packets are read") {
  CHECK(events(off().psb().fup(a).psbend().mode().pge(a), with(bdm70)) ==
        "disabled*(-) enabled(a) exec_mode(a)");
  CHECK(events(on().raw("07").ovf().fup(a), with(skd007)) == "overflow(a)");
  CHECK(events(on().raw("02 73 0000 01 0000 ff").tip(a), with(skz84)) == "tip(a)");

  CHECK(events(on().ovf().mtc(1).tip(a).tnt("t"), with(skd010)) == "overflow(a) tnt(t)");
  CHECK(events(on().ovf().pip(0).fup(a).tip(b), with(skd010)) == "overflow(a) async_branch(a,b)");
  CHECK(events(on().ovf().tsx(false, true).fup(a).tip(b), with(skd010)) ==
        "overflow(a) tsx(a) tip(b)");
  CHECK(events(on().ovf().pgd(a).pge(b), with(skd010)) == "overflow(-) enabled(b)");
  CHECK(events(on().ovf().psb().fup(a).psbend(), with(skd010)) == "overflow(a) enabled*(a)");
  CHECK(events(on().ovf().pip(0).tnt("t"), with(skd010)) == "overflow(-) paging(0) !bad_context");

  CHECK(events(on().ovf().mnt(0).pgd(a).pge(b), with(apl11)) == "overflow(-) enabled(b)");
  CHECK(events(on().ovf().fup(a).pge(b), with(apl12)) == "overflow(-) enabled(b)");
  CHECK(events(on().ovf().fup(a).psb().psbend(), with(apl12)) == "overflow(-) disabled*(-)");
  CHECK(events(on().ovf().fup(a).tnt("t"), with(apl12)) == "overflow(a) tnt(t)");
  CHECK(events(on().ovf().cbr(0).fup(a).pge(b), with(apl12)) == "!bad_packet");
}

// One crystal count is 84 ticks, and one MTC period 672. Each MNT shows the time.
TEST_CASE("time is estimated from all five packets") {
  Trace trace = Trace{}.psb().tsc(65536).tma(18, 16).cbr(32).psbend();
  trace.cyc(40).mnt(0).mtc(3).mnt(0).cyc(400).mnt(0).mtc(4).mnt(0).mtc(5).mnt(0).cyc(500).mnt(0);
  trace.cbr(16).cyc(10).ovf().cyc(10).mnt(0);
  const std::string before = "65536 65566 66024 66324 66696 67368 67535 67535 67550 ";
  CHECK(times(trace) == before + "67550?");
  CHECK(times(trace, true) == before + "67565");

  CHECK(times(off().mtc(255).mtc(1).mnt(0).tsc(7).mtc(2).mnt(0)) == "~1344 7");
  CHECK(times(off().tsc(1000).cyc(100).psb().tsc(1200).psbend().cyc(5).mnt(0)) == "1200 1210");
  CHECK(times(off().tma(0, 0)) == "!bad_context");
}

TEST_CASE("most events are stamped when they are finished") {
  CHECK(times(on().tsc(1).fup(a).tsc(2).tip(b)) == "2");
  CHECK(times(on().tsc(1).pwre().tsc(2).pwrx()) == "1 2");
  CHECK(times(on().tsc(1).ovf().tsc(2).fup(a)) == "1");
  CHECK(times(off().tsc(1).ptw(1, true).ovf()) == "~0 1");
}

TEST_CASE("offsets follow the packets that give events") {
  const Trace trace = Trace{}.header(a).tnt("t").pad().tip(b).mtc(1).pgd().pad().psb().psbend();
  const Decoder decoder(trace.config());
  REQUIRE(pt_evt_sync_forward(decoder.get()) == 0);
  std::string places;
  for (pt_event event; decoder.next(event) == 0;) append(places, decoder.place());
  CHECK(places == "27/0 27/0 31/0 31/0 44/44 60/44");
  CHECK(decoder.place() == "62/44");
}

TEST_CASE("a backward sync visits each PSB once and ends inside the buffer") {
  const Trace trace = Trace{}.psb().psbend().psb().psb().psbend().pad();
  const Decoder decoder(trace.config());
  CHECK(pt_evt_sync_backward(decoder.get()) == 0);
  CHECK(decoder.place() == "50/34");
  CHECK(pt_evt_sync_backward(decoder.get()) == 0);
  CHECK(decoder.place() == "16/0");
  CHECK(pt_evt_sync_backward(decoder.get()) == -pte_eos);
  CHECK(decoder.place() == "0/0");
  CHECK(pt_evt_sync_forward(decoder.get()) == 0);
  CHECK(decoder.place() == "50/34");
}

TEST_CASE("sync_set does not search") {
  const Trace trace = Trace{}.stop().pad().psb().psbend();
  const Decoder decoder(trace.config());
  pt_event event;
  CHECK(pt_evt_sync_set(decoder.get(), 22) == -pte_eos);
  CHECK(decoder.next(event) == -pte_nosync);
  CHECK(pt_evt_sync_set(decoder.get(), 0) == -pte_nosync);
  CHECK(decoder.next(event) == 0);
  CHECK(pt_evt_sync_set(decoder.get(), 2) == 0);
  CHECK(decoder.place() == "19/3");
  CHECK(pt_evt_sync_set(decoder.get(), 21) == -pte_eos);
  CHECK(pt_evt_sync_forward(decoder.get()) == -pte_eos);
}

TEST_CASE("a callback that never accepts an unknown packet cannot hang the decoder") {
  const Trace trace = on().raw("05");
  pt_config config = trace.config();
  config.decode.callback = [](pt_packet_unknown*, const pt_config*, const uint8_t*, void*) {
    return 0;
  };
  CHECK(events(config, text_of) == "!bad_opc");
}

}  // namespace iptng::test
