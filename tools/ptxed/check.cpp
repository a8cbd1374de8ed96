#include "ptxed/check.hpp"

#include <algorithm>

#include "common/trace.hpp"
#include "ptxed/newer_instructions.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::ptxed {
namespace {

std::string_view class_name(pt_insn_class iclass) {
  switch (iclass) {
    case ptic_unknown: break;
    case ptic_other: return "other";
    case ptic_call: return "near call";
    case ptic_return: return "near return";
    case ptic_jump: return "near jump";
    case ptic_cond_jump: return "cond jump";
    case ptic_far_call: return "far call";
    case ptic_far_return: return "far return";
    case ptic_far_jump: return "far jump";
    case ptic_ptwrite: return "ptwrite";
    case ptic_indirect: return "indirect";
  }
  return "unknown";
}

// By name, because Zydis' categories cut across ours, and its versions differ in their mnemonics.
pt_insn_class class_of(std::string_view mnemonic, bool far) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), mnemonic) != names.end();
  };
  if (is({"call"})) return far ? ptic_far_call : ptic_call;
  if (is({"ret"})) return far ? ptic_far_return : ptic_return;
  if (is({"jmp", "jmpabs"})) return far ? ptic_far_jump : ptic_jump;
  if (mnemonic.starts_with('j') || mnemonic.starts_with("loop")) return ptic_cond_jump;
  if (is({"int", "int1", "int3", "into", "syscall", "sysenter", "vmcall"})) return ptic_far_call;
  if (is({"iret", "iretd", "iretq", "sysret", "sysexit", "uiret", "erets", "eretu", "vmlaunch",
          "vmresume"})) {
    return ptic_far_return;
  }
  return is({"ptwrite"}) ? ptic_ptwrite : ptic_other;
}

bool fits(pt_insn_class reported, pt_insn_class expected) {
  if (reported == ptic_indirect) {
    return expected != ptic_other && expected != ptic_cond_jump && expected != ptic_ptwrite;
  }
  return reported == expected || reported == ptic_unknown;
}

struct Opinion {
  std::string problem = {};  // If there is one, the rest is not known.
  uint64_t next = 0;         // Where a block goes on.
  pt_insn_class iclass = ptic_unknown;
  std::string_view mnemonic = "unknown";
};

Opinion examine(const Fetched& fetched, pt_exec_mode mode, uint64_t ip) {
  if (fetched.status < 0) return {fmt::format("fetch error: {}", error_text(fetched.status))};
  const Disassembled decoded(fetched.bytes(), mode);
  if (decoded.rejected()) {
    const x86::Instruction own = x86::decode(fetched.bytes(), mode);
    if (own.size == 0 || !is_newer_instruction(fetched.bytes(), mode)) {
      return {"xed error: " + decoded.error()};
    }
    return {.next = own.target(ip), .iclass = own.iclass};
  }

  const ZydisDecodedInstruction& instruction = decoded.instruction;
  const std::string_view mnemonic = ZydisMnemonicGetString(instruction.mnemonic);
  const auto iclass = class_of(mnemonic, instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR);
  const auto& immediate = instruction.raw.imm[0];
  const bool direct = (iclass == ptic_call || iclass == ptic_jump) && immediate.is_relative;
  return {.next = ip + instruction.length + (direct ? immediate.value.u : 0),
          .iclass = iclass,
          .mnemonic = mnemonic};
}

}  // namespace

std::vector<Finding> check_block(const pt_block& block, const Code& code) {
  std::vector<Finding> findings;
  if (block.isid <= 0) findings.push_back({block.ip, "check error: bad isid"});

  uint64_t ip = block.ip;
  Opinion last{.next = ip};
  for (unsigned count = 0; count < block.ninsn; ++count) {
    ip = last.next;
    last = examine(code.fetch(block, ip), block.mode, ip);
    if (!last.problem.empty()) {
      findings.push_back({ip, last.problem});
      return findings;
    }
  }
  if (ip != block.end_ip) {
    findings.push_back({ip, fmt::format("error: did not reach end: {:x}", block.end_ip)});
  }
  if (!fits(block.iclass, last.iclass)) {
    findings.push_back({ip, fmt::format("iclass error: iclass: {}, xed iclass: {}",
                                        class_name(block.iclass), last.mnemonic)});
  }
  return findings;
}

}  // namespace iptng::tools::ptxed
