// Estimating the time-stamp counter from the five timing packets.
//
// TSC gives the counter itself, in *ticks*, but rarely. MTC counts a slower crystal clock of known
// frequency, and TMA says how the two line up. Between MTCs, CYC counts core cycles, whose length
// varies: Calibration measures it, and TscEstimator adds everything up. Each packet rounds on its
// own and all arithmetic wraps, exactly as in libipt, because callers compare times for equality.
#pragma once

#include <intel-pt.h>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace iptng {

// What the clock shows.
struct Time {
  uint64_t tsc = 0;
  uint32_t lost_cyc = 0;  // CYCs that found no calibration since the last TSC or MTC.
  uint16_t absolute = 0;  // If 0, `tsc` counts from the start of decoding.
  uint16_t ratio = 0;     // Core:bus, or 0 if unknown.
};
// It is copied for every branch packet, and padding would make that two overlapping moves.
static_assert(std::has_unique_object_representations_v<Time>);

inline void stamp(pt_event& event, const Time& time) {
  event.has_tsc = time.absolute != 0;
  event.tsc = time.tsc;
  event.lost_cyc = time.lost_cyc;
}

// The crystal clock. Its values are kept to the bits that an MTC can show, and those below them.
class Crystal {
 public:
  explicit Crystal(const pt_config& config);

  [[nodiscard]] uint64_t from_mtc(uint8_t payload) const { return uint64_t{payload} << shift_; }
  [[nodiscard]] uint64_t wrap(uint64_t value) const { return value & ((256ULL << shift_) - 1); }

  // Whether a TMA lacks some of the bits that an MTC shows.
  [[nodiscard]] bool outruns_tma() const { return shift_ > 8; }

  // Nothing if the configuration does not give the frequency.
  [[nodiscard]] std::optional<uint64_t> ticks(uint64_t counts) const {
    if (numerator_ == 0 || denominator_ == 0) return std::nullopt;
    return counts * numerator_ / denominator_;
  }

 private:
  uint32_t numerator_;
  uint32_t denominator_;
  unsigned shift_;
};

// The length of a core cycle. Methods that return int give 0 or an error.
class Calibration {
 public:
  static constexpr uint64_t unit = 256;

  // If it is `off`, it never has a rate, and so CYCs do not move the time.
  explicit Calibration(const pt_config& config, bool off = false)
      : crystal_(config), nominal_ratio_(config.nom_freq), off_(off) {}

  void tsc(uint64_t value, bool in_header);
  int mtc(uint8_t payload);
  int cbr(uint8_t ratio, bool in_header);
  void cyc(uint64_t cycles) { cycles_ += cycles; }
  void overflow(bool keep_rate);

  // Erratum SKL168: writing a PSB can swallow a CYC, and an MTC with it. After this call, the next
  // MTC leaves the rate alone if it looks as if that has happened.
  void suspect_loss() { suspect_ = true; }

  // Ticks per cycle, times `unit`; 0 also if it is not known.
  [[nodiscard]] uint64_t rate() const { return rate_; }
  [[nodiscard]] bool has_rate() const { return has_rate_; }

 private:
  void set_rate(uint64_t rate) {
    if (off_) return;
    rate_ = rate;
    has_rate_ = true;
  }
  [[nodiscard]] bool shows_loss(uint64_t counts, uint64_t ticks, uint64_t cycles) const;

  uint64_t rate_ = 0;
  uint64_t cycles_ = 0;
  uint64_t cycles_at_tsc_ = 0;
  uint64_t cycles_at_mtc_ = 0;
  uint64_t last_tsc_ = 0;  // 0 for none.
  std::optional<uint64_t> last_mtc_;
  Crystal crystal_;
  uint8_t nominal_ratio_;
  bool off_;
  bool has_rate_ = false;
  bool suspect_ = false;
};

// The estimate of the time-stamp counter. Methods that return int give 0 or an error.
class TscEstimator {
 public:
  explicit TscEstimator(const pt_config& config) : crystal_(config) {}

  void tsc(uint64_t value);
  int tma(const pt_packet_tma& tma);
  int mtc(uint8_t payload);
  int cbr(uint8_t ratio);

  int cyc(uint64_t cycles, uint64_t rate) {
    if (rate == 0) {
      ++time_.lost_cyc;
      return 0;
    }
    if (fine_ == 0 && edge_ != counted_edge_) return cyc_after_silent_periods(cycles, rate);
    add_cycles(cycles, rate);
    return 0;
  }

  [[nodiscard]] const Time& time() const { return time_; }

 private:
  enum class Phase : uint8_t {
    start,      // No TSC and no MTC yet.
    unaligned,  // A TSC that has had no TMA. MTCs say nothing.
    coarse,     // A TMA that lacks the top bits of the next MTC.
    counting,
  };

  void add_cycles(uint64_t cycles, uint64_t rate) {
    fine_ += cycles * rate / Calibration::unit;
    time_.tsc = anchor_ + fine_;
  }
  int cyc_after_silent_periods(uint64_t cycles, uint64_t rate);

  Time time_;
  uint64_t anchor_ = 0;        // The time of the last TSC or crystal edge.
  uint64_t fine_ = 0;          // Ticks since then.
  uint64_t edge_ = 0;          // The last crystal value.
  uint64_t counted_edge_ = 0;  // The crystal value up to which CYCs have reported their cycles.
  Crystal crystal_;
  Phase phase_ = Phase::start;
};

constexpr bool is_timing(pt_packet_type type) {
  return type == ppt_tsc || type == ppt_tma || type == ppt_mtc || type == ppt_cyc ||
         type == ppt_cbr;
}

// The estimate with its calibration, as the decoders use them. A lack of configuration is no error.
class Timing {
 public:
  explicit Timing(const pt_config& config, bool ignore_cyc = false)
      : clock_(config), calibration_(config, ignore_cyc) {}

  // Returns 0, or the error of a misplaced TMA or a ratio of 0. Ignores packets of other kinds.
  [[nodiscard]] int apply(const pt_packet& packet, bool in_header = false);

  void mtc(uint8_t payload);
  void cyc(uint64_t cycles) {
    calibration_.cyc(cycles);
    clock_.cyc(cycles, calibration_.rate());
  }
  void overflow(bool keep_rate) { calibration_.overflow(keep_rate); }

  [[nodiscard]] const Time& time() const { return clock_.time(); }

 private:
  TscEstimator clock_;
  Calibration calibration_;
};

}  // namespace iptng
