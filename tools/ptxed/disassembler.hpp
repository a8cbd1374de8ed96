// Zydis, set up to write as XED does.
#pragma once

#include <Zydis/Zydis.h>
#include <intel-pt.h>

#include <array>
#include <span>
#include <string>

namespace iptng::tools::ptxed {

// One instruction as Zydis sees it. An unknown mode counts as 16-bit.
struct Disassembled {
  Disassembled(std::span<const uint8_t> bytes, pt_exec_mode mode);

  [[nodiscard]] bool rejected() const { return ZYAN_FAILED(status); }

  // Why it was rejected: "(code) NAME".
  [[nodiscard]] std::string error() const;

  ZyanStatus status;
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

class Formatter {
 public:
  explicit Formatter(bool att);

  [[nodiscard]] std::string text(const Disassembled& decoded, uint64_t ip) const;

 private:
  ZydisFormatter formatter_{};
};

// Whether bytes that Zydis rejects belong to an extension that came after Zydis 4.0.
bool is_newer_instruction(std::span<const uint8_t> bytes, pt_exec_mode mode);

}  // namespace iptng::tools::ptxed
