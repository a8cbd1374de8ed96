#include "x86/instruction.hpp"

#include <fmt/format.h>
#include <link.h>

#include <bit>
#include <random>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/x86_oracle.hpp"

namespace iptng::test {
namespace {

using x86::Group;
using x86::Successor;

x86::Instruction decode(std::string_view bytes, pt_exec_mode mode = ptem_64bit) {
  return x86::decode(hex(bytes), mode);
}

// Whether the bytes are exactly one instruction of this class.
bool is(pt_insn_class iclass, std::string_view bytes, pt_exec_mode mode = ptem_64bit) {
  const x86::Instruction insn = decode(bytes, mode);
  return insn.size == hex(bytes).size() && insn.iclass == iclass;
}

}  // namespace

TEST_CASE("generated encodings agree with Zydis") {
  const pt_exec_mode mode = GENERATE(ptem_16bit, ptem_32bit, ptem_64bit);
  Oracle oracle(mode);
  std::mt19937 random(5);
  for (const char* prefixes :
       {"", "66", "67", "f2", "f3", "66 67", "48", "66 48", "48 66", "2e f0"}) {
    for (const char* escape : {"", "0f", "0f 38", "0f 3a", "c5 f8", "c5 f9", "c4 e1 fb", "c4 e2 79",
                               "c4 e3 79", "62 f1 7c 08", "62 f2 fd 48", "62 f3 7d 48",
                               "62 f5 7c 08", "62 f6 7d 08", "c4", "c5", "62"}) {
      Bytes bytes = hex(std::string(prefixes) + escape);
      const size_t opcode_at = bytes.size();
      bytes.resize(pt_max_insn_size);
      for (unsigned i = 0; i < 256 * 12; ++i) {
        for (size_t at = opcode_at; at < opcode_at + 6; ++at)
          bytes[at] = static_cast<uint8_t>(random());
        bytes[opcode_at] = static_cast<uint8_t>(i);
        oracle.check(bytes);
      }
    }
  }
  CHECK(oracle.checked() > 50000);
}

#if defined(__x86_64__)
TEST_CASE("all of libc and libstdc++ agrees with Zydis") {
  struct Search {
    std::string_view name;
    std::vector<std::span<const uint8_t>> segments;
  } search{GENERATE("/libc.so", "/libstdc++.so"), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* context) {
        auto& [name, segments] = *static_cast<Search*>(context);
        if (std::string_view(library->dlpi_name).find(name) == std::string_view::npos) return 0;
        for (const auto& header : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
          segments.emplace_back(std::bit_cast<const uint8_t*>(library->dlpi_addr + header.p_vaddr),
                                header.p_filesz);
        }
        return 0;
      },
      &search);

  Oracle oracle(ptem_64bit);
  for (std::span<const uint8_t> code : search.segments) {
    while (!code.empty()) code = code.subspan(std::max<size_t>(oracle.check(code), 1));
  }
  CHECK(oracle.checked() > 100000);
}
#endif

TEST_CASE("an instruction needs all its bytes and no others") {
  std::mt19937 random(6);
  for (int round = 0; round < 20000; ++round) {
    Bytes bytes(32);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
    const auto mode = static_cast<pt_exec_mode>(round % 4);
    const uint8_t size = x86::decode(bytes, mode).size;
    if (size == 0) continue;
    REQUIRE(x86::decode(Bytes(bytes.begin(), bytes.begin() + size), mode).size == size);
    REQUIRE(x86::decode(Bytes(bytes.begin(), bytes.begin() + size - 1), mode).size == 0);
  }
}

TEST_CASE("instructions newer than Zydis are measured") {
  CHECK(is(ptic_jump, "d5 00 a1 0102030405060708"));   // JMPABS
  CHECK(is(ptic_other, "d5 08 a1 0102030405060708"));  // Not with REX2.W.
  CHECK(is(ptic_call, "d5 10 ff d0"));                 // CALL r16
  CHECK(is(ptic_other, "d5 00 e8 00000000"));
  CHECK(is(ptic_other, "d5 18 b8 0102030405060708"));   // MOV r16, imm64
  CHECK(is(ptic_other, "62 f4 7c 18 81 c1 01020304"));  // ADD with a new destination
  CHECK(is(ptic_other, "62 f4 7d 18 81 c1 0102"));      // The same, with 16 bits.
  CHECK(is(ptic_other, "c4 e7 7b f8 c0 01020304"));     // URDMSR
  CHECK(is(ptic_other, "c4 e5 78 fd c8"));              // AMX-FP8
  CHECK(is(ptic_far_return, "f2 0f 01 ca"));            // ERETS
  CHECK(is(ptic_other, "0f 01 ca"));                    // CLAC
  CHECK(decode("d5 00 a1 0102030405060708").successor == Successor::indirect);
}

TEST_CASE("events can single out instructions") {
  CHECK(is(ptic_ptwrite, "f3 48 0f ae e0"));
  CHECK(is(ptic_other, "66 f3 0f ae e0"));
  CHECK(decode("0f 22 d8").group == Group::mov_to_cr3);
  CHECK(decode("44 0f 22 d8").group == Group::none);
  CHECK(decode("0f c7 30").group == Group::vmptrld);
  CHECK(decode("0f c7 f0").group == Group::none);
  CHECK(decode("48 cf").group == Group::interrupt_return);
  CHECK(decode("0f 01 c3").group == Group::vm_entry);
  CHECK(decode("f3 0f 01 ec").group == Group::uiret);
  CHECK(decode("ce", ptem_32bit).group == Group::software_interrupt);
  CHECK(decode("ce").group == Group::none);
  CHECK(decode("0f 34").group == Group::system_call);
}

TEST_CASE("few encodings are invalid") {
  CHECK(decode("0f 39 00 00").size == 0);
  CHECK(decode("c4 e0 78 00 00").size == 0);
  CHECK(decode("c4 e8 78 00 00").size == 0);
  CHECK(decode("62 f0 7c 08 00 00").size == 0);
  CHECK(decode("66 66 66 66 66 66 66 66 66 66 66 66 66 66 90").size == 15);
  CHECK(decode("66 66 66 66 66 66 66 66 66 66 66 66 66 66 66 90").size == 0);
}

TEST_CASE("targets do not wrap in 16-bit mode") {
  CHECK(decode("e9 00 80", ptem_16bit).target(0x1000) == 0xffffffffffff9003);
}

}  // namespace iptng::test
