#include "ptxed/event_text.hpp"

#include "common/output.hpp"

namespace iptng::tools::ptxed {
namespace {

// Puts the text of one event together, piece by piece.
class Text {
 public:
  Text(char* at, bool with_addresses, bool ip_suppressed)
      : at_(at), with_addresses_(with_addresses), ip_suppressed_(ip_suppressed) {}

  [[nodiscard]] char* end() const { return at_; }

  Text& word(std::string_view text, bool condition = true) {
    return to(put_if(at_, condition, text));
  }

  template <class... Args>
  Text& format(fmt::format_string<Args...> form, Args&&... args) {
    return to(put_formatted(at_, form, std::forward<Args>(args)...));
  }

  Text& outcomes(uint64_t bits, unsigned count) { return to(put_outcomes(at_, bits, count)); }

  // ", name: " and 16 digits.
  Text& field(std::string_view name, uint64_t value, bool condition = true) {
    return condition ? word(", ").word(name).word(": ").to(put_hex<16>(at_, value)) : *this;
  }

  // An address that the event always has, and one that the trace may have suppressed.
  Text& address(std::string_view name, uint64_t value) {
    return field(name, value, with_addresses_);
  }
  Text& ip(uint64_t value, std::string_view name = "ip") {
    return ip_suppressed_ ? *this : address(name, value);
  }

 private:
  Text& to(char* at) {
    at_ = at;
    return *this;
  }

  char* at_;
  bool with_addresses_;
  bool ip_suppressed_;
};

Text& describe(Text& text, const pt_event& event) {
  const auto& v = event.variant;
  switch (event.type) {
    case ptev_enabled:
      return text.word(v.enabled.resumed ? "resumed" : "enabled").address("ip", v.enabled.ip);
    case ptev_disabled: return text.word("disabled").ip(v.disabled.ip);
    case ptev_async_disabled:
      return text.word("disabled").address("at", v.async_disabled.at).ip(v.async_disabled.ip);
    case ptev_async_branch:
      return text.word("interrupt")
          .address("from", v.async_branch.from)
          .ip(v.async_branch.to, "to");
    case ptev_paging:
      return text.word("paging").field("cr3", v.paging.cr3).word(", nr", v.paging.non_root);
    case ptev_async_paging:
      text.word("paging").field("cr3", v.async_paging.cr3).word(", nr", v.async_paging.non_root);
      return text.address("ip", v.async_paging.ip);
    case ptev_vmcs: return text.word("vmcs").field("base", v.vmcs.base);
    case ptev_async_vmcs:
      return text.word("vmcs").field("base", v.async_vmcs.base).address("ip", v.async_vmcs.ip);
    case ptev_overflow: return text.word("overflow").ip(v.overflow.ip);
    case ptev_exec_mode:
      text.word("exec mode: ").word(mode_name(v.exec_mode.mode, "<unknown>"));
      return text.ip(v.exec_mode.ip);
    case ptev_tsx:
      if (v.tsx.aborted) return text.word("aborted").ip(v.tsx.ip);
      return text.word(v.tsx.speculative ? "begin transaction" : "committed").ip(v.tsx.ip);
    case ptev_stop: return text.word("stopped");
    case ptev_exstop: return text.word("exstop").ip(v.exstop.ip);
    case ptev_mwait:
      return text.format("mwait {:x} {:x}", v.mwait.hints, v.mwait.ext).ip(v.mwait.ip);
    case ptev_pwre:
      text.format("pwre c{}.{}", c_state(v.pwre.state), c_state(v.pwre.sub_state));
      return text.word(" hw", v.pwre.hw);
    case ptev_pwrx:
      text.word("pwrx ").word("int: ", v.pwrx.interrupt).word("st: ", v.pwrx.store);
      text.word("hw: ", v.pwrx.autonomous);
      return text.format("c{} (c{})", c_state(v.pwrx.last), c_state(v.pwrx.deepest));
    case ptev_ptwrite: return text.format("ptwrite: {:x}", v.ptwrite.payload).ip(v.ptwrite.ip);
    case ptev_tick: return text.word("tick").ip(v.tick.ip);
    case ptev_cbr: return text.format("cbr: {:x}", v.cbr.ratio);
    case ptev_mnt: return text.format("mnt: {:x}", v.mnt.payload);
    case ptev_tip: return text.format("tip: {:x}", v.tip.ip);
    case ptev_tnt: return text.word("tnt: ").outcomes(v.tnt.bits, v.tnt.size);
    case ptev_iflags:
      return text.word("interrupts ").word(v.iflags.iflag ? "enabled" : "disabled").ip(v.iflags.ip);
    case ptev_interrupt:
      text.format("interrupt {}", v.interrupt.vector);
      return text.field("cr2", v.interrupt.cr2, v.interrupt.has_cr2).ip(v.interrupt.ip);
    case ptev_iret: return text.word("iret").ip(v.iret.ip);
    case ptev_smi: return text.word("smi").ip(v.smi.ip);
    case ptev_rsm: return text.word("rsm").ip(v.rsm.ip);
    case ptev_sipi: return text.format("sipi: {:x}", v.sipi.vector);
    case ptev_init: return text.word("init").ip(v.init.ip);
    case ptev_vmentry: return text.word("vmentry").ip(v.vmentry.ip);
    case ptev_vmexit:
      text.word("vmexit");
      if (v.vmexit.has_vector) text.format(", intr: {}", v.vmexit.vector);
      text.field("vmxr", v.vmexit.vmxr, v.vmexit.has_vmxr);
      return text.field("vmxq", v.vmexit.vmxq, v.vmexit.has_vmxq).ip(v.vmexit.ip);
    case ptev_shutdown: return text.word("shutdown").ip(v.shutdown.ip);
    case ptev_uintr: return text.format("uintr {}", v.uintr.vector).ip(v.uintr.ip);
    case ptev_uiret: return text.word("uiret").ip(v.uiret.ip);
    case ptev_trig:
      text.format("trig {:02x}", v.trig.trbv).word(", mult", v.trig.mult).ip(v.trig.ip);
      return v.trig.icnt != 0 ? text.format(", icnt: {}", v.trig.icnt) : text;
    case ptev_swintr: return text.format("swintr {}", v.swintr.vector).ip(v.swintr.ip);
    case ptev_syscall: return text.word("syscall").ip(v.syscall.ip);
  }
  return text.word("unknown event");
}

}  // namespace

char* put_event(char* at, const pt_event& event, bool with_addresses) {
  Text text(at, with_addresses, event.ip_suppressed);
  return describe(text, event).end();
}

}  // namespace iptng::tools::ptxed
