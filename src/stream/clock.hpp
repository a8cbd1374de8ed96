// Timing packets to TSC ticks, by perf's rules.
//
// These differ from libipt's in event/time.hpp: time has 64 bits and never runs backwards, and the
// length of a cycle is measured up to the next MTC instead of since the last.
#pragma once

#include <iptng/stream.h>

#include <optional>

#include "stream/packet_reader.hpp"

namespace iptng::stream {

// Counts MTC periods from the last TSC and TMA.
class CrystalClock {
 public:
  explicit CrystalClock(const iptng_stream_params& params)
      : period_(params.mtc_period),
        numerator_(params.tsc_ctc_ratio_n),
        denominator_(params.tsc_ctc_ratio_d) {}

  void start(uint64_t tsc, const pt_packet_tma& tma);
  void stop() { running_ = false; }

  // The time at this MTC, if it is running.
  std::optional<uint64_t> advance(uint8_t mtc);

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

 private:
  bool on_tsc(uint64_t low_bits, PacketReader& reader);
  bool on_mtc(uint8_t mtc, PacketReader& reader);
  bool on_cyc(uint64_t cycles);
  void on_cbr(uint8_t ratio);
  void move_anchor();
  [[nodiscard]] double nominal_rate() const;
  [[nodiscard]] std::optional<double> measure_rate(PacketReader& reader) const;

  uint64_t now_ = 0;
  uint64_t first_reference_ = 0;  // Until a TSC packet has used it.
  uint64_t last_tsc_ = 0;
  CrystalClock crystal_;

  uint64_t cycles_ = 0;
  uint64_t anchor_ = 0;  // A time, and the cycles until then.
  uint64_t anchor_cycles_ = 0;
  double ticks_per_cycle_ = 0;
  uint32_t max_non_turbo_ratio_;
  uint8_t cbr_ = 0;
};

}  // namespace iptng::stream
