#pragma once

#include "packet/wire.hpp"

namespace iptng {

// The unused outcomes of one TNT packet. They sit at the top of a word, oldest first, with a stop
// bit behind them, so that taking one is a shift and no count has to be kept.
class Outcomes {
 public:
  constexpr Outcomes() = default;
  explicit constexpr Outcomes(const pt_packet_tnt& tnt)
      : bits_((tnt.payload << 1 | 1) << (63 - tnt.bit_size)) {}

  static Outcomes of_short_tnt(uint8_t byte);

  [[nodiscard]] bool empty() const { return bits_ << 1 == 0; }

  // As a packet has them. There must be one.
  [[nodiscard]] pt_packet_tnt packet() const {
    const int stop = std::countr_zero(bits_);
    return {.bit_size = static_cast<uint8_t>(63 - stop), .payload = bits_ >> stop >> 1};
  }

  // Whether the oldest branch was taken. There must be one.
  [[nodiscard]] bool front() const { return bits_ >> 63 != 0; }
  bool take() {
    const bool taken = front();
    bits_ <<= 1;
    return taken;
  }

  bool operator==(const Outcomes&) const = default;

 private:
  uint64_t bits_ = 0;
};

inline Outcomes Outcomes::of_short_tnt(uint8_t byte) {
  static constexpr auto by_upper_bits = [] {
    std::array<Outcomes, 128> all{};
    for (unsigned marked = 2; marked < all.size(); ++marked) {
      all[marked] = Outcomes(tnt_from_marked(marked));
    }
    return all;
  }();
  return by_upper_bits[byte / 2];
}

}  // namespace iptng
