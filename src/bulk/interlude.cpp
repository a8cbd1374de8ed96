#include "bulk/interlude.hpp"

#include <utility>

#include "packet/parse.hpp"

namespace iptng::bulk {

bool keep_time(Timing& timing, const pt_packet& packet, const Period& period) {
  return timing.apply(packet) == 0 && period.contains(timing.time().tsc);
}

bool Interlude::skip() {
  const pt_config& config = job_.config;
  Position& at = bookmark_.position;
  for (pt_packet packet;;) {
    const Position start = at = skip_pads(at, config.end);
    if (at >= roomy_end(config)) return false;
    if (const FirstByte& row = first_bytes[*at]; row.size != 0) {
      row.parse(at, packet);
      at += row.size;
    } else if (parse_packet(config, at, packet) <= 0) {
      return false;
    }
    if (packet.type == ppt_tip_pge) {
      return !in_header_ && bookmark_.last_ip.update(packet.payload.ip).has_value();
    }
    if (!take(packet, start)) return false;
  }
}

bool Interlude::take(const pt_packet& packet, Position start) {
  switch (packet.type) {
    case ppt_psb:
      bookmark_.last_ip = {};
      restated_ = 0;
      return !std::exchange(in_header_, true) && !mode_waits_ && start < bounds_.seam;
    case ppt_psbend: return std::exchange(in_header_, false);
    case ppt_mode: return take_mode(packet.payload.mode);
    case ppt_pip:
      if (job_.switches.empty()) asid_.cr3 = packet.payload.pip.cr3;
      return restate();
    case ppt_vmcs:
      if (job_.switches.empty()) asid_.vmcs = packet.payload.vmcs.base;
      return restate();
    case ppt_cbr: return restate() && keep_time(bookmark_.timing, packet, bounds_.period);
    default: return is_timing(packet.type) && keep_time(bookmark_.timing, packet, bounds_.period);
  }
}

bool Interlude::take_mode(const pt_packet_mode& mode) {
  if (mode.leaf == pt_mol_tsx) return restate();
  if (bookmark_.mode == ptem_unknown || pt_get_exec_mode(&mode.bits.exec) != bookmark_.mode) {
    return false;
  }
  return in_header_ ? restate() : !std::exchange(mode_waits_, true);
}

// The event decoder has room for only so many events of one header.
bool Interlude::restate() { return !in_header_ || ++restated_ < WaitingList::capacity - 1; }

}  // namespace iptng::bulk
