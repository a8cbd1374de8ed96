#include "bulk/interlude.hpp"

#include <utility>

namespace iptng::bulk {

bool keep_time(Timing& timing, const pt_packet& packet, const Period& period) {
  return timing.apply(packet) == 0 && period.contains(timing.time().tsc);
}

bool Interlude::skip() {
  for (pt_packet packet; read_packet(job_.config, bookmark_.position, packet);) {
    if (packet.type == ppt_tip_pge) {
      return !in_header_ && bookmark_.last_ip.update(packet.payload.ip).has_value();
    }
    if (!take(packet, bookmark_.position - packet.size)) break;
  }
  return false;
}

bool Interlude::take(const pt_packet& packet, Position start) {
  switch (packet.type) {
    case ppt_psb:
      bookmark_.last_ip = {};
      restated_ = 0;
      repeatable_ = start;
      return !std::exchange(in_header_, true) && !mode_waits_ && start < bounds_.seam;
    case ppt_psbend:
      if (!std::exchange(in_header_, false)) return false;
      if (repeatable_ != nullptr) skip_repeats({repeatable_, bookmark_.position});
      return true;
    case ppt_mode: return take_mode(packet.payload.mode);
    case ppt_pip:
      if (job_.switches.empty()) asid_.cr3 = packet.payload.pip.cr3;
      return restate();
    case ppt_vmcs:
      if (job_.switches.empty()) asid_.vmcs = packet.payload.vmcs.base;
      return restate();
    case ppt_cbr: return restate() && keep_time(bookmark_.timing, packet, bounds_.period);
    default:
      repeatable_ = nullptr;
      return is_timing(packet.type) && keep_time(bookmark_.timing, packet, bounds_.period);
  }
}

bool Interlude::take_mode(const pt_packet_mode& mode) {
  if (mode.leaf == pt_mol_tsx) return restate();
  if (bookmark_.mode == ptem_unknown || pt_get_exec_mode(&mode.bits.exec) != bookmark_.mode) {
    return false;
  }
  return in_header_ ? restate() : !std::exchange(mode_waits_, true);
}

// While nothing is traced, a processor writes the same header again and again.
void Interlude::skip_repeats(std::span<const uint8_t> header) {
  for (Position& at = bookmark_.position;; at += header.size()) {
    at = skip_pads(at, job_.config.end);
    if (bounds_.seam - at < std::ssize(header) ||
        std::memcmp(at, header.data(), header.size()) != 0)
      return;
  }
}

// The event decoder has room for only so many events of one header.
bool Interlude::restate() { return !in_header_ || ++restated_ < WaitingList::capacity - 1; }

}  // namespace iptng::bulk
