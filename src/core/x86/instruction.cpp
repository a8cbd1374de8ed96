#include "x86/instruction.hpp"

#include <algorithm>
#include <cstring>

#include "platform/compiler.hpp"
#include "x86/opcode_maps.hpp"

namespace iptng::x86 {
namespace {

// The legacy prefixes, as a set.
enum Prefix : uint8_t {
  ignored = 1,
  operand_size = 2,
  address_size = 4,
  repne = 8,
  rep = 16,
};

constexpr auto legacy_prefixes = [] {
  std::array<uint8_t, 256> prefixes{};
  for (const unsigned byte : {0x26U, 0x2eU, 0x36U, 0x3eU, 0x64U, 0x65U, 0xf0U}) {
    prefixes[byte] = ignored;
  }
  prefixes[0x66] = operand_size;
  prefixes[0x67] = address_size;
  prefixes[0xf2] = repne;
  prefixes[0xf3] = rep;
  return prefixes;
}();

constexpr uint8_t rex_w = 0x08;
constexpr uint8_t rex_r = 0x44;  // The higher bit exists only in REX2.

// The most that Decoder reads: prefixes to the limit, EVEX, an opcode, ModRM and SIB.
constexpr size_t lookahead = pt_max_insn_size + 8;

constexpr Instruction plain{.iclass = ptic_other};

constexpr Instruction branch(pt_insn_class iclass, Successor successor = Successor::indirect) {
  return {.iclass = iclass, .successor = successor};
}

constexpr Instruction far(pt_insn_class iclass, Group group) {
  return {.iclass = iclass, .successor = Successor::indirect, .group = group};
}

// Takes one instruction apart, from left to right.
class Decoder {
 public:
  Decoder(const uint8_t* bytes, pt_exec_mode mode) : start_(bytes), at_(bytes), mode_(mode) {}

  Instruction decode(size_t available) {
    read_prefixes();
    const OpcodeMap* const map = read_map();
    if (map == nullptr) return {};
    opcode_ = *at_++;
    const Form form = (*map)[opcode_];
    read_modrm(form.modrm);
    const unsigned tail = tail_size(form.tail);
    const size_t size = static_cast<size_t>(at_ - start_) + tail;
    if (size > available) return {};

    Instruction result = plain;
    if (form.notable) {
      result = map == &maps::one_byte ? classify_one_byte() : classify_two_byte();
      if (result.successor == Successor::direct || result.successor == Successor::conditional) {
        result.displacement = signed_tail(tail);
      }
    }
    result.size = static_cast<uint8_t>(size);
    return result;
  }

 private:
  [[nodiscard]] bool long_mode() const { return mode_ == ptem_64bit; }
  [[nodiscard]] bool has(unsigned prefixes) const { return (prefixes_ & prefixes) != 0; }
  [[nodiscard]] unsigned reg() const { return modrm_ >> 3 & 7U; }

  // A REX counts only as the last prefix.
  void read_prefixes() {
    for (; at_ - start_ < pt_max_insn_size; ++at_) {
      if (const uint8_t prefix = legacy_prefixes[*at_]; prefix != 0) {
        prefixes_ |= prefix;
        if ((prefix & (rep | repne)) != 0) last_is_repne_ = prefix == repne;
        rex_ = 0;
      } else if (long_mode() && (*at_ & 0xf0) == 0x40) {
        rex_ = *at_ & 0x0f;
      } else {
        return;
      }
    }
  }

  // Reads up to the opcode. Outside 64-bit mode, the VEX and EVEX bytes are also old opcodes, whose
  // ModRM byte never has both top bits set.
  const OpcodeMap* read_map() {
    const uint8_t next = at_[1];
    const bool vector = long_mode() || next >= 0xc0;
    switch (*at_) {
      case 0x0f: return read_escape(next);
      case 0xc5: return vector ? read_vector_prefix(2, next & 0x7f, maps::vex[1]) : &maps::one_byte;
      case 0xc4:
        return vector ? read_vector_prefix(3, at_[2], maps::vex[next & 0x1f]) : &maps::one_byte;
      case 0x62:
        return vector ? read_vector_prefix(4, at_[2], maps::evex[next & 7]) : &maps::one_byte;
      case 0xd5: return long_mode() ? read_rex2(next) : &maps::one_byte;
      default: return &maps::one_byte;
    }
  }

  const OpcodeMap* read_escape(uint8_t next) {
    if ((next & 0xf8) != 0x38) {
      at_ += 1;
      return &maps::two_byte;
    }
    at_ += 2;
    if (next == 0x38) return &maps::modrm_only;
    return next == 0x3a ? &maps::modrm_and_byte : nullptr;
  }

  // `fields` has W on top and the implied prefix at the bottom.
  const OpcodeMap* read_vector_prefix(int size, uint8_t fields, const OpcodeMap* map) {
    at_ += size;
    rex_ = (fields & 0x80) != 0 ? rex_w : 0;
    if ((fields & 3) == 1) prefixes_ |= operand_size;
    return map;
  }

  const OpcodeMap* read_rex2(uint8_t fields) {
    at_ += 2;
    rex_ = fields;
    rex2_ = true;
    return (fields & 0x80) != 0 ? &maps::two_byte : &maps::one_byte;
  }

  void read_modrm(ModRm kind) {
    if (kind == ModRm::none) return;
    modrm_ = *at_;
    if (kind == ModRm::bare || mode_ == ptem_unknown) {
      ++at_;
      return;
    }
    const bool address_16 = address_bytes() == 2;
    const bool sib = !address_16 && (modrm_ & 0xc7) == 4;
    const unsigned size =
        modrm_sizes[address_16 ? 1 : 0][modrm_] + (sib && (at_[1] & 7) == 5 ? 4 : 0);
    displaced_ = size > (sib ? 2 : 1);
    at_ += size;
  }

  // An unknown mode is measured like 16-bit mode.
  [[nodiscard]] unsigned operand_bytes() const {
    if (long_mode() && (rex_ & rex_w) != 0) return 8;
    return (mode_ >= ptem_32bit) != has(operand_size) ? 4 : 2;
  }

  [[nodiscard]] unsigned address_bytes() const {
    if (long_mode()) return has(address_size) ? 4 : 8;
    return (mode_ == ptem_32bit) != has(address_size) ? 4 : 2;
  }

  [[nodiscard]] unsigned tail_size(Tail tail) const {
    if (tail <= Tail::four) return static_cast<unsigned>(tail);
    const unsigned z = std::min(operand_bytes(), 4U);
    switch (tail) {
      case Tail::far_pointer: return z + 2;
      case Tail::v: return operand_bytes();
      case Tail::address: return address_bytes();
      case Tail::relative: return long_mode() ? 4 : z;
      case Tail::test_byte: return reg() <= 1 ? 1 : 0;
      case Tail::test_z: return reg() <= 1 ? z : 0;
      case Tail::mov_z: return reg() == 0 || (reg() == 7 && !displaced_) ? z : 0;
      case Tail::sse4a: return has(operand_size) || last_is_repne_ ? 2 : 0;
      default: return z;
    }
  }

  [[nodiscard]] int32_t signed_tail(unsigned size) const {
    uint32_t bytes = 0;
    std::memcpy(&bytes, at_, sizeof bytes);
    const unsigned unused = 32 - 8 * size;
    return static_cast<int32_t>(bytes << unused) >> unused;
  }

  [[nodiscard]] Instruction unless_rex2(Instruction kind) const { return rex2_ ? plain : kind; }
  [[nodiscard]] Instruction unless_long(Instruction kind) const {
    return long_mode() ? plain : kind;
  }

  [[nodiscard]] Instruction classify_one_byte() const {
    switch (opcode_) {
      case 0xe8: return unless_rex2(branch(ptic_call, Successor::direct));
      case 0xe9:
      case 0xeb: return unless_rex2(branch(ptic_jump, Successor::direct));
      case 0xc2:
      case 0xc3: return branch(ptic_return, Successor::near_return);
      case 0xff: return classify_ff();
      case 0xa1:  // JMPABS. The processor traces its target.
        return rex2_ && (rex_ & rex_w) == 0 && !has(operand_size | address_size) ? branch(ptic_jump)
                                                                                 : plain;
      case 0x9a: return unless_long(branch(ptic_far_call));
      case 0xea: return unless_long(branch(ptic_far_jump));
      case 0xca:
      case 0xcb: return branch(ptic_far_return);
      case 0xcc:
      case 0xcd:
      case 0xf1: return far(ptic_far_call, Group::software_interrupt);
      case 0xce: return unless_long(far(ptic_far_call, Group::software_interrupt));
      case 0xcf: return far(ptic_far_return, Group::interrupt_return);
      default: return unless_rex2(branch(ptic_cond_jump, Successor::conditional));
    }
  }

  [[nodiscard]] Instruction classify_ff() const {
    switch (reg()) {
      case 2: return branch(ptic_call);
      case 3: return branch(ptic_far_call);
      case 4: return branch(ptic_jump);
      case 5: return branch(ptic_far_jump);
      default: return plain;
    }
  }

  [[nodiscard]] Instruction classify_two_byte() const {
    constexpr Instruction mov_to_cr3{.iclass = ptic_other, .group = Group::mov_to_cr3};
    constexpr Instruction vmptrld{.iclass = ptic_other, .group = Group::vmptrld};
    constexpr Instruction ptwrite{.iclass = ptic_ptwrite};
    switch (opcode_) {
      case 0x01: return classify_0f_01();
      case 0x05: return far(ptic_far_call, Group::system_call);
      case 0x07: return far(ptic_far_return, Group::interrupt_return);
      case 0x34: return unless_rex2(far(ptic_far_call, Group::system_call));
      case 0x35: return unless_rex2(far(ptic_far_return, Group::interrupt_return));
      case 0x22: return reg() == 3 && (rex_ & rex_r) == 0 ? mov_to_cr3 : plain;
      case 0xae: return reg() == 4 && has(rep) && !has(operand_size) ? ptwrite : plain;
      case 0xc7: return reg() == 6 && modrm_ < 0xc0 ? vmptrld : plain;
      default: return unless_rex2(branch(ptic_cond_jump, Successor::conditional));
    }
  }

  [[nodiscard]] Instruction classify_0f_01() const {
    switch (modrm_) {
      case 0xc1: return branch(ptic_far_call);  // VMCALL
      case 0xc2:
      case 0xc3: return far(ptic_far_return, Group::vm_entry);
      case 0xca:  // ERETS and ERETU, or else CLAC
        return has(rep | repne) ? far(ptic_far_return, Group::interrupt_return) : plain;
      case 0xec: return far(ptic_far_return, Group::uiret);
      default: return plain;
    }
  }

  const uint8_t* start_;
  const uint8_t* at_;
  pt_exec_mode mode_;
  unsigned prefixes_ = 0;
  uint8_t rex_ = 0;
  uint8_t opcode_ = 0;
  uint8_t modrm_ = 0;
  bool rex2_ = false;
  bool last_is_repne_ = false;
  bool displaced_ = false;
};

// Nine in ten instructions of 64-bit code have no prefix but a REX, and an opcode that says all but
// the size of its ModRM. Those are decoded from this table, without a branch that could be missed.
struct CommonOpcode {
  std::array<uint8_t, 2> size{};  // From the opcode on, by REX.W, without a ModRM. 0 if not common.
  uint8_t modrm_mask = 0;         // All ones if there is a ModRM.
  uint8_t displacement_size = 0;
  pt_insn_class iclass : 8 = ptic_other;
  Successor successor = Successor::following;
};

constexpr CommonOpcode common_opcode(bool escaped, uint8_t opcode) {
  const auto branch_with = [](uint8_t bytes, pt_insn_class iclass, Successor successor) {
    const auto size = static_cast<uint8_t>(1 + bytes);
    return CommonOpcode{{size, size}, 0, bytes, iclass, successor};
  };
  if (escaped) {
    if ((opcode & 0xf0) == 0x80) return branch_with(4, ptic_cond_jump, Successor::conditional);
    if ((opcode & 0xf8) == 0x38) return {};
  } else {
    if ((opcode & 0xf0) == 0x70) return branch_with(1, ptic_cond_jump, Successor::conditional);
    switch (opcode) {
      case 0xe8: return branch_with(4, ptic_call, Successor::direct);
      case 0xe9: return branch_with(4, ptic_jump, Successor::direct);
      case 0xeb: return branch_with(1, ptic_jump, Successor::direct);
      case 0xc3: return branch_with(0, ptic_return, Successor::near_return);
      case 0x62:
      case 0xc4:
      case 0xc5:
      case 0xd5: return {};
      default:
        if (legacy_prefixes[opcode] != 0 || (opcode & 0xf0) == 0x40) return {};
    }
  }
  const Form form = (escaped ? maps::two_byte : maps::one_byte)[opcode];
  if (form.notable || form.modrm == ModRm::bare) return {};
  const uint8_t modrm_mask = form.modrm == ModRm::full ? UINT8_MAX : 0;
  if (form.tail == Tail::v) return {{5, 9}, modrm_mask};
  if (form.tail > Tail::z) return {};
  const auto size = static_cast<uint8_t>(1 + std::min(static_cast<int>(form.tail), 4));
  return {{size, size}, modrm_mask};
}

constexpr auto common_opcodes = [] {
  std::array<CommonOpcode, 512> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = common_opcode(i >= 256, static_cast<uint8_t>(i));
  return all;
}();

// Needs `lookahead` bytes of 64-bit code. The size is 0 if the instruction is not a common one.
Instruction decode_common(const uint8_t* bytes) {
  const size_t rex = (bytes[0] & 0xf0) == 0x40 ? 1 : 0;
  const size_t escape = bytes[rex] == 0x0f ? 1 : 0;
  const uint8_t* const opcode = bytes + rex + escape;
  const CommonOpcode& row = common_opcodes[escape * 256 + *opcode];
  if (row.size[0] == 0) return {};

  const unsigned absolute_sib = ((opcode[1] & 0xc7U) | (opcode[2] & 7U) << 8) == 0x504 ? 4 : 0;
  const size_t modrm = (modrm_sizes[0][opcode[1]] + absolute_sib) & row.modrm_mask;
  uint32_t tail = 0;
  std::memcpy(&tail, opcode + 1, sizeof tail);
  const auto on_top = static_cast<int32_t>(uint64_t{tail} << (32 - 8 * row.displacement_size));
  return {.displacement = static_cast<int32_t>(int64_t{on_top} >> (32 - 8 * row.displacement_size)),
          .size = static_cast<uint8_t>(rex + escape + modrm + row.size[bytes[0] >> 3 & rex]),
          .iclass = row.iclass,
          .successor = row.successor};
}

[[IPTNG_FLATTEN, IPTNG_NOINLINE]] Instruction decode_any(std::span<const uint8_t> bytes,
                                                         pt_exec_mode mode) {
  const uint8_t* start = bytes.data();
  std::array<uint8_t, lookahead> padded;
  if (bytes.size() < lookahead) {
    padded = {};
    std::ranges::copy(bytes, padded.begin());
    start = padded.data();
  }
  return Decoder(start, mode).decode(std::min<size_t>(bytes.size(), pt_max_insn_size));
}

}  // namespace

Instruction decode(std::span<const uint8_t> bytes, pt_exec_mode mode) {
  if (mode == ptem_64bit && bytes.size() >= lookahead) {
    if (const Instruction common = decode_common(bytes.data()); common.size != 0) return common;
  }
  return decode_any(bytes, mode);
}

}  // namespace iptng::x86
