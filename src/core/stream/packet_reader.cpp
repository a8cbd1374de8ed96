#include "stream/packet_reader.hpp"

#include <algorithm>
#include <bit>

#include "packet/psb_search.hpp"

namespace iptng::stream {

bool is_status(const Packet& packet) {
  switch (packet.type) {
    case ppt_tsc:
    case ppt_tma:
    case ppt_mtc:
    case ppt_cyc:
    case ppt_cbr:
    case ppt_pip:
    case ppt_vmcs:
    case ppt_mode:
    case ppt_mnt: return true;
    default: return false;
  }
}

Read PacketReader::Lookahead::next_but_status(Packet& packet) {
  Read read = next(packet);
  while (read == Read::packet && is_status(packet)) read = next(packet);
  return read;
}

namespace {

// The short TNTs and one-byte CYCs at the start of a word. Taken one by one, each would wait for
// the size of the last, and they are most of a trace that counts cycles.
struct OneBytePackets {
  explicit OneBytePackets(uint64_t word) {
    constexpr uint64_t ones = 0x0101010101010101;
    const uint64_t cycs = word & word >> 1 & ~word >> 2 & ones;
    const uint64_t are_above_three = ((word >> 2 & 0x3f * ones) + 0x3f * ones) >> 6;
    const uint64_t others = ~(cycs | (~word & are_above_three)) & ones;
    const uint64_t leading_cycs = cycs & ((others & (0 - others)) - 1);
    count = static_cast<size_t>(std::countr_zero(others)) / 8;
    cycles = (word >> 3 & 0x1f * leading_cycs) * ones >> 56;
    ends_with_cyc = (leading_cycs >> (8 * (count - 1) & 63) & 1) != 0;
  }

  size_t count;
  uint64_t cycles;
  bool ends_with_cyc;
};

}  // namespace

uint64_t PacketReader::Lookahead::sum_cycles(bool& was_cyc) {
  // By first byte: the size of a packet that may be passed, and otherwise 0.
  static constexpr auto sizes = [] {
    std::array<uint8_t, 256> all{};
    for (unsigned number = 0; number < all.size(); ++number) {
      const auto first = static_cast<uint8_t>(number);
      const bool is_tip = (first & opcode::ip_mask) == opcode::tip;
      if (is_tip) all[first] = static_cast<uint8_t>(ip_payload_size[first >> 5] + 1);
      if (is_short_tnt(first) || is_one_byte_cyc(first)) all[first] = 1;
    }
    return all;
  }();
  if (pebs_.in_block()) return 0;
  const Position start = reader_.input_.begin();
  const size_t room = std::min<size_t>(reader_.input_.size(), IPTNG_STREAM_LOOKAHEAD);
  uint64_t cycles = 0;
  size_t offset = offset_;
  bool is_last_cyc = was_cyc;
  while (offset + sizeof(uint64_t) + max_packet_size <= room) {
    const OneBytePackets run(load_word(start + offset));
    cycles += run.cycles;
    offset += run.count;
    is_last_cyc = run.count != 0 ? run.ends_with_cyc : is_last_cyc;

    const uint8_t first = start[offset];
    if (sizes[first] != 0) [[likely]] {
      is_last_cyc = is_cyc(first);
      cycles += (first >> 3U) * uint64_t{is_last_cyc};
      offset += sizes[first];
    } else if (is_cyc(first) && (start[offset + 1] & 1) == 0) {
      is_last_cyc = true;
      cycles += two_byte_cyc(start + offset);
      offset += 2;
    } else {
      break;
    }
  }
  offset_ = offset;
  was_cyc = is_last_cyc;
  return cycles;
}

Read PacketReader::Lookahead::next(Packet& packet) {
  Input& input = reader_.input_;
  for (;;) {
    offset_ = static_cast<size_t>(skip_pads(input.begin() + offset_, input.end()) - input.begin());
    if (offset_ + max_packet_size > IPTNG_STREAM_LOOKAHEAD) return Read::too_far;
    if (offset_ != input.size()) break;
    if (!input.extend()) return Read::boundary;
  }
  const Read read = reader_.parse(offset_, pebs_, packet);
  if (read == Read::packet) offset_ += packet.size;
  return read;
}

Read PacketReader::next_carefully(Packet& packet) {
  for (;;) {
    input_.move_to(skip_pads(input_.begin(), input_.end()));
    if (input_.size() != 0) break;
    if (!input_.extend()) return Read::boundary;
  }
  const Read read = parse(0, pebs_, packet);
  if (read == Read::bad_packet) {
    packet.type = ppt_invalid;
    packet.size = 1;
  }
  if (read != Read::boundary) pass(packet);
  return read;
}

Read PacketReader::parse(size_t offset, PebsParser& pebs, Packet& packet) {
  do {
    Position at = input_.begin() + offset;
    int size = pebs.parse(at, input_.end(), packet.pebs);
    if (size > 0) {
      packet.type = ppt_unknown;
      packet.size = static_cast<uint8_t>(size);
      return Read::packet;
    }
    window_.end = const_cast<uint8_t*>(input_.end());
    if (size == 0) size = parse_packet(window_, at, packet);
    if (size == -pte_eos) continue;
    pebs.note(size > 0 ? packet.type : ppt_invalid);
    return size > 0 ? Read::packet : Read::bad_packet;
  } while (input_.extend());
  return Read::boundary;
}

bool PacketReader::find_psb() {
  forget_packets();
  for (;;) {
    window_.end = const_cast<uint8_t*>(input_.end());
    const Position psb = find_psb_forward(window_, input_.begin());
    if (psb == nullptr) {
      input_.move_to(input_.end() - std::min<size_t>(input_.size(), psb_size - 1));
      if (!input_.extend()) return false;
      continue;
    }
    // The PSB is the end of a run of pairs, and the next chunk may continue the run.
    input_.move_to(psb);
    if (input_.size() >= psb_size + 2) return true;
    if (!input_.extend()) return false;
  }
}

}  // namespace iptng::stream
