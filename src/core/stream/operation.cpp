#include "stream/operation.hpp"

#include <algorithm>

namespace iptng::stream {
namespace {

// None of these instructions has an operand that could be taken for its opcode.
iptng_op op_of_far_transfer(const x86::Instruction& insn, std::span<const uint8_t> bytes) {
  const bool ends_in_escape = bytes.size() >= 2 && bytes[bytes.size() - 2] == 0x0f;
  switch (insn.group) {
    case x86::Group::system_call: return iptng_op_syscall;
    case x86::Group::vm_entry: return iptng_op_vmentry;
    case x86::Group::uiret: return iptng_op_iret;
    case x86::Group::interrupt_return: return ends_in_escape ? iptng_op_sysret : iptng_op_iret;
    case x86::Group::software_interrupt: {
      const bool is_int1 = bytes.back() == 0xf1 && std::ranges::count(bytes, 0xcd) == 0;
      return is_int1 ? iptng_op_other : iptng_op_int;
    }
    default: break;
  }
  if (insn.iclass == ptic_far_jump) return iptng_op_jmp;
  if (insn.iclass == ptic_far_return) return iptng_op_ret;
  constexpr std::array<uint8_t, 3> vmcall = {0x0f, 0x01, 0xc1};
  const auto opcode = std::ranges::find_if(
      bytes, [](uint8_t byte) { return byte == 0x0f || byte == 0x9a || byte == 0xff; });
  return std::ranges::equal(std::span(opcode, bytes.end()), vmcall) ? iptng_op_other
                                                                    : iptng_op_call;
}

// The opcode of a conditional branch is 0f, or else the last byte but one.
bool is_loop(std::span<const uint8_t> bytes) {
  const auto before_operand = bytes.first(bytes.size() - 1);
  return before_operand.back() >= 0xe0 && before_operand.back() <= 0xe2 &&
         std::ranges::count(before_operand, 0x0f) == 0;
}

iptng_op op_of(const x86::Instruction& insn, std::span<const uint8_t> bytes) {
  if (insn.successor == x86::Successor::following) return iptng_op_other;
  if (insn.is_far_transfer()) return op_of_far_transfer(insn, bytes);
  if (insn.iclass == ptic_cond_jump && is_loop(bytes)) return iptng_op_loop;
  return op_of_near_branch(insn.iclass);
}

}  // namespace

iptng_insn describe(const x86::Instruction& insn, std::span<const uint8_t> bytes) {
  bytes = bytes.first(insn.size);
  iptng_insn result{};
  std::ranges::copy(bytes, result.raw);
  result.rel = insn.displacement;
  result.op = op_of(insn, bytes);
  result.branch = result.op == iptng_op_other ? iptng_branch_none : branch_of(insn.successor);
  result.length = insn.size;
  return result;
}

}  // namespace iptng::stream
