#include "support/packets.hpp"

#include "packet/wire.hpp"

namespace iptng::test {

std::vector<uint64_t> fields(const pt_packet& packet) {
  const auto& p = packet.payload;
  const auto list = [&](auto... values) {
    return std::vector<uint64_t>{packet.type, static_cast<uint64_t>(values)...};
  };
  const auto& [leaf, bits] = p.mode;
  switch (packet.type) {
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd: return list(p.ip.ipc, p.ip.ip);
    case ppt_tnt_8:
    case ppt_tnt_64: return list(p.tnt.bit_size, p.tnt.payload);
    case ppt_mode:
      return leaf == pt_mol_tsx ? list(leaf, bits.tsx.intx, bits.tsx.abrt)
                                : list(leaf, bits.exec.csl, bits.exec.csd, bits.exec.iflag);
    case ppt_pip: return list(p.pip.cr3, p.pip.nr);
    case ppt_vmcs: return list(p.vmcs.base);
    case ppt_cbr: return list(p.cbr.ratio);
    case ppt_tsc: return list(p.tsc.tsc);
    case ppt_tma: return list(p.tma.ctc, p.tma.fc);
    case ppt_mtc: return list(p.mtc.ctc);
    case ppt_cyc: return list(p.cyc.value);
    case ppt_mnt: return list(p.mnt.payload);
    case ppt_exstop: return list(p.exstop.ip);
    case ppt_mwait: return list(p.mwait.hints, p.mwait.ext);
    case ppt_pwre: return list(p.pwre.state, p.pwre.sub_state, p.pwre.hw);
    case ppt_pwrx:
      return list(p.pwrx.last, p.pwrx.deepest, p.pwrx.interrupt, p.pwrx.store, p.pwrx.autonomous);
    case ppt_ptw: return list(p.ptw.payload, p.ptw.plc, p.ptw.ip);
    case ppt_cfe: return list(raw_value(p.cfe.type), p.cfe.vector, p.cfe.ip);
    case ppt_evd: return list(raw_value(p.evd.type), p.evd.payload);
    case ppt_trig: return list(p.trig.trbv, p.trig.icnt, p.trig.ip, p.trig.icntv, p.trig.mult);
    default: return list();
  }
}

std::vector<Position> sync_points(const pt_config& config) {
  std::vector<Position> points;
  for (Position at = config.begin; at != config.end; ++at) {
    if (is_psb(at, config.end) && !is_psb(at + 2, config.end)) points.push_back(at);
  }
  return points;
}

}  // namespace iptng::test
