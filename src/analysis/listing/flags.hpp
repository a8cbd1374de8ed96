// What kind of branch or instruction a state is, in perf's terms.
#pragma once

#include <iptng/stream.h>

#include <array>
#include <string>

namespace iptng::analysis::listing {

namespace flag {
enum : uint32_t {
  branch = 1 << 0,
  call = 1 << 1,
  ret = 1 << 2,
  conditional = 1 << 3,
  system = 1 << 4,
  async = 1 << 5,
  interrupt = 1 << 6,
  abort = 1 << 7,
  trace_begin = 1 << 8,
  trace_end = 1 << 9,
  in_transaction = 1 << 10,
  vm_entry = 1 << 11,
  vm_exit = 1 << 12,
  interrupts_off = 1 << 13,
  interrupts_toggled = 1 << 14,

  all = (1 << 15) - 1
};
}  // namespace flag

// Of an instruction, by its iptng_op. Which comes next cannot be predicted, so this beats a switch.
extern const std::array<uint16_t, 256> flags_by_op;

// The last two flags are set only if the processor reports the interrupt flag.
uint32_t flags_of(const iptng_state& state, bool has_event_trace);

// As "jcc" or "tr end  syscall". Flags that have no name give their letters.
std::string flags_text(uint32_t flags);

}  // namespace iptng::analysis::listing
