// perf's names for the instructions that x86::decode() tells apart.
#pragma once

#include <iptng/stream.h>

#include <span>

#include "x86/instruction.hpp"

namespace iptng::stream {

// `bytes` start with the instruction.
iptng_insn describe(const x86::Instruction& insn, std::span<const uint8_t> bytes);

constexpr bool is_near_branch(unsigned iclass) {
  return iclass == ptic_cond_jump || iclass == ptic_call || iclass == ptic_jump ||
         iclass == ptic_return;
}

// LOOP counts as a Jcc here.
constexpr iptng_op op_of_near_branch(unsigned iclass) {
  return iclass == ptic_cond_jump ? iptng_op_jcc
         : iclass == ptic_call    ? iptng_op_call
         : iclass == ptic_return  ? iptng_op_ret
                                  : iptng_op_jmp;
}

constexpr iptng_branch branch_of(x86::Successor successor) {
  switch (successor) {
    case x86::Successor::following: return iptng_branch_none;
    case x86::Successor::direct: return iptng_branch_unconditional;
    case x86::Successor::conditional: return iptng_branch_conditional;
    default: return iptng_branch_indirect;
  }
}

}  // namespace iptng::stream
