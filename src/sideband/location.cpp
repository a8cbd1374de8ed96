#include "sideband/location.hpp"

#include "packet/wire.hpp"

namespace iptng::sideband {
namespace {

Location opposite(Location location) {
  if (location == Location::unknown) return location;
  return location == Location::user ? Location::kernel : Location::user;
}

}  // namespace

Location location_after(const pt_event& event, Location before, uint64_t kernel_start) {
  const auto side_of = [&](uint64_t ip) {
    return ip >= kernel_start ? Location::kernel : Location::user;
  };
  const auto by = [&](uint64_t ip, Location if_suppressed = Location::unknown) {
    return event.ip_suppressed ? if_suppressed : side_of(ip);
  };

  const auto& variant = event.variant;
  switch (raw_value(event.type)) {
    case ptev_enabled: return side_of(variant.enabled.ip);
    case ptev_tip: return side_of(variant.tip.ip);
    case ptev_async_branch: return side_of(variant.async_branch.to);

    // The destination is hidden when it lies on the side that is not traced.
    case ptev_disabled: return by(variant.disabled.ip, opposite(before));
    case ptev_async_disabled:
      return by(variant.async_disabled.ip, opposite(side_of(variant.async_disabled.at)));

    // Only the kernel changes address spaces.
    case ptev_paging: return Location::kernel;
    case ptev_async_paging: return by(variant.async_paging.ip, Location::kernel);

    // Here 0 stands for an address that only a flow decoder can work out.
    case ptev_trig: return variant.trig.ip != 0 ? by(variant.trig.ip) : Location::unknown;

    case ptev_overflow: return by(variant.overflow.ip);
    case ptev_exec_mode: return by(variant.exec_mode.ip);
    case ptev_tsx: return by(variant.tsx.ip);
    case ptev_async_vmcs: return by(variant.async_vmcs.ip);
    case ptev_exstop: return by(variant.exstop.ip);
    case ptev_mwait: return by(variant.mwait.ip);
    case ptev_ptwrite: return by(variant.ptwrite.ip);
    case ptev_tick: return by(variant.tick.ip);
    case ptev_iflags: return by(variant.iflags.ip);
    case ptev_interrupt: return by(variant.interrupt.ip);
    case ptev_iret: return by(variant.iret.ip);
    case ptev_smi: return by(variant.smi.ip);
    case ptev_rsm: return by(variant.rsm.ip);
    case ptev_init: return by(variant.init.ip);
    case ptev_vmentry: return by(variant.vmentry.ip);
    case ptev_vmexit: return by(variant.vmexit.ip);
    case ptev_shutdown: return by(variant.shutdown.ip);
    case ptev_uintr: return by(variant.uintr.ip);
    case ptev_uiret: return by(variant.uiret.ip);
    case ptev_swintr: return by(variant.swintr.ip);
    case ptev_syscall: return by(variant.syscall.ip);
    default: return Location::unknown;
  }
}

}  // namespace iptng::sideband
