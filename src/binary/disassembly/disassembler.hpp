// Zydis, set up to write as XED does.
#pragma once

#include <Zydis/Zydis.h>
#include <intel-pt.h>

#include <array>
#include <span>
#include <string>

namespace iptng::disassembly {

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

  // "(bad)" if Zydis rejects the bytes.
  [[nodiscard]] std::string text(std::span<const uint8_t> bytes, pt_exec_mode mode,
                                 uint64_t ip) const {
    const Disassembled decoded(bytes, mode);
    return decoded.rejected() ? "(bad)" : text(decoded, ip);
  }

 private:
  ZydisFormatter formatter_{};
};

}  // namespace iptng::disassembly
