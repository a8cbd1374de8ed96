#include "packet/parse.hpp"

#include <algorithm>

namespace iptng {
namespace {

constexpr pt_packet_type ip_packet_type(uint8_t first) {
  switch (first & opcode::ip_mask) {
    case opcode::tip: return ppt_tip;
    case opcode::tip_pge: return ppt_tip_pge;
    case opcode::tip_pgd: return ppt_tip_pgd;
    case opcode::fup: return ppt_fup;
    default: return ppt_unknown;
  }
}

constexpr FirstByte row_for(uint8_t first) {
  if (first == opcode::pad) return {ppt_pad, 1, {}, {}};
  if (first == opcode::mtc) return {ppt_mtc, 2, {}, {low_bits(8), 0}};
  if (first == opcode::tsc) return {ppt_tsc, 8, {}, {low_bits(56), 0}};
  if (is_one_byte_cyc(first)) return {ppt_cyc, 1, {first / 8U, 0}, {}};
  if (is_short_tnt(first)) {
    const pt_packet_tnt tnt = tnt_from_marked(first >> 1);
    return {ppt_tnt_8, 1, {tnt.bit_size, static_cast<uint32_t>(tnt.payload)}, {}};
  }
  const unsigned compression = first >> 5;
  if (ip_packet_type(first) == ppt_unknown || ip_payload_size[compression] < 0) return {};
  const auto payload = static_cast<unsigned>(ip_payload_size[compression]);
  return {ip_packet_type(first), 1 + payload, {compression, 0}, {0, low_bits(8 * payload)}};
}

// Parses one packet from max_packet_size readable bytes, of which `available` are trace and the
// rest are zero. Each method returns the packet's size or an error.
class Parser {
 public:
  Parser(Position bytes, ptrdiff_t available, pt_packet& packet)
      : bytes_(bytes), available_(available), packet_(packet) {}

  int parse() {
    const uint8_t first = bytes_[0];
    if (const FirstByte& row = first_bytes[first]; row.size != 0) {
      row.parse(bytes_, packet_);
      return whole(packet_.type, packet_.size);
    }
    packet_ = {};
    if (first == opcode::extended) return available_ < 2 ? -pte_eos : two_byte_opcode();
    if (first == opcode::mode) return mode();
    if (first == opcode::trig) return trig();
    if (is_cyc(first)) return cyc();
    return ip_packet_type(first) == ppt_unknown ? -pte_bad_opc : -pte_bad_packet;
  }

 private:
  [[nodiscard]] bool bit(int byte, int index) const { return (bytes_[byte] >> index & 1) != 0; }

  template <class Integer = uint64_t>
  [[nodiscard]] Integer number(int first, unsigned size = sizeof(Integer)) const {
    return static_cast<Integer>(load_word(bytes_ + first) & low_bits(8 * size));
  }

  // The content of a packet is judged only once it is known to be whole.
  int whole(pt_packet_type type, int size, bool valid = true) {
    packet_.type = type;
    packet_.size = static_cast<uint8_t>(size);
    if (size > available_) return -pte_eos;
    return valid ? size : -pte_bad_packet;
  }

  int mode() {
    pt_packet_mode& mode = packet_.payload.mode;
    const unsigned leaf = bytes_[1] & 0xe0U;
    if (leaf == pt_mol_tsx) {
      mode = {pt_mol_tsx, {.tsx = {.intx = bit(1, 0), .abrt = bit(1, 1)}}};
    } else {
      mode = {pt_mol_exec, {.exec = {.csl = bit(1, 0), .csd = bit(1, 1), .iflag = bit(1, 2)}}};
    }
    return whole(ppt_mode, 2, leaf == mode.leaf);
  }

  int trig() {
    const bool counted = bit(1, 6);
    packet_.payload.trig = {.trbv = bytes_[2],
                            .icnt = counted ? number<uint16_t>(3) : uint16_t{0},
                            .ip = bit(1, 7),
                            .icntv = counted,
                            .mult = bit(1, 5)};
    return whole(ppt_trig, counted ? 5 : 3);
  }

  // Five bits in the first byte and seven in each of at most eight more.
  int cyc() {
    constexpr int longest = 9;
    uint64_t value = bytes_[0] >> 3;
    int size = 1;
    for (bool more = bit(0, 2); more; more = bit(size++, 0)) {
      if (size == longest) return whole(ppt_cyc, size + 1, false);
      value |= uint64_t{bytes_[size]} >> 1 << (7 * size - 2);
    }
    packet_.payload.cyc.value = value;
    return whole(ppt_cyc, size);
  }

  int ptw() {
    const auto plc = static_cast<uint8_t>(bytes_[1] >> 5 & 3);
    const int size = pt_ptw_size(plc);
    if (size < 0) return size;
    packet_.payload.ptw = {number(2, static_cast<unsigned>(size)), plc, bit(1, 7)};
    return whole(ppt_ptw, 2 + size);
  }

  int two_byte_opcode() {
    auto& out = packet_.payload;
    const auto high = [](uint8_t byte) { return static_cast<uint8_t>(byte >> 4); };
    const auto low = [](uint8_t byte) { return static_cast<uint8_t>(byte & 0xf); };
    switch (bytes_[1]) {
      case extended::psb: return whole(ppt_psb, psb_size, is_psb(bytes_, bytes_ + psb_size));
      case extended::psbend: return whole(ppt_psbend, 2);
      case extended::ovf: return whole(ppt_ovf, 2);
      case extended::stop: return whole(ppt_stop, 2);
      case extended::tnt_64:
        out.tnt = tnt_from_marked(std::max<uint64_t>(number(2, 6), 1));
        return whole(ppt_tnt_64, 8, out.tnt.bit_size != 0);
      case extended::pip:
        out.pip = {.cr3 = number(2, 6) >> 1 << 5, .nr = bit(2, 0)};
        return whole(ppt_pip, 8);
      case extended::vmcs: out.vmcs.base = number(2, 5) << 12; return whole(ppt_vmcs, 7);
      case extended::cbr: out.cbr.ratio = bytes_[2]; return whole(ppt_cbr, 4);
      case extended::tma:
        out.tma = {.ctc = number<uint16_t>(2), .fc = number<uint16_t>(5)};
        return whole(ppt_tma, 7, bytes_[4] == 0 && bytes_[6] <= 1);
      case extended::mnt:
        if (available_ > 2 && bytes_[2] != extended::mnt_third_byte) return -pte_bad_opc;
        out.mnt.payload = number(3);
        return whole(ppt_mnt, 11);
      case extended::exstop:
      case extended::exstop_ip: out.exstop.ip = bit(1, 7); return whole(ppt_exstop, 2);
      case extended::mwait:
        out.mwait = {.hints = number<uint32_t>(2), .ext = number<uint32_t>(6)};
        return whole(ppt_mwait, 10);
      case extended::pwre:
        out.pwre = {.state = high(bytes_[3]), .sub_state = low(bytes_[3]), .hw = bit(2, 3)};
        return whole(ppt_pwre, 4);
      case extended::pwrx:
        out.pwrx = {.last = high(bytes_[2]),
                    .deepest = low(bytes_[2]),
                    .interrupt = bit(3, 0),
                    .store = bit(3, 2),
                    .autonomous = bit(3, 3)};
        return whole(ppt_pwrx, 7);
      case extended::cfe:
        out.cfe = {.type = {}, .vector = bytes_[3], .ip = bit(2, 7)};
        set_raw_value(out.cfe.type, bytes_[2] & 0x1fU);
        return whole(ppt_cfe, 4);
      case extended::evd:
        out.evd = {.type = {}, .payload = number(3)};
        set_raw_value(out.evd.type, bytes_[2] & 0x1fU);
        return whole(ppt_evd, 11);
      default: return (bytes_[1] & 0x1f) == extended::ptw ? ptw() : -pte_bad_opc;
    }
  }

  Position bytes_;
  ptrdiff_t available_;
  pt_packet& packet_;
};

int parse_known(Position at, Position end, pt_packet& packet) {
  if (end - at >= max_packet_size) return Parser(at, end - at, packet).parse();
  if (at == end) return -pte_eos;
  std::array<uint8_t, max_packet_size> padded{};
  std::copy(at, end, padded.begin());
  return Parser(padded.data(), end - at, packet).parse();
}

int parse_unknown(const pt_config& config, Position at, pt_packet& packet) {
  packet = {.type = ppt_unknown, .size = 0, .payload = {.unknown = {at, nullptr}}};
  const int size =
      config.decode.callback(&packet.payload.unknown, &config, at, config.decode.context);
  if (size < 0) return size;
  if (size > UINT8_MAX) return -pte_invalid;
  if (size > config.end - at) return -pte_eos;
  packet.size = static_cast<uint8_t>(size);
  return size;
}

// Erratum skd007: an OVF has overwritten all but the first byte of a CYC.
bool is_stub_of_cyc(const pt_config& config, Position at) {
  return config.errata.skd007 && config.end - at >= 3 && (at[0] & 7) == 7 &&
         at[1] == opcode::extended && at[2] == extended::ovf;
}

}  // namespace

constinit const std::array<FirstByte, 256> first_bytes = [] {
  std::array<FirstByte, 256> rows{};
  for (unsigned first = 0; first < rows.size(); ++first) {
    rows[first] = row_for(static_cast<uint8_t>(first));
  }
  return rows;
}();

constinit const std::array<uint8_t, 256> first_byte_sizes = [] {
  std::array<uint8_t, 256> sizes{};
  for (unsigned first = 0; first < sizes.size(); ++first) {
    sizes[first] = static_cast<uint8_t>(row_for(static_cast<uint8_t>(first)).size);
  }
  return sizes;
}();

int parse_packet(const pt_config& config, Position& at, pt_packet& packet) {
  const Position start = is_stub_of_cyc(config, at) ? at + 1 : at;
  int size = parse_known(start, config.end, packet);
  if (size == -pte_bad_opc && config.decode.callback != nullptr) {
    size = parse_unknown(config, start, packet);
  } else if (size == -pte_bad_packet && packet.type == ppt_tma && config.errata.skz84) {
    // The corrupt TMA has a junk eighth byte, which the end of the buffer may have cut off.
    size = 8;
    packet = {.type = ppt_invalid, .size = 8, .payload = {}};
  }
  if (size >= 0) at = start + std::min<ptrdiff_t>(size, config.end - start);
  return size;
}

Position next_packet_start(const pt_config& config, Position at) {
  at = skip_pads(at, config.end);
  return is_stub_of_cyc(config, at) ? at + 1 : at;
}

}  // namespace iptng
