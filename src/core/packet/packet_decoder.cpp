#include "packet/packet_decoder.hpp"

#include "packet/psb_search.hpp"

namespace iptng {

int PacketDecoder::sync_forward() {
  return move_to(find_psb_forward(*config_, forward_search_start(*config_, position_, sync_)));
}

int PacketDecoder::sync_backward() {
  return move_to(find_psb_backward(*config_, position_ != nullptr ? position_ : config_->end));
}

int PacketDecoder::sync_set(uint64_t offset) { return move_to(position_at(*config_, offset)); }

int PacketDecoder::move_to(Position found) {
  if (found == nullptr) return -pte_eos;
  position_ = sync_ = found;
  roomy_end_ = roomy_end(*config_);
  return 0;
}

int PacketDecoder::next_carefully(pt_packet& packet) {
  if (position_ == nullptr) return -pte_nosync;
  const Position start = position_;
  const int size = parse_packet(*config_, position_, packet);
  if (size >= 0 && packet.type == ppt_psb) sync_ = start;
  return size;
}

}  // namespace iptng
