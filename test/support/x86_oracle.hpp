// Zydis as the judge of our lengths, classes and targets.
#pragma once

#include <Zydis/Zydis.h>
#include <fmt/format.h>

#include <stdexcept>

#include "x86/instruction.hpp"

namespace iptng::test {

class Oracle {
 public:
  explicit Oracle(pt_exec_mode mode) : mode_(mode) {
    if (mode == ptem_64bit) {
      ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    } else if (mode == ptem_32bit) {
      ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    } else {
      ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
    }
  }

  // Throws if we disagree with Zydis. Returns the size, or 0 if Zydis has no opinion.
  size_t check(std::span<const uint8_t> bytes) {
    ZydisDecodedInstruction theirs;
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&zydis_, nullptr, bytes.data(), bytes.size(), &theirs)) ||
        is_foreign(theirs)) {
      return 0;
    }
    const x86::Instruction ours = x86::decode(bytes, mode_);
    const pt_insn_class iclass = ours.iclass == ptic_ptwrite ? ptic_other : ours.iclass;
    const bool relative = iclass != ptic_other && theirs.raw.imm[0].is_relative != 0;
    const bool direct =
        ours.successor == x86::Successor::direct || ours.successor == x86::Successor::conditional;
    if (ours.size != theirs.length || iclass != class_of(theirs) || direct != relative ||
        ours.displacement != (relative ? theirs.raw.imm[0].value.s : 0)) {
      throw std::logic_error(
          fmt::format("{:02x} in mode {}", fmt::join(bytes.first(theirs.length), " "), int{mode_}));
    }
    ++checked_;
    return theirs.length;
  }

  [[nodiscard]] size_t checked() const { return checked_; }

 private:
  // No processor with PT has 3DNow!, XOP or the Knights Corner instructions.
  static bool is_foreign(const ZydisDecodedInstruction& insn) {
    return insn.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
           insn.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
           insn.mnemonic == ZYDIS_MNEMONIC_JKZD || insn.mnemonic == ZYDIS_MNEMONIC_JKNZD;
  }

  static pt_insn_class class_of(const ZydisDecodedInstruction& insn) {
    const bool far = insn.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    switch (insn.mnemonic) {
      case ZYDIS_MNEMONIC_CALL: return far ? ptic_far_call : ptic_call;
      case ZYDIS_MNEMONIC_JMP: return far ? ptic_far_jump : ptic_jump;
      case ZYDIS_MNEMONIC_RET: return far ? ptic_far_return : ptic_return;
      case ZYDIS_MNEMONIC_INT:
      case ZYDIS_MNEMONIC_INT1:
      case ZYDIS_MNEMONIC_INT3:
      case ZYDIS_MNEMONIC_INTO:
      case ZYDIS_MNEMONIC_SYSCALL:
      case ZYDIS_MNEMONIC_SYSENTER:
      case ZYDIS_MNEMONIC_VMCALL: return ptic_far_call;
      case ZYDIS_MNEMONIC_IRET:
      case ZYDIS_MNEMONIC_IRETD:
      case ZYDIS_MNEMONIC_IRETQ:
      case ZYDIS_MNEMONIC_SYSRET:
      case ZYDIS_MNEMONIC_SYSEXIT:
      case ZYDIS_MNEMONIC_VMLAUNCH:
      case ZYDIS_MNEMONIC_VMRESUME:
      case ZYDIS_MNEMONIC_UIRET: return ptic_far_return;
      case ZYDIS_MNEMONIC_XBEGIN:
      case ZYDIS_MNEMONIC_XEND: return ptic_other;
      default: return insn.meta.category == ZYDIS_CATEGORY_COND_BR ? ptic_cond_jump : ptic_other;
    }
  }

  pt_exec_mode mode_;
  ZydisDecoder zydis_{};
  size_t checked_ = 0;
};

}  // namespace iptng::test
