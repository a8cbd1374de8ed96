#include "stream/clock.hpp"

#include <tuple>
#include <utility>

namespace iptng::stream {
namespace {

constexpr uint64_t tsc_wrap = uint64_t{1} << 56;

static_assert(nearest_tsc(tsc_wrap - 1, 3 * tsc_wrap + 5) == 3 * tsc_wrap - 1);

}  // namespace

void CrystalClock::start(uint64_t tsc, const pt_packet_tma& tma) {
  if (numerator_ == 0 || denominator_ == 0) return;
  running_ = true;
  last_mtc_ = static_cast<uint8_t>(tma.ctc >> period_);
  periods_ = 0;
  base_ = tsc - tma.fc - to_ticks(tma.ctc & low_bits(period_));
}

std::optional<uint64_t> CrystalClock::advance(uint8_t mtc) {
  if (!running_) return std::nullopt;
  // A TMA has 16 bits of the clock, which for a long period is less than an MTC's eight.
  const unsigned known_bits = periods_ == 0 ? std::min(16 - period_, 8U) : 8;
  periods_ += ((mtc - last_mtc_ - 1U) & low_bits(known_bits)) + 1;
  last_mtc_ = mtc;
  return base_ + to_ticks(periods_ << period_);
}

uint64_t CrystalClock::to_ticks(uint64_t crystal_ticks) const {
  return crystal_ticks / denominator_ * numerator_ +
         crystal_ticks % denominator_ * numerator_ / denominator_;
}

void Clock::restart(uint64_t reference) {
  now_ = last_tsc_ = 0;
  anchor_ = {};
  anchor_was_moved_ = true;
  first_reference_ = reference;
  crystal_.stop();
}

bool Clock::update(const Packet& packet, PacketReader& reader) {
  switch (packet.type) {
    case ppt_cyc: return on_cyc(packet.payload.cyc.value);
    case ppt_mtc: return on_mtc(packet.payload.mtc.ctc, reader);
    case ppt_tsc: return on_tsc(packet.payload.tsc.tsc, reader);
    case ppt_tma:
      if (last_tsc_ != 0) crystal_.start(last_tsc_, packet.payload.tma);
      return false;
    default: on_cbr(packet.payload.cbr.ratio); return false;
  }
}

bool Clock::on_tsc(uint64_t low_bits, PacketReader& reader) {
  constexpr uint64_t largest_slip = 0xffff;
  crystal_.stop();
  if (first_reference_ != 0) {
    now_ = last_tsc_ = nearest_tsc(low_bits, first_reference_);
    first_reference_ = 0;
  } else if (now_ != 0) {
    last_tsc_ = now_ - now_ % tsc_wrap + low_bits;
    const uint64_t reference = reader.input().chunk().ref_timestamp;
    if (last_tsc_ < now_ && now_ - last_tsc_ > largest_slip &&
        (reference == 0 || last_tsc_ + tsc_wrap < reference)) {
      last_tsc_ += tsc_wrap;
    }
    now_ = std::max(now_, last_tsc_);
  } else {
    return false;
  }
  if (reader.follows_cyc()) move_anchor();
  return true;
}

bool Clock::on_mtc(uint8_t mtc, PacketReader& reader) {
  const std::optional<uint64_t> time = crystal_.advance(mtc);
  if (!time) return false;
  now_ = std::max(now_, *time);
  if (reader.follows_cyc()) {
    move_anchor();
    anchor_.ticks_per_cycle = measure_rate(reader).value_or(anchor_.ticks_per_cycle);
  }
  return true;
}

void Clock::count_cycles_from_here() {
  anchor_.cycles -= std::exchange(cycles_, 0);
  if (anchor_.time == 0) anchor_ = {};
}

bool Clock::operator==(const Clock& other) const {
  return std::tie(now_, first_reference_, last_tsc_, crystal_, cbr_) ==
         std::tie(other.now_, other.first_reference_, other.last_tsc_, other.crystal_, other.cbr_);
}

bool Clock::confirm_anchor(const Clock& assumed, const Clock& actual) {
  if (anchor_was_read_) return assumed.anchor_ == actual.anchor_;
  if (!anchor_was_moved_) anchor_ = actual.anchor_;
  return true;
}

void Clock::on_cbr(uint8_t ratio) {
  if (ratio == cbr_) return;
  cbr_ = ratio;
  move_anchor();
}

void Clock::move_anchor() {
  anchor_ = {now_, cycles_, nominal_rate()};
  anchor_was_moved_ = true;
}

double Clock::nominal_rate() const {
  return cbr_ != 0 ? static_cast<double>(max_non_turbo_ratio_) / cbr_ : 0;
}

// Ticks over cycles, from here to the next MTC that directly follows a CYC.
std::optional<double> Clock::measure_rate(PacketReader& reader) const {
  PacketReader::Lookahead ahead(reader);
  CrystalClock crystal = crystal_;
  uint64_t cycles = 0;
  bool follows_cyc = false;
  for (Packet packet;; follows_cyc = packet.type == ppt_cyc) {
    cycles += ahead.sum_cycles(follows_cyc);
    if (ahead.next(packet) != Read::packet) return std::nullopt;
    switch (packet.type) {
      case ppt_cyc: cycles += packet.payload.cyc.value; break;
      case ppt_mtc: {
        const uint64_t time = crystal.advance(packet.payload.mtc.ctc).value_or(0);
        if (!follows_cyc) break;
        if (cycles == 0 || time < now_) return std::nullopt;
        const double rate = static_cast<double>(time - now_) / static_cast<double>(cycles);
        if (nominal_rate() != 0 && rate > 1.25 * nominal_rate()) return std::nullopt;
        return rate;
      }
      case ppt_cbr:
        if (packet.payload.cbr.ratio != cbr_) return std::nullopt;
        break;
      case ppt_tsc:
      case ppt_tma:
      case ppt_tip_pgd:
      case ppt_ovf:
      case ppt_stop:
      case ppt_exstop:
      case ppt_mwait:
      case ppt_pwre:
      case ppt_pwrx: return std::nullopt;
      default: break;
    }
  }
}

}  // namespace iptng::stream
