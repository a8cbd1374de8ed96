#include "packet/encoder.hpp"

#include <algorithm>

namespace iptng {
namespace {

// A packet's bytes, or why it has none. Lack of room takes precedence over an error that comes with
// bytes, and not over one that comes alone.
struct Draft {
  std::array<uint8_t, max_packet_size + sizeof(uint64_t)> bytes{};
  int size = 0;
  int error = 0;

  // Appends the low `count` bytes of `value`.
  Draft& add(uint64_t value, int count = 1) {
    std::memcpy(bytes.data() + size, &value, sizeof value);
    size += count;
    return *this;
  }

  Draft& fail_if(bool condition, pt_error_code code) {
    if (condition) error = -code;
    return *this;
  }
};

Draft starting(uint64_t first) { return Draft{}.add(first); }
Draft starting_extended(uint64_t second) { return starting(opcode::extended).add(second); }
Draft refused(int error) { return {.error = error}; }

constexpr uint64_t bit(uint32_t flag, int index) { return uint64_t{flag} << index; }
constexpr uint64_t nibbles(uint8_t high, uint8_t low) { return (high & 0xfU) << 4 | (low & 0xfU); }

Draft ip_packet(uint8_t first, const pt_packet_ip& ip) {
  const unsigned compression = raw_value(ip.ipc);
  if (compression >= ip_payload_size.size() || ip_payload_size[compression] < 0) {
    return refused(-pte_invalid);
  }
  return starting(first | compression << 5).add(ip.ip, ip_payload_size[compression]);
}

Draft short_tnt(const pt_packet_tnt& tnt) {
  if (tnt.bit_size > 6) return refused(-pte_bad_packet);
  return starting(tnt.payload << 1 | 2U << tnt.bit_size);
}

Draft long_tnt(const pt_packet_tnt& tnt) {
  const uint64_t outcomes = low_bits(tnt.bit_size);
  return starting_extended(extended::tnt_64)
      .add(tnt.payload | (outcomes + 1), 6)
      .fail_if(tnt.bit_size > 47 || tnt.payload > outcomes, pte_invalid);
}

Draft mode(const pt_packet_mode& mode) {
  Draft draft = starting(opcode::mode);
  const auto& bits = mode.bits;
  switch (raw_value(mode.leaf)) {
    case pt_mol_exec:
      return draft.add(bit(bits.exec.csl, 0) | bit(bits.exec.csd, 1) | bit(bits.exec.iflag, 2));
    case pt_mol_tsx: return draft.add(pt_mol_tsx | bit(bits.tsx.intx, 0) | bit(bits.tsx.abrt, 1));
    default: return draft.add(0).fail_if(true, pte_bad_packet);
  }
}

Draft cyc(uint64_t value) {
  uint64_t rest = value >> 5;
  Draft draft = starting(value << 3 | (rest != 0 ? 7 : 3));
  for (; rest != 0; rest >>= 7) draft.add(rest << 1 | (rest >> 7 != 0 ? 1 : 0));
  return draft;
}

Draft ptw(const pt_packet_ptw& ptw) {
  const int size = pt_ptw_size(ptw.plc);
  if (size < 0) return refused(size);
  return starting_extended(extended::ptw | bit(ptw.plc, 5) | bit(ptw.ip, 7)).add(ptw.payload, size);
}

Draft trig(const pt_packet_trig& trig) {
  Draft draft = starting(opcode::trig);
  draft.add(bit(trig.ip, 7) | bit(trig.icntv, 6) | bit(trig.mult, 5)).add(trig.trbv);
  return trig.icntv ? draft.add(trig.icnt, 2) : draft;
}

Draft draft_of(const pt_packet& packet) {
  const auto& in = packet.payload;
  switch (raw_value(packet.type)) {
    case ppt_pad: return starting(opcode::pad);
    case ppt_psb: return Draft{}.add(psb_half, 8).add(psb_half, 8);
    case ppt_psbend: return starting_extended(extended::psbend);
    case ppt_ovf: return starting_extended(extended::ovf);
    case ppt_stop: return starting_extended(extended::stop);
    case ppt_fup: return ip_packet(opcode::fup, in.ip);
    case ppt_tip: return ip_packet(opcode::tip, in.ip);
    case ppt_tip_pge: return ip_packet(opcode::tip_pge, in.ip);
    case ppt_tip_pgd: return ip_packet(opcode::tip_pgd, in.ip);
    case ppt_tnt_8: return short_tnt(in.tnt);
    case ppt_tnt_64: return long_tnt(in.tnt);
    case ppt_mode: return mode(in.mode);
    case ppt_pip: return starting_extended(extended::pip).add(in.pip.cr3 >> 5 << 1 | in.pip.nr, 6);
    case ppt_vmcs: return starting_extended(extended::vmcs).add(in.vmcs.base >> 12, 5);
    case ppt_cbr: return starting_extended(extended::cbr).add(in.cbr.ratio, 2);
    case ppt_tsc: return starting(opcode::tsc).add(in.tsc.tsc, 7);
    case ppt_tma:
      return starting_extended(extended::tma)
          .add(in.tma.ctc, 3)
          .add(in.tma.fc, 2)
          .fail_if(in.tma.fc > low_bits(9), pte_bad_packet);
    case ppt_mtc: return starting(opcode::mtc).add(in.mtc.ctc);
    case ppt_cyc: return cyc(in.cyc.value);
    case ppt_mnt:
      return starting_extended(extended::mnt).add(extended::mnt_third_byte).add(in.mnt.payload, 8);
    case ppt_exstop: return starting_extended(extended::exstop | bit(in.exstop.ip, 7));
    case ppt_mwait:
      return starting_extended(extended::mwait).add(in.mwait.hints, 4).add(in.mwait.ext, 4);
    case ppt_pwre:
      return starting_extended(extended::pwre)
          .add(bit(in.pwre.hw, 3))
          .add(nibbles(in.pwre.state, in.pwre.sub_state));
    case ppt_pwrx:
      return starting_extended(extended::pwrx)
          .add(nibbles(in.pwrx.last, in.pwrx.deepest))
          .add(bit(in.pwrx.interrupt, 0) | bit(in.pwrx.store, 2) | bit(in.pwrx.autonomous, 3), 4);
    case ppt_ptw: return ptw(in.ptw);
    case ppt_cfe:
      return starting_extended(extended::cfe)
          .add((raw_value(in.cfe.type) & 0x1f) | bit(in.cfe.ip, 7))
          .add(in.cfe.vector);
    case ppt_evd:
      return starting_extended(extended::evd)
          .add(raw_value(in.evd.type) & 0x1f)
          .add(in.evd.payload, 8);
    case ppt_trig: return trig(in.trig);
    default: return refused(-pte_bad_opc);
  }
}

}  // namespace

int Encoder::sync_set(uint64_t offset) {
  uint8_t* const position = position_at(*config_, offset);
  if (position == nullptr) return -pte_eos;
  position_ = position;
  return 0;
}

int Encoder::next(const pt_packet& packet) {
  const Draft draft = draft_of(packet);
  if (draft.size > config_->end - position_) return -pte_eos;
  if (draft.error != 0) return draft.error;
  position_ = std::copy_n(draft.bytes.begin(), draft.size, position_);
  return draft.size;
}

}  // namespace iptng
