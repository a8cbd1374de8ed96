// The pieces of the wire format that the parser, the encoder and the quick readers share.
#pragma once

#include <intel-pt.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace iptng {

static_assert(std::endian::native == std::endian::little, "the host must be little-endian");

// A place in the trace buffer.
using Position = const uint8_t*;

// First bytes.
namespace opcode {
constexpr uint8_t pad = 0x00;
constexpr uint8_t extended = 0x02;
constexpr uint8_t tsc = 0x19;
constexpr uint8_t mtc = 0x59;
constexpr uint8_t mode = 0x99;
constexpr uint8_t trig = 0xd9;
constexpr uint8_t bip = 0x04;  // The low three bits, inside a PEBS block.
// These take the low five bits; the compression is in the top three.
constexpr uint8_t tip_pgd = 0x01;
constexpr uint8_t tip = 0x0d;
constexpr uint8_t tip_pge = 0x11;
constexpr uint8_t fup = 0x1d;
constexpr uint8_t ip_mask = 0x1f;
}  // namespace opcode

// Second bytes, after opcode::extended.
namespace extended {
constexpr uint8_t cbr = 0x03;
constexpr uint8_t ptw = 0x12;  // The low five bits.
constexpr uint8_t cfe = 0x13;
constexpr uint8_t pwre = 0x22;
constexpr uint8_t psbend = 0x23;
constexpr uint8_t bep = 0x33;
constexpr uint8_t pip = 0x43;
constexpr uint8_t evd = 0x53;
constexpr uint8_t exstop = 0x62;
constexpr uint8_t bbp = 0x63;
constexpr uint8_t tma = 0x73;
constexpr uint8_t psb = 0x82;
constexpr uint8_t stop = 0x83;
constexpr uint8_t pwrx = 0xa2;
constexpr uint8_t tnt_64 = 0xa3;
constexpr uint8_t bep_ip = 0xb3;
constexpr uint8_t mwait = 0xc2;
constexpr uint8_t mnt = 0xc3;
constexpr uint8_t mnt_third_byte = 0x88;
constexpr uint8_t vmcs = 0xc8;
constexpr uint8_t exstop_ip = 0xe2;
constexpr uint8_t ovf = 0xf3;
}  // namespace extended

constexpr ptrdiff_t psb_size = 16;
constexpr ptrdiff_t max_packet_size = psb_size;
constexpr uint64_t psb_half = 0x8202820282028202;

inline uint64_t load_word(Position bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

constexpr uint64_t low_bits(unsigned count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

// Traces and callers put any number in these enumerations, which C allows and C++ does not.
template <class Enum>
unsigned raw_value(const Enum& field) {
  unsigned value = 0;
  static_assert(sizeof field == sizeof value);
  std::memcpy(&value, &field, sizeof value);
  return value;
}
template <class Enum>
void set_raw_value(Enum& field, unsigned value) {
  static_assert(sizeof field == sizeof value);
  std::memcpy(&field, &value, sizeof value);
}

constexpr bool is_short_tnt(uint8_t first) { return (first & 1) == 0 && first > opcode::extended; }
constexpr bool is_cyc(uint8_t first) { return (first & 3) == 3; }
constexpr bool is_one_byte_cyc(uint8_t first) { return (first & 7) == 3; }

// The value of a CYC that ends with its second byte.
constexpr uint64_t two_byte_cyc(Position at) { return at[0] >> 3U | uint64_t{at[1]} >> 1 << 5; }

// Of the bytes at a CYC: whether it has only one or two. 02 f3 behind it may be erratum skd007.
constexpr bool is_plain_cyc(uint64_t bytes) {
  return (bytes & 0x0104) != 0x0104 && (bytes & 0xffff04) != 0xf30204;
}

// The highest set bit is a stop marker; the outcomes lie below it, oldest first.
constexpr pt_packet_tnt tnt_from_marked(uint64_t marked) {
  const auto count = static_cast<uint8_t>(std::bit_width(marked) - 1);
  return {.bit_size = count, .payload = marked & low_bits(count)};
}
static_assert(tnt_from_marked(0b110).bit_size == 2 && tnt_from_marked(0b110).payload == 0b10);

// Bytes of payload by compression, or -1 for a reserved one.
constexpr std::array<int, 8> ip_payload_size = {0, 2, 4, 6, 6, -1, 8, -1};

// Null if `offset` lies beyond the end of the trace.
inline uint8_t* position_at(const pt_config& config, uint64_t offset) {
  return offset > static_cast<uint64_t>(config.end - config.begin) ? nullptr
                                                                   : config.begin + offset;
}

// A packet that starts below this cannot be cut off by the end of the trace.
inline Position roomy_end(const pt_config& config) {
  return config.end - config.begin < max_packet_size ? config.begin : config.end - max_packet_size;
}

inline bool is_psb(Position at, Position end) {
  return end - at >= psb_size && load_word(at) == psb_half && load_word(at + 8) == psb_half;
}

// The first byte at or after `at` that is not a PAD, or `end`.
inline Position skip_pads(Position at, Position end) {
  for (; end - at >= 8; at += 8) {
    if (const uint64_t word = load_word(at); word != 0) return at + std::countr_zero(word) / 8;
  }
  while (at != end && *at == opcode::pad) ++at;
  return at;
}

}  // namespace iptng
