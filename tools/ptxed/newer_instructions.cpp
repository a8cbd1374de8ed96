// Telling the instructions that Zydis 4.0 has not heard of from those that no processor has.
//
// --check must report the second kind only. The first is recognised by opcode; for REX2 and EVEX,
// to which APX and AVX10 add in every map, by the prefix alone.
#include <algorithm>

#include "ptxed/newer_instructions.hpp"

namespace iptng::tools::ptxed {
namespace {

bool is_one_of(uint8_t byte, std::initializer_list<uint8_t> set) {
  return std::find(set.begin(), set.end(), byte) != set.end();
}

bool is_newer_vex(unsigned map, uint8_t opcode) {
  switch (map) {
    case 2:
      return is_one_of(opcode, {0x48, 0x4a, 0x5c, 0x5f, 0x6b, 0x6c, 0x6e, 0x6f}) ||  // AMX
             is_one_of(opcode, {0x50, 0x51, 0xd2, 0xd3}) ||  // AVX-VNNI-INT8 and -INT16
             is_one_of(opcode, {0x72, 0xb0, 0xb1}) ||        // AVX-NE-CONVERT
             is_one_of(opcode, {0xb4, 0xb5}) ||              // AVX-IFMA
             is_one_of(opcode, {0xcb, 0xcc, 0xcd, 0xda}) ||  // SHA512, SM3, SM4
             (opcode & 0xf0) == 0xe0;                        // CMPccXADD
    case 3: return opcode == 0xde;                           // SM3
    case 5: return opcode == 0xfd;                           // AMX-FP8
    case 7: return is_one_of(opcode, {0xf6, 0xf8});          // MSRs named by an immediate
    default: return false;
  }
}

// By the two bytes behind 0F.
bool is_newer_escaped(uint8_t opcode, uint8_t next, bool repeat_prefix) {
  switch (opcode) {
    case 0x00: return repeat_prefix && (next >> 3 & 7) == 6;  // LKGS
    case 0x01:  // ERETS, ERETU; WRMSRNS, RDMSRLIST, WRMSRLIST; PBNDKB
      return is_one_of(next, {0xca, 0xc6, 0xc7});
    case 0x38:  // MOVRS; RAO-INT; URDMSR, UWRMSR
      return is_one_of(next, {0x8a, 0x8b, 0xfc}) || (repeat_prefix && next == 0xf8);
    default: return false;
  }
}

}  // namespace

bool is_newer_instruction(std::span<const uint8_t> bytes, pt_exec_mode mode) {
  const bool long_mode = mode == ptem_64bit;
  size_t start = 0;
  const auto at = [&](size_t index) {
    return start + index < bytes.size() ? bytes[start + index] : uint8_t{0};
  };

  bool repeat = false;
  bool lock = false;
  bool rex = false;
  bool bars_vector = false;  // A prefix that VEX and EVEX do not allow.
  for (;; ++start) {
    const uint8_t byte = at(0);
    if (is_one_of(byte, {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67})) continue;
    const bool is_rex = long_mode && (byte & 0xf0) == 0x40;
    if (!is_rex && !is_one_of(byte, {0x66, 0xf0, 0xf2, 0xf3})) break;
    repeat |= byte >= 0xf2;
    lock |= byte == 0xf0;
    rex |= is_rex;
    bars_vector = true;
  }

  const bool vector = !bars_vector && (long_mode || at(1) >= 0xc0);
  switch (at(0)) {
    case 0x0f: return !lock && is_newer_escaped(at(1), at(2), repeat);
    case 0x62: return vector;
    case 0xc4: return vector && is_newer_vex(at(1) & 0x1fU, at(3));
    case 0xd5: return long_mode && !rex;
    case 0xd6: return !lock;  // UDB
    default: return false;
  }
}

}  // namespace iptng::tools::ptxed
