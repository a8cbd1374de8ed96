#include "packet/pebs.hpp"

namespace iptng {

int PebsParser::parse(Position at, Position end, PebsPacket& packet) {
  using Kind = PebsPacket::Kind;
  if (at == end) return -pte_eos;
  if (in_block() && (at[0] & 7) == opcode::bip) {
    if (end - at <= item_size_) return -pte_eos;
    packet = {Kind::item, static_cast<uint8_t>(at[0] >> 3), false, 0};
    std::memcpy(&packet.value, at + 1, item_size_);
    return 1 + item_size_;
  }
  if (at[0] != opcode::extended || end - at < 2) return 0;
  if (at[1] == extended::bbp) {
    if (end - at < 3) return -pte_eos;
    packet = {Kind::begin, static_cast<uint8_t>(at[2] & 0x1f), (at[2] & 0x80) != 0, 0};
    item_size_ = packet.flag ? 4 : 8;
    return 3;
  }
  if (at[1] != extended::bep && at[1] != extended::bep_ip) return 0;
  packet = {Kind::end, 0, at[1] == extended::bep_ip, 0};
  item_size_ = 0;
  return 2;
}

void PebsParser::note(pt_packet_type type) {
  switch (type) {
    case ppt_pad:
    case ppt_tsc:
    case ppt_tma:
    case ppt_mtc:
    case ppt_cyc:
    case ppt_cbr:
    case ppt_fup:
    case ppt_mnt:
    case ppt_exstop:
    case ppt_pwre:
    case ppt_pwrx: break;
    default: item_size_ = 0;
  }
}

}  // namespace iptng
