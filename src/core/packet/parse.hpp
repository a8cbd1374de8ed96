// Bytes to packets.
//
// For nearly every packet in a real trace, the first byte says everything but the payload, and the
// payload is one masked load. A table of 256 rows turns those packets into straight-line code, so
// that a mix of TNT, TIP and PAD costs no mispredicted branch.
#pragma once

#include "packet/wire.hpp"
#include "platform/compiler.hpp"

namespace iptng {

// What a first byte says. Each word of pt_packet.payload is a constant, or'ed with the masked eight
// bytes behind the first.
struct FirstByte {
  pt_packet_type type;
  uint32_t size;  // 0 if the first byte is not enough.
  std::array<uint32_t, 2> constant;
  std::array<uint64_t, 2> mask;

  // Needs max_packet_size readable bytes.
  void parse(Position at, pt_packet& packet) const {
    const uint64_t rest = load_word(at + 1);
    const uint64_t first = constant[0] | (rest & mask[0]);
    const uint64_t second = constant[1] | (rest & mask[1]);
    auto* const out = reinterpret_cast<char*>(&packet);
    std::memcpy(out, this, offsetof(pt_packet, payload));
    char* const payload = out + offsetof(pt_packet, payload);
    static_assert(offsetof(pt_packet_ip, ip) == offsetof(pt_packet_tnt, payload));
    if constexpr (offsetof(pt_packet_ip, ip) == sizeof first) {
      std::memcpy(payload, &first, sizeof first);
      std::memcpy(payload + sizeof first, &second, sizeof second);
    } else {
      // On i386 the second field lies over the upper half of the first. No packet uses both.
      const std::array<uint64_t, 2> words = {first | second << 32, second >> 32};
      std::memcpy(payload, words.data(), offsetof(pt_packet_ip, ip) + sizeof second);
    }
  }
};

[[IPTNG_INTERNAL]] extern const std::array<FirstByte, 256> first_bytes;

// Their sizes again. The next packet waits for this load, and here it needs no shift before it.
[[IPTNG_INTERNAL]] extern const std::array<uint8_t, 256> first_byte_sizes;

// Parses the packet at `at` and moves `at` behind it. Returns the packet's size, or an error that
// leaves `at` alone. Applies the errata skd007 and skz84, and the unknown-opcode callback.
[[nodiscard]] int parse_packet(const pt_config& config, Position& at, pt_packet& packet);

// Where the first packet at or after `at` that is not a PAD begins.
Position next_packet_start(const pt_config& config, Position at);

}  // namespace iptng
