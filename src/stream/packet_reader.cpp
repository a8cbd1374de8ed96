#include "stream/packet_reader.hpp"

#include <algorithm>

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
  pebs_ = {};
  last_type_ = ppt_invalid;
  last_size_ = 0;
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
