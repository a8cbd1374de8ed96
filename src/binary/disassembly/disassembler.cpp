#include "disassembly/disassembler.hpp"

#include <fmt/core.h>

namespace iptng::disassembly {
namespace {

ZydisDecoder decoder_for(pt_exec_mode mode) {
  ZydisDecoder decoder;
  if (mode == ptem_64bit) {
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  } else if (mode == ptem_32bit) {
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
  } else {
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
  }
  // Without MPX, which processors have dropped, all forms of its opcodes are valid NOPs.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
  return decoder;
}

std::string_view status_name(ZyanStatus status) {
  switch (status) {
    case ZYDIS_STATUS_NO_MORE_DATA: return "NO_MORE_DATA";
    case ZYDIS_STATUS_INSTRUCTION_TOO_LONG: return "INSTRUCTION_TOO_LONG";
    case ZYDIS_STATUS_BAD_REGISTER: return "BAD_REGISTER";
    case ZYDIS_STATUS_ILLEGAL_LOCK: return "ILLEGAL_LOCK";
    case ZYDIS_STATUS_ILLEGAL_LEGACY_PFX: return "ILLEGAL_LEGACY_PFX";
    case ZYDIS_STATUS_ILLEGAL_REX: return "ILLEGAL_REX";
    case ZYDIS_STATUS_INVALID_MAP: return "INVALID_MAP";
    case ZYDIS_STATUS_MALFORMED_EVEX: return "MALFORMED_EVEX";
    case ZYDIS_STATUS_MALFORMED_MVEX: return "MALFORMED_MVEX";
    case ZYDIS_STATUS_INVALID_MASK: return "INVALID_MASK";
    default: return "DECODING_ERROR";
  }
}

}  // namespace

Disassembled::Disassembled(std::span<const uint8_t> bytes, pt_exec_mode mode) {
  const ZydisDecoder decoder = decoder_for(mode);
  status =
      ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction, operands.data());
  // Zydis takes EVEX with a clear U bit for Knights Corner's MVEX. APX has given that bit a use.
  if (!rejected() && instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX) {
    status = ZYDIS_STATUS_MALFORMED_EVEX;
  }
}

std::string Disassembled::error() const {
  return fmt::format("({}) {}", ZYAN_STATUS_CODE(status), status_name(status));
}

Formatter::Formatter(bool att) {
  ZydisFormatterInit(&formatter_, att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
  const auto set = [this](ZydisFormatterProperty property, ZyanUPointer value) {
    ZydisFormatterSetProperty(&formatter_, property, value);
  };
  set(ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
  set(ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
  set(ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto padding :
       {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
    set(padding, ZYDIS_PADDING_DISABLED);
  }
}

std::string Formatter::text(const Disassembled& decoded, uint64_t ip) const {
  std::array<char, 256> text{};
  ZydisFormatterFormatInstruction(&formatter_, &decoded.instruction, decoded.operands.data(),
                                  decoded.instruction.operand_count_visible, text.data(),
                                  text.size(), ip, nullptr);
  return text.data();
}

}  // namespace iptng::disassembly
