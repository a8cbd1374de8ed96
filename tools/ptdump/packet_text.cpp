#include "ptdump/packet_text.hpp"

#include "common/output.hpp"

namespace iptng::tools::ptdump {
namespace {

// A packet may hold a type that its enumeration cannot, so it is read as a number.
unsigned raw_type(const auto& packet) {
  unsigned type = 0;
  std::memcpy(&type, &packet.type, sizeof type);
  return type;
}

// The names of the flags that are set, with commas between them.
char* put_flags(char* start, std::initializer_list<std::pair<bool, std::string_view>> flags) {
  char* at = start;
  for (const auto& [set, name] : flags) {
    if (set) at = put(put_if(at, at != start, ", "), name);
  }
  return at;
}

// Digits that the packet does not carry show as "?".
char* put_ip(char* at, const pt_packet_ip& packet) {
  *at++ = static_cast<char>('0' + packet.ipc);
  at = put(at, ": ");
  put(at, "????????????????");
  switch (packet.ipc) {
    case pt_ipc_suppressed: break;
    case pt_ipc_update_16: put_hex<4>(at + 12, packet.ip); break;
    case pt_ipc_update_32: put_hex<8>(at + 8, packet.ip); break;
    case pt_ipc_update_48: put_hex<12>(at + 4, packet.ip); break;
    case pt_ipc_sext_48:
      put_hex<16>(at, static_cast<uint64_t>(static_cast<int64_t>(packet.ip << 16) >> 16));
      break;
    case pt_ipc_full: put_hex<16>(at, packet.ip); break;
  }
  return at + 16;
}

char* put_mode(char* at, const pt_packet_mode& mode) {
  if (mode.leaf == pt_mol_tsx) {
    const pt_packet_mode_tsx tsx = mode.bits.tsx;
    return put_flags(at, {{tsx.intx != 0, "intx"}, {tsx.abrt != 0, "abrt"}});
  }
  const pt_packet_mode_exec exec = mode.bits.exec;
  return put_flags(at, {{exec.csd != 0, "cs.d"}, {exec.csl != 0, "cs.l"}, {exec.iflag != 0, "if"}});
}

char* put_pwrx(char* at, const pt_packet_pwrx& pwrx) {
  std::string_view reason = " hw";
  if (pwrx.interrupt) reason = "int";
  if (pwrx.store) reason = " st";
  if (pwrx.interrupt + pwrx.store + pwrx.autonomous != 1) reason = "bad";
  return put_formatted(at, "{}: c{}, c{}", reason, c_state(pwrx.last), c_state(pwrx.deepest));
}

char* put_cfe(char* at, const pt_packet_cfe& cfe) {
  at = put_formatted(at, "{}", raw_type(cfe));
  switch (raw_type(cfe)) {
    case pt_cfe_intr:
    case pt_cfe_vmexit_intr:
    case pt_cfe_uintr:
    case pt_cfe_swintr: at = put_formatted(at, ": {}", cfe.vector); break;
    case pt_cfe_sipi: at = put_formatted(at, ": {:x}", cfe.vector); break;
    default: break;
  }
  return put_if(at, cfe.ip, ", ip");
}

char* put_trig(char* at, const pt_packet_trig& trig) {
  at = put_if(put_if(put_hex<2>(at, trig.trbv), trig.ip, ", ip"), trig.mult, ", mult");
  return trig.icntv ? put_formatted(at, ", icnt: {}", trig.icnt) : at;
}

}  // namespace

std::string_view packet_name(const pt_packet& packet) {
  switch (packet.type) {
    case ppt_invalid: return "<invalid>";
    case ppt_unknown: break;
    case ppt_pad: return "pad";
    case ppt_psb: return "psb";
    case ppt_psbend: return "psbend";
    case ppt_fup: return "fup";
    case ppt_tip: return "tip";
    case ppt_tip_pge: return "tip.pge";
    case ppt_tip_pgd: return "tip.pgd";
    case ppt_tnt_8: return "tnt.8";
    case ppt_tnt_64: return "tnt.64";
    case ppt_mode: return packet.payload.mode.leaf == pt_mol_tsx ? "mode.tsx" : "mode.exec";
    case ppt_pip: return "pip";
    case ppt_vmcs: return "vmcs";
    case ppt_cbr: return "cbr";
    case ppt_tsc: return "tsc";
    case ppt_tma: return "tma";
    case ppt_mtc: return "mtc";
    case ppt_cyc: return "cyc";
    case ppt_stop: return "stop";
    case ppt_ovf: return "ovf";
    case ppt_mnt: return "mnt";
    case ppt_exstop: return "exstop";
    case ppt_mwait: return "mwait";
    case ppt_pwre: return "pwre";
    case ppt_pwrx: return "pwrx";
    case ppt_ptw: return "ptw";
    case ppt_cfe: return "cfe";
    case ppt_evd: return "evd";
    case ppt_trig: return "trig";
  }
  return "<unknown>";
}

char* put_payload(char* at, const pt_packet& packet) {
  const auto& p = packet.payload;
  switch (packet.type) {
    case ppt_tnt_8:
    case ppt_tnt_64: return put_outcomes(at, p.tnt.payload, p.tnt.bit_size);
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd: return put_ip(at, p.ip);
    case ppt_mode: return put_mode(at, p.mode);
    case ppt_pip: return put_if(put_hex(at, p.pip.cr3), p.pip.nr, ", nr");
    case ppt_vmcs: return put_hex(at, p.vmcs.base);
    case ppt_cbr: return put_hex(at, p.cbr.ratio);
    case ppt_tsc: return put_hex(at, p.tsc.tsc);
    case ppt_tma: return put_hex(put(put_hex(at, p.tma.ctc), ", "), p.tma.fc);
    case ppt_mtc: return put_hex(at, p.mtc.ctc);
    case ppt_cyc: return put_hex(at, p.cyc.value);
    case ppt_mnt: return put_hex(at, p.mnt.payload);
    case ppt_exstop: return put_if(at, p.exstop.ip, "ip");
    case ppt_mwait: return put_formatted(at, "{:08x}, {:08x}", p.mwait.hints, p.mwait.ext);
    case ppt_pwre:
      at = put_formatted(at, "c{}.{}", c_state(p.pwre.state), c_state(p.pwre.sub_state));
      return put_if(at, p.pwre.hw, ", hw");
    case ppt_pwrx: return put_pwrx(at, p.pwrx);
    case ppt_ptw:
      return put_if(put_formatted(at, "{:x}: {:x}", p.ptw.plc, p.ptw.payload), p.ptw.ip, ", ip");
    case ppt_cfe: return put_cfe(at, p.cfe);
    case ppt_evd: return put_formatted(at, "{}: {:x}", raw_type(p.evd), p.evd.payload);
    case ppt_trig: return put_trig(at, p.trig);
    default: return at;
  }
}

std::string_view type_name(const pt_packet_cfe& cfe) {
  switch (raw_type(cfe)) {
    case pt_cfe_intr: return "intr";
    case pt_cfe_iret: return "iret";
    case pt_cfe_smi: return "smi";
    case pt_cfe_rsm: return "rsm";
    case pt_cfe_sipi: return "sipi";
    case pt_cfe_init: return "init";
    case pt_cfe_vmentry: return "vmentry";
    case pt_cfe_vmexit: return "vmexit";
    case pt_cfe_vmexit_intr: return "vmexit_intr";
    case pt_cfe_shutdown: return "shutdown";
    case pt_cfe_uintr: return "uintr";
    case pt_cfe_uiret: return "uiret";
    case pt_cfe_swintr: return "swintr";
    case pt_cfe_syscall: return "syscall";
    default: return "unknown";
  }
}

std::string_view type_name(const pt_packet_evd& evd) {
  switch (raw_type(evd)) {
    case pt_evd_cr2: return "cr2";
    case pt_evd_vmxq: return "vmxq";
    case pt_evd_vmxr: return "vmxr";
    default: return "unknown";
  }
}

}  // namespace iptng::tools::ptdump
