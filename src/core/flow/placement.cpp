#include "flow/placement.hpp"

#include <array>
#include <cstring>

#include "event/event.hpp"

namespace iptng {

Placement placement_of(const pt_event& event, bool tracing) {
  using enum Placement::Kind;
  const std::optional<uint64_t> ip = address_of(event);
  const auto at_ip = [&](Placement::Kind kind, Placement::Kind without_ip) {
    return ip ? Placement{kind, *ip} : Placement{without_ip};
  };
  switch (event.type) {
    case ptev_disabled: return {event.status_update ? immediate : after_disable};
    case ptev_async_disabled: return {before, event.variant.async_disabled.at};
    case ptev_async_branch: return {before, event.variant.async_branch.from};
    case ptev_async_paging:
    case ptev_async_vmcs:
    case ptev_tsx: return at_ip(before, immediate);
    default: break;
  }
  if (!tracing) return {immediate};
  switch (event.type) {
    case ptev_exec_mode:
    case ptev_iflags:
    case ptev_exstop:
    case ptev_mwait:
    case ptev_interrupt:
    case ptev_smi:
    case ptev_init:
    case ptev_vmexit:
    case ptev_shutdown:
    case ptev_uintr: return at_ip(before, immediate);
    case ptev_swintr:
    case ptev_syscall: return at_ip(before, after_group);
    case ptev_paging:
    case ptev_vmcs:
    case ptev_ptwrite:
    case ptev_iret:
    case ptev_vmentry:
    case ptev_uiret: return at_ip(after, after_group);
    case ptev_trig: return at_ip(ip == 0U ? counted : before, immediate);
    default: return {immediate};
  }
}

bool can_cause(const x86::Instruction& insn, pt_event_type type) {
  using x86::Group;
  switch (type) {
    case ptev_paging: return insn.group == Group::mov_to_cr3 || insn.is_far_transfer();
    case ptev_vmcs: return insn.group == Group::vmptrld || insn.is_far_transfer();
    case ptev_ptwrite: return insn.iclass == ptic_ptwrite;
    case ptev_iret: return insn.group == Group::interrupt_return;
    case ptev_vmentry: return insn.group == Group::vm_entry;
    case ptev_uiret: return insn.group == Group::uiret;
    case ptev_swintr: return insn.group == Group::software_interrupt;
    case ptev_syscall: return insn.group == Group::system_call;
    default: return false;
  }
}

bool is_filtered_out(const pt_conf_addr_filter& filter, uint64_t address) {
  constexpr uint64_t trace_range = 1;
  constexpr uint64_t stop_range = 2;
  struct Bounds {
    uint64_t first, last;
  };
  std::array<Bounds, 8> ranges{};
  std::memcpy(ranges.data(), reinterpret_cast<const char*>(&filter) + sizeof filter.config,
              sizeof ranges);

  bool limited = false;
  bool included = false;
  uint64_t kinds = filter.config.addr_cfg;
  for (const Bounds& range : ranges) {
    const uint64_t kind = kinds & 0xf;
    kinds >>= 4;
    const bool inside = range.first <= address && address <= range.last;
    if (kind == stop_range && inside) return true;
    limited = limited || kind == trace_range;
    included = included || (kind == trace_range && inside);
  }
  return limited && !included;
}

}  // namespace iptng
