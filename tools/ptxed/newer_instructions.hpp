#pragma once

#include "disassembly/disassembler.hpp"

namespace iptng::tools::ptxed {

using disassembly::Disassembled;

// Whether bytes that Zydis rejects belong to an extension that came after Zydis 4.0.
bool is_newer_instruction(std::span<const uint8_t> bytes, pt_exec_mode mode);

}  // namespace iptng::tools::ptxed
