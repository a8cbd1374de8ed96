// The length, class and target of one x86 instruction.
//
// This measures and does not validate: almost any bytes are some instruction. A trace reaches
// undefined encodings only when the image is wrong, and then the trace soon stops fitting. In
// return, instructions newer than this code are measured correctly as long as they follow their
// map's rules.
#pragma once

#include <intel-pt.h>

#include <cstdint>
#include <span>

namespace iptng::x86 {

// Where execution goes next. The last three need trace.
enum class Successor : uint8_t {
  following,    // The next address.
  direct,       // The target in the instruction.
  conditional,  // One of those two.
  near_return,  // Behind the last call, or an address in the trace.
  indirect,     // An address in the trace.
};

// Instructions that events single out, beyond what their class says.
enum class Group : uint8_t {
  none,
  mov_to_cr3,
  vmptrld,
  interrupt_return,
  vm_entry,
  uiret,
  software_interrupt,
  system_call,
};

struct Instruction {
  int32_t displacement = 0;  // Of a direct or conditional branch.
  uint8_t size = 0;          // 0 if the bytes are not an instruction.
  pt_insn_class iclass : 8 = ptic_unknown;
  Successor successor = Successor::following;
  Group group = Group::none;

  [[nodiscard]] bool needs_trace() const { return successor >= Successor::conditional; }

  [[nodiscard]] bool is_far_transfer() const {
    return iclass == ptic_far_call || iclass == ptic_far_return || iclass == ptic_far_jump;
  }

  // A call to the next address only reads the instruction pointer, and the processor's own stack
  // for return compression ignores it.
  [[nodiscard]] bool pushes_return_address() const {
    return iclass == ptic_call && (successor != Successor::direct || displacement != 0);
  }

  [[nodiscard]] uint64_t following(uint64_t ip) const { return ip + size; }

  // The following address if this is no direct branch. As in libipt, and unlike in the processor,
  // the sum does not wrap in 16-bit or 32-bit mode.
  [[nodiscard]] uint64_t target(uint64_t ip) const {
    return following(ip) + static_cast<uint64_t>(displacement);
  }
};

// Decodes the instruction at the start of `bytes`, and reads nothing beyond them. The size is 0 if
// it is invalid or does not fit.
Instruction decode(std::span<const uint8_t> bytes, pt_exec_mode mode);

}  // namespace iptng::x86
