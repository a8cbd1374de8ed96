#include "bulk/untraced_span.hpp"

#include <utility>

namespace iptng::bulk {

bool skip_untraced_span(const Job& job, const WalkBounds& bounds, HeaderReader& headers,
                        Bookmark& bookmark, Asid& asid) {
  Position& at = bookmark.position;
  bool mode_waits = false;  // A MODE.Exec has come, and waits for the TIP.PGE.
  for (pt_packet packet;;) {
    at = skip_pads(at, job.config.end);
    if (is_psb(at, job.config.end)) {
      if (mode_waits || !headers.read(bookmark, asid) || bookmark.last_ip.known()) return false;
      continue;
    }
    if (!read_packet(job.config, at, packet)) return false;
    const auto& in = packet.payload;
    switch (packet.type) {
      case ppt_tip_pge: return bookmark.last_ip.update(in.ip).has_value();
      case ppt_mode:
        if (in.mode.leaf == pt_mol_tsx) break;
        if (!keeps_mode(in.mode, bookmark) || std::exchange(mode_waits, true)) return false;
        break;
      case ppt_pip:
        if (job.switches.empty()) asid.cr3 = in.pip.cr3;
        break;
      case ppt_vmcs:
        if (job.switches.empty()) asid.vmcs = in.vmcs.base;
        break;
      default:
        if (!is_timing(packet.type) || !keep_time(bookmark.timing, packet, bounds.period))
          return false;
    }
  }
}

}  // namespace iptng::bulk
