// Timing packets to TSC ticks, by perf's rules.
//
// These differ from libipt's in event/time.hpp: time has 64 bits and never runs backwards, and the
// length of a cycle is measured up to the next MTC instead of since the last.
#pragma once

#include <iptng/stream.h>

#include <algorithm>
#include <optional>

#include "stream/packet_reader.hpp"

namespace iptng::stream {

// The TSC value that has the 56 bits of a packet and is nearest to `reference`.
constexpr uint64_t nearest_tsc(uint64_t low, uint64_t reference) {
  return reference + static_cast<uint64_t>(static_cast<int64_t>((low - reference) << 8) >> 8);
}

// Counts MTC periods from the last TSC and TMA.
class CrystalClock {
 public:
  explicit CrystalClock(const iptng_stream_params& params)
      : period_(params.mtc_period),
        numerator_(params.tsc_ctc_ratio_n),
        denominator_(params.tsc_ctc_ratio_d) {}

  void start(uint64_t tsc, const pt_packet_tma& tma);
  void stop() {
    running_ = false;
    last_mtc_ = 0;
    periods_ = base_ = 0;
  }

  // The time at this MTC, if it is running.
  std::optional<uint64_t> advance(uint8_t mtc);

  bool operator==(const CrystalClock&) const = default;

 private:
  [[nodiscard]] uint64_t to_ticks(uint64_t crystal_ticks) const;

  uint32_t period_;
  uint32_t numerator_;
  uint32_t denominator_;
  bool running_ = false;
  uint8_t last_mtc_ = 0;
  uint64_t periods_ = 0;
  uint64_t base_ = 0;
};

class Clock {
 public:
  explicit Clock(const iptng_stream_params& params)
      : crystal_(params), max_non_turbo_ratio_(params.max_non_turbo_ratio) {}

  // After a gap. The first TSC packet takes its top byte from `reference`.
  void restart(uint64_t reference);

  // Takes the TSC, TMA, MTC, CYC or CBR that `reader` has just given. Returns whether it has set
  // the time.
  bool update(const Packet& packet, PacketReader& reader);

  // The same for a CYC or an MTC alone.
  bool on_cyc(uint64_t cycles) {
    constexpr double longest = 0x1p63;  // Beyond it, the conversion would be undefined.
    cycles_ += cycles;
    anchor_was_read_ |= !anchor_was_moved_;
    if (anchor_.time == 0 || anchor_.ticks_per_cycle == 0) return false;
    const double ticks = static_cast<double>(cycles_ - anchor_.cycles) * anchor_.ticks_per_cycle;
    now_ = std::max(now_, anchor_.time + static_cast<uint64_t>(std::min(ticks, longest)));
    return true;
  }
  bool on_mtc(uint8_t mtc, PacketReader& reader);

  // Ignores MTCs until the next TMA.
  void lose_crystal() { crystal_.stop(); }

  // 0 if unknown.
  [[nodiscard]] uint64_t now() const { return now_; }
  [[nodiscard]] uint64_t last_tsc() const { return last_tsc_; }
  [[nodiscard]] uint64_t cycles() const { return cycles_; }
  [[nodiscard]] uint8_t cbr() const { return cbr_; }

  // How long so many instructions may take.
  [[nodiscard]] uint64_t estimate(uint64_t instructions) const {
    const bool known = cbr_ != 0 && max_non_turbo_ratio_ != 0;
    return known ? 2 * instructions * max_non_turbo_ratio_ / cbr_ : 2 * instructions;
  }

  // For decoding a trace in parts, each of which starts from a copy of a clock.
  //
  // The anchor that cycles count from can be arbitrarily old, and in a trace without CYC packets it
  // never matters. So clocks compare equal whatever their anchors, and confirm_anchor() checks the
  // anchor only if it was used.
  void count_cycles_from_here();
  void watch_anchor() { anchor_was_read_ = anchor_was_moved_ = false; }
  bool operator==(const Clock& other) const;

  // This clock has run from `assumed` since watch_anchor(), and should have run from `actual`,
  // which is equal. Returns whether that made no difference, and then goes on as if it had.
  [[nodiscard]] bool confirm_anchor(const Clock& assumed, const Clock& actual);

 private:
  struct Anchor {
    uint64_t time = 0;
    uint64_t cycles = 0;  // Until then.
    double ticks_per_cycle = 0;

    bool operator==(const Anchor&) const = default;
  };

  bool on_tsc(uint64_t low_bits, PacketReader& reader);
  void on_cbr(uint8_t ratio);
  void move_anchor();
  [[nodiscard]] double nominal_rate() const;
  [[nodiscard]] std::optional<double> measure_rate(PacketReader& reader) const;

  uint64_t now_ = 0;
  uint64_t first_reference_ = 0;  // Until a TSC packet has used it.
  uint64_t last_tsc_ = 0;
  CrystalClock crystal_;

  uint64_t cycles_ = 0;
  Anchor anchor_;
  uint32_t max_non_turbo_ratio_;
  uint8_t cbr_ = 0;
  bool anchor_was_read_ = false;  // Before it was moved.
  bool anchor_was_moved_ = false;
};

}  // namespace iptng::stream
