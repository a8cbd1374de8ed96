// What follows each opcode, and which opcodes need a closer look to be classified.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace iptng::x86 {

enum class ModRm : uint8_t {
  none,
  full,  // With a SIB byte and a displacement as it says.
  bare,  // The byte alone, whatever it says.
};

// The bytes that end an instruction. The first five are their own count.
enum class Tail : uint8_t {
  none,
  one,
  two,
  three,
  four,
  z,            // The operand size, but at most 4.
  far_pointer,  // z and a segment.
  v,            // The operand size.
  address,      // The address size.
  relative,     // z, but always 4 in 64-bit mode.
  test_byte,    // One for /0 and /1.
  test_z,       // z for /0 and /1.
  mov_z,        // z for /0, and for /7 without a displacement (XBEGIN).
  sse4a,        // Two with a 66 or F2 prefix (EXTRQ, INSERTQ).
};

struct Form {
  ModRm modrm : 2 = ModRm::none;
  Tail tail : 4 = Tail::none;
  bool notable : 1 = false;  // It may be a branch, or in a group.
};

class OpcodeMap {
  // These come first, because Clang evaluates a member template only after its definition.
  static constexpr unsigned hex(std::string_view text, size_t at) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    return static_cast<unsigned>(digits.find(text[at]) * 16 + digits.find(text[at + 1]));
  }

  template <class Change>
  constexpr OpcodeMap change(std::string_view opcodes, Change apply) {
    for (size_t at = 0; at < opcodes.size(); at += 3) {
      const unsigned first = hex(opcodes, at);
      if (opcodes.substr(at + 2, 1) == "-") at += 3;
      for (unsigned opcode = first; opcode <= hex(opcodes, at); ++opcode) apply(forms_.at(opcode));
    }
    return *this;
  }

 public:
  // `opcodes` is a list in hex, such as "0D 10-1F".
  constexpr OpcodeMap modrm(ModRm modrm, std::string_view opcodes) {
    return change(opcodes, [=](Form& form) { form.modrm = modrm; });
  }
  constexpr OpcodeMap tail(Tail tail, std::string_view opcodes) {
    return change(opcodes, [=](Form& form) { form.tail = tail; });
  }
  constexpr OpcodeMap notable(std::string_view opcodes) {
    return change(opcodes, [](Form& form) { form.notable = true; });
  }

  constexpr Form operator[](uint8_t opcode) const { return forms_[opcode]; }

 private:
  std::array<Form, 256> forms_{};
};

namespace maps {

inline constexpr OpcodeMap one_byte =
    OpcodeMap{}
        .modrm(ModRm::full, "00-03 08-0B 10-13 18-1B 20-23 28-2B 30-33 38-3B 62 63 69 6B 80-8F")
        .modrm(ModRm::full, "C0 C1 C4-C7 D0-D3 D8-DF F6 F7 FE FF")
        .tail(Tail::one, "04 0C 14 1C 24 2C 34 3C 6A 6B 70-7F 80 82 83 A8 B0-B7")
        .tail(Tail::one, "C0 C1 C6 CD D4 D5 E0-E7 EB")
        .tail(Tail::two, "C2 CA")
        .tail(Tail::three, "C8")
        .tail(Tail::z, "05 0D 15 1D 25 2D 35 3D 68 69 81 A9")
        .tail(Tail::far_pointer, "9A EA")
        .tail(Tail::v, "B8-BF")
        .tail(Tail::address, "A0-A3")
        .tail(Tail::relative, "E8 E9")
        .tail(Tail::test_byte, "F6")
        .tail(Tail::test_z, "F7")
        .tail(Tail::mov_z, "C7")
        .notable("70-7F 9A A1 C2 C3 CA-CF E0-E3 E8-EB F1 FF");

inline constexpr OpcodeMap vex_1 =
    OpcodeMap{}
        .modrm(ModRm::full, "00-03 0D 10-1F 28-2F 40-76 78 79 7C-7F 90-9F A3-A5 AB-C7 D0-FF")
        .modrm(ModRm::bare, "20-23 A6 A7")
        .tail(Tail::one, "70-73 C2 C4-C6");

inline constexpr OpcodeMap two_byte = OpcodeMap{vex_1}
                                          .tail(Tail::one, "A4 AC BA")
                                          .tail(Tail::sse4a, "78")
                                          .tail(Tail::relative, "80-8F")
                                          .notable("01 05 07 22 34 35 80-8F AE C7");

inline constexpr OpcodeMap opcode_only{};
inline constexpr OpcodeMap modrm_only = OpcodeMap{}.modrm(ModRm::full, "00-FF");
inline constexpr OpcodeMap modrm_and_byte = OpcodeMap{modrm_only}.tail(Tail::one, "00-FF");
inline constexpr OpcodeMap modrm_and_dword = OpcodeMap{modrm_only}.tail(Tail::four, "00-FF");
inline constexpr OpcodeMap evex_1 = OpcodeMap{modrm_only}.tail(Tail::one, "70-73 C2 C4-C6");

// APX: legacy instructions with a new destination or without flags.
inline constexpr OpcodeMap evex_4 = OpcodeMap{modrm_only}
                                        .tail(Tail::one, "24 2C 6B 80 83 C0 C1 D4")
                                        .tail(Tail::z, "69 81")
                                        .tail(Tail::test_byte, "F6")
                                        .tail(Tail::test_z, "F7");

// By the map number in the prefix. Null is invalid.
inline constexpr std::array<const OpcodeMap*, 32> vex = {
    nullptr,      &vex_1,      &modrm_only,  &modrm_and_byte,
    &opcode_only, &modrm_only, &opcode_only, &modrm_and_dword};
inline constexpr std::array<const OpcodeMap*, 8> evex = {
    nullptr, &evex_1,     &modrm_only, &modrm_and_byte,
    &evex_4, &modrm_only, &modrm_only, &modrm_and_dword};

}  // namespace maps

// The size of a full ModRM part, less the displacement that its SIB byte may call for.
constexpr uint8_t modrm_size(uint8_t modrm, bool address_16) {
  const int mod = modrm >> 6;
  const int rm = modrm & 7;
  if (mod == 3) return 1;
  const int wide = address_16 ? 2 : 4;
  const bool absolute = mod == 0 && rm == (address_16 ? 6 : 5);
  const int displacement = mod == 2 || absolute ? wide : mod;
  const int sib = !address_16 && rm == 4 ? 1 : 0;
  return static_cast<uint8_t>(1 + sib + displacement);
}

inline constexpr auto modrm_sizes = [] {
  std::array<std::array<uint8_t, 256>, 2> sizes{};
  for (unsigned modrm = 0; modrm < 256; ++modrm) {
    sizes[0][modrm] = modrm_size(static_cast<uint8_t>(modrm), false);
    sizes[1][modrm] = modrm_size(static_cast<uint8_t>(modrm), true);
  }
  return sizes;
}();

}  // namespace iptng::x86
