#include "event/time.hpp"

#include <algorithm>
#include <utility>

#include "packet/wire.hpp"

namespace iptng {

// Hardware allows an mtc_freq up to 15. Anything else need only be safe.
Crystal::Crystal(const pt_config& config)
    : numerator_(config.cpuid_0x15_ebx),
      denominator_(config.cpuid_0x15_eax),
      shift_(std::min<unsigned>(config.mtc_freq, 32)) {}

void Calibration::tsc(uint64_t value, bool in_header) {
  const uint64_t cycles = cycles_ - cycles_at_tsc_;
  if (in_header && last_tsc_ != 0 && cycles != 0 && !last_mtc_) {
    set_rate(((value - last_tsc_) & low_bits(56)) * unit / cycles);
  }
  last_tsc_ = value;
  cycles_at_tsc_ = cycles_;
}

int Calibration::mtc(uint8_t payload) {
  const uint64_t edge = crystal_.from_mtc(payload);
  const bool suspect = std::exchange(suspect_, false);
  int status = 0;
  if (last_mtc_) {
    const uint64_t cycles = cycles_ - cycles_at_mtc_;
    if (cycles == 0) return 0;  // The next measurement spans several periods.
    const uint64_t counts = crystal_.wrap(edge - *last_mtc_);
    if (const auto ticks = crystal_.ticks(counts)) {
      if (!suspect || !shows_loss(counts, *ticks, cycles)) set_rate(*ticks * unit / cycles);
    } else {
      status = -pte_bad_config;
    }
  }
  last_mtc_ = edge;
  cycles_at_mtc_ = cycles_;
  return status;
}

// Either an MTC is missing, or about one wrap of the processor's 4096-cycle counter. Long periods
// hide the second.
bool Calibration::shows_loss(uint64_t counts, uint64_t ticks, uint64_t cycles) const {
  const uint64_t period = crystal_.from_mtc(1);
  return counts > period || (period < 1024 && has_rate_ && rate_ * (cycles + 3840) / unit < ticks);
}

int Calibration::cbr(uint8_t ratio, bool in_header) {
  if (!in_header) overflow(false);  // The frequency has changed.
  if (nominal_ratio_ == 0) return 0;
  if (ratio == 0) return -pte_bad_packet;
  set_rate(nominal_ratio_ * unit / ratio);
  return 0;
}

void Calibration::overflow(bool keep_rate) {
  if (!keep_rate) {
    rate_ = 0;
    has_rate_ = suspect_ = false;
  }
  last_tsc_ = 0;
  last_mtc_.reset();
}

void TscEstimator::tsc(uint64_t value) {
  time_.tsc = anchor_ = value;
  time_.absolute = 1;
  time_.lost_cyc = 0;
  fine_ = edge_ = 0;
  phase_ = Phase::unaligned;
}

int TscEstimator::tma(const pt_packet_tma& tma) {
  if (phase_ != Phase::unaligned) return -pte_bad_context;
  anchor_ -= tma.fc;
  fine_ += tma.fc;
  edge_ = counted_edge_ = crystal_.wrap(tma.ctc);
  phase_ = crystal_.outruns_tma() ? Phase::coarse : Phase::counting;
  return 0;
}

int TscEstimator::mtc(uint8_t payload) {
  if (phase_ == Phase::unaligned) return 0;
  const uint64_t edge = crystal_.from_mtc(payload);
  if (fine_ != 0 || time_.lost_cyc != 0 || phase_ != Phase::counting) counted_edge_ = edge;
  int status = 0;
  if (phase_ != Phase::start) {
    const uint64_t counts =
        phase_ == Phase::coarse ? (edge - edge_) & low_bits(16) : crystal_.wrap(edge - edge_);
    if (const auto ticks = crystal_.ticks(counts)) {
      time_.tsc = anchor_ += *ticks;
    } else {
      status = -pte_bad_config;
    }
  }
  phase_ = Phase::counting;
  edge_ = edge;
  fine_ = 0;
  time_.lost_cyc = 0;
  return status;
}

// Some of these cycles belong to crystal periods that MTCs have already counted.
int TscEstimator::cyc_after_silent_periods(uint64_t cycles, uint64_t rate) {
  const auto ticks = crystal_.ticks(crystal_.wrap(edge_ - counted_edge_));
  if (!ticks) return -pte_bad_config;
  add_cycles(cycles - std::min(cycles, *ticks * Calibration::unit / rate), rate);
  return 0;
}

int TscEstimator::cbr(uint8_t ratio) {
  if (ratio == 0) return -pte_bad_packet;
  time_.ratio = ratio;
  return 0;
}

void Timing::mtc(uint8_t payload) {
  calibration_.mtc(payload);
  clock_.mtc(payload);
}

int Timing::apply(const pt_packet& packet, bool in_header) {
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_tsc:
      calibration_.tsc(payload.tsc.tsc, in_header);
      clock_.tsc(payload.tsc.tsc);
      return 0;
    case ppt_tma: return clock_.tma(payload.tma);
    case ppt_mtc: mtc(payload.mtc.ctc); return 0;
    case ppt_cyc: cyc(payload.cyc.value); return 0;
    case ppt_cbr:
      calibration_.cbr(payload.cbr.ratio, in_header);
      return clock_.cbr(payload.cbr.ratio);
    default: return 0;
  }
}

}  // namespace iptng
