#pragma once

#include <optional>

#include "packet/wire.hpp"

namespace iptng {

// The address against which FUP and the TIP packets are compressed.
class LastIp {
 public:
  // The packet's full address, unless it is suppressed.
  std::optional<uint64_t> update(const pt_packet_ip& packet) {
    if (packet.ipc == pt_ipc_suppressed) return std::nullopt;
    return update(packet.ipc, packet.ip);
  }

  // The same for a compression that has a payload. Bits above the payload are ignored.
  uint64_t update(unsigned compression, uint64_t payload) {
    const Rule& rule = rules[compression];
    const auto extended = static_cast<int64_t>(payload << rule.extend) >> rule.extend;
    address_ = (address_ & rule.keep) | (static_cast<uint64_t>(extended) & ~rule.keep);
    known_ = true;
    return address_;
  }

  [[nodiscard]] uint64_t address() const { return address_; }

  // Whether any packet has given an address.
  [[nodiscard]] bool known() const { return known_; }

 private:
  struct Rule {
    uint64_t keep;    // Bits that come from the last address.
    unsigned extend;  // Top bits that copy the sign.
  };
  static constexpr std::array<Rule, 8> rules = {{
      {},
      {.keep = ~low_bits(16), .extend = 0},
      {.keep = ~low_bits(32), .extend = 0},
      {.keep = 0, .extend = 16},
      {.keep = ~low_bits(48), .extend = 0},
  }};

  uint64_t address_ = 0;
  bool known_ = false;
};

}  // namespace iptng
