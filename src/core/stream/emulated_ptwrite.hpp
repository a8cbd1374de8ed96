// On a processor without PTWRITE, a program can write a value into the trace as the outcomes of 64
// conditional branches. It marks the place with a jump over some bytes that perf knows.
#pragma once

#include <iptng/stream.h>

#include <span>
#include <string_view>

namespace iptng::stream {

inline constexpr std::string_view ptwrite_mark = "\x0f\x0bperf,ptwrite  ";

inline bool may_jump_over_ptwrite_mark(const iptng_insn& insn) {
  return insn.op == iptng_op_jmp && insn.branch == iptng_branch_unconditional &&
         insn.rel == std::ssize(ptwrite_mark);
}

inline bool is_ptwrite_mark(std::span<const uint8_t> code) {
  return std::string_view(reinterpret_cast<const char*>(code.data()), code.size())
      .starts_with(ptwrite_mark);
}

}  // namespace iptng::stream
