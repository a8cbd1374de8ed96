#include "bulk/asid_history.hpp"

#include "packet/parse.hpp"
#include "packet/psb_search.hpp"

namespace iptng::bulk {

bool AsidHistory::occurs_before(const Position& first, Position psb) {
  const std::lock_guard lock(mutex_);
  while (first == nullptr && searched_ < psb) {
    searched_ = find_candidate(psb);
    if (searched_ < psb) parse_psb_period(searched_);
  }
  return first != nullptr && first < psb;
}

// `end` is a PSB, so the byte there can be read.
Position AsidHistory::find_candidate(Position end) const {
  for (Position at = searched_;; ++at) {
    at = static_cast<Position>(std::memchr(at, opcode::extended, static_cast<size_t>(end - at)));
    if (at == nullptr) return end;
    if (at[1] == (pip_ == nullptr ? extended::pip : extended::vmcs)) return at;
    if (at[1] == extended::vmcs && vmcs_ == nullptr) return at;
  }
}

// Decoding uses nothing of a PSB period behind its first bad packet.
void AsidHistory::parse_psb_period(Position inside) {
  searched_ = find_psb_forward(config_, inside + 1);
  if (searched_ == nullptr) searched_ = config_.end;
  pt_packet packet;
  for (Position at = find_psb_backward(config_, inside); at != nullptr && at < searched_;) {
    const Position start = at;
    if (parse_packet(config_, at, packet) <= 0) return;
    if (packet.type == ppt_pip && pip_ == nullptr) pip_ = start;
    if (packet.type == ppt_vmcs && vmcs_ == nullptr) vmcs_ = start;
  }
}

}  // namespace iptng::bulk
