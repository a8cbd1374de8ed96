// Where in the sequence of instructions an event belongs.
#pragma once

#include <intel-pt.h>

#include <cstdint>

#include "x86/instruction.hpp"

namespace iptng {

struct Placement {
  enum class Kind : uint8_t {
    immediate,      // Wherever the position is.
    before,         // Before the instruction at `address`.
    after,          // After the instruction at `address`.
    after_group,    // After the next instruction that can cause the event.
    after_disable,  // After the instruction that turned tracing off.
    counted,        // A number of instructions after the last place that the trace named.
  };

  Kind kind = Kind::immediate;
  uint64_t address = 0;
};

Placement placement_of(const pt_event& event, bool tracing);

// Whether `insn` can cause an event of this type, for an event that is placed after_group.
bool can_cause(const x86::Instruction& insn, pt_event_type type);

// Whether `address` lies outside the ranges that the recording was limited to.
bool is_filtered_out(const pt_conf_addr_filter& filter, uint64_t address);

}  // namespace iptng
