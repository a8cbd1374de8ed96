// Making events, and the address that most of them have.
#pragma once

#include <intel-pt.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "platform/compiler.hpp"

namespace iptng {

// Clears every byte, padding included.
inline pt_event& reset(pt_event& event, pt_event_type type) {
  std::memset(&event, 0, sizeof event);
  event.type = type;
  return event;
}

// For an event that was filled a moment ago. A load that is wider than the stores before it would
// have to wait until they are all done.
inline void copy_event(const pt_event& from, pt_event& to) {
  for (size_t offset = 0; offset < sizeof from; offset += sizeof(size_t)) {
    size_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(&from) + offset, sizeof word);
    word = opaque(word);
    std::memcpy(reinterpret_cast<char*>(&to) + offset, &word, sizeof word);
  }
}

// By type, the offset of the field that ip_suppressed is about; 0 if there is none.
inline constexpr auto address_offsets = [] {
  std::array<uint8_t, ptev_syscall + 1> offsets{};
#define IPTNG_ADDRESS(name, field) offsets[ptev_##name] = offsetof(pt_event, variant.name.field)
  IPTNG_ADDRESS(async_branch, to);
  IPTNG_ADDRESS(async_disabled, ip);
  IPTNG_ADDRESS(async_paging, ip);
  IPTNG_ADDRESS(async_vmcs, ip);
  IPTNG_ADDRESS(disabled, ip);
  IPTNG_ADDRESS(enabled, ip);
  IPTNG_ADDRESS(exec_mode, ip);
  IPTNG_ADDRESS(exstop, ip);
  IPTNG_ADDRESS(iflags, ip);
  IPTNG_ADDRESS(init, ip);
  IPTNG_ADDRESS(interrupt, ip);
  IPTNG_ADDRESS(iret, ip);
  IPTNG_ADDRESS(mwait, ip);
  IPTNG_ADDRESS(overflow, ip);
  IPTNG_ADDRESS(ptwrite, ip);
  IPTNG_ADDRESS(shutdown, ip);
  IPTNG_ADDRESS(smi, ip);
  IPTNG_ADDRESS(swintr, ip);
  IPTNG_ADDRESS(syscall, ip);
  IPTNG_ADDRESS(tick, ip);
  IPTNG_ADDRESS(tip, ip);
  IPTNG_ADDRESS(trig, ip);
  IPTNG_ADDRESS(tsx, ip);
  IPTNG_ADDRESS(uintr, ip);
  IPTNG_ADDRESS(uiret, ip);
  IPTNG_ADDRESS(vmentry, ip);
  IPTNG_ADDRESS(vmexit, ip);
#undef IPTNG_ADDRESS
  return offsets;
}();

// Nothing if the event's type has no address, or it is suppressed.
inline std::optional<uint64_t> address_of(const pt_event& event) {
  const size_t offset = address_offsets[event.type];
  if (offset == 0 || event.ip_suppressed) return std::nullopt;
  uint64_t address = 0;
  std::memcpy(&address, reinterpret_cast<const char*>(&event) + offset, sizeof address);
  return address;
}

// Does nothing if the event's type has no address.
inline void set_address(pt_event& event, const std::optional<uint64_t>& address) {
  const size_t offset = address_offsets[event.type];
  if (offset == 0) return;
  const uint64_t value = address.value_or(0);
  std::memcpy(reinterpret_cast<char*>(&event) + offset, &value, sizeof value);
  event.ip_suppressed = !address;
}

inline void describe_tsx(pt_event& event, const pt_packet_mode_tsx& packet) {
  event.variant.tsx.speculative = packet.intx;
  event.variant.tsx.aborted = packet.abrt;
}

}  // namespace iptng
