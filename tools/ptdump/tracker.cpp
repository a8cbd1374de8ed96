#include "ptdump/tracker.hpp"

#include <utility>

#include "common/trace.hpp"
#include "ptdump/packet_text.hpp"

namespace iptng::tools::ptdump {
namespace {

constexpr std::string_view unavailable = "<unavailable>";

// A long value is cut.
Note text_note(std::string_view tag, std::string_view value) {
  Note note{tag, {}};
  note.size = value.copy(note.value.data(), Note::most);
  return note;
}

Note number_note(std::string_view tag, uint64_t value) {
  Note note{tag, {}, Note::most};
  put_hex<Note::most>(note.value.data(), value);
  return note;
}

double ticks_per_cycle(uint64_t rate) { return static_cast<double>(rate) / Calibration::unit; }

}  // namespace

void diagnose(Output& output, uint64_t offset, std::string_view what, std::string_view why) {
  output.print("[{:x}: {}: {}]\n", offset, what, why);
}

Tracker::Tracker(const Settings& settings, Sideband& sideband, Output& output)
    : settings_(settings),
      sideband_(sideband),
      output_(output),
      tracks_time_(settings.time || settings.tcal || !settings.sideband.files().empty()),
      clock_(settings.config),
      calibration_(settings.config) {}

void Tracker::report(std::string_view what, int status) {
  if (status < 0) diagnose(output_, offset_, what, error_text(status));
}

Note Tracker::track(const pt_packet& packet, uint64_t offset) {
  offset_ = offset;
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd: return settings_.last_ip ? track_ip(payload.ip) : Note{};
    case ppt_cyc:
      if (settings_.no_cyc) return {};
      [[fallthrough]];
    case ppt_tsc:
    case ppt_tma:
    case ppt_mtc:
    case ppt_cbr: return tracks_time_ ? track_time(packet) : Note{};
    case ppt_psb:
      in_header_ = true;
      if (settings_.config.errata.skl168) calibration_.suspect_loss();
      return {};
    case ppt_psbend: in_header_ = false; return {};
    case ppt_ovf: calibration_.overflow(settings_.keep_tcal_on_ovf); return {};
    case ppt_mode:
      if (!settings_.exec_mode || payload.mode.leaf != pt_mol_exec) return {};
      return text_note("em", mode_name(pt_get_exec_mode(&payload.mode.bits.exec), "unknown"));
    case ppt_pip: return number_note("cr3", payload.pip.cr3);
    case ppt_vmcs: return number_note("vmcs", payload.vmcs.base);
    case ppt_cfe: return text_note("type", type_name(payload.cfe));
    case ppt_evd: return text_note("type", type_name(payload.evd));
    default: return {};
  }
}

Note Tracker::track_ip(const pt_packet_ip& packet) {
  if (const auto ip = last_ip_.update(packet)) return number_note("ip", *ip);
  if (last_ip_.known()) return text_note("ip", "<suppressed>");
  report("error tracking last-ip", -pte_noip);
  return text_note("ip", unavailable);
}

Note Tracker::track_time(const pt_packet& packet) {
  const pt_packet_type type = packet.type;
  if (!settings_.no_tcal) {
    if (type == ppt_cyc && !calibration_.has_rate()) report("calibration error", -pte_no_time);
    report("error calibrating time", calibrate(packet));
  }
  if (type == ppt_cyc && calibration_.rate() == 0) {
    diagnose(output_, offset_, "error updating time", "no calibration");
  }
  report("error updating time", advance_clock(packet));

  Note note{};
  if (settings_.time && type != ppt_cbr) note = time_note();
  if (settings_.tcal && type != ppt_tma && type != ppt_cyc) note = rate_note();
  sideband_.dump(clock_.time().tsc);
  return note;
}

int Tracker::calibrate(const pt_packet& packet) {
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_tsc: calibration_.tsc(payload.tsc.tsc, in_header_); return 0;
    case ppt_cyc: calibration_.cyc(payload.cyc.value); return 0;
    case ppt_mtc: return calibration_.mtc(payload.mtc.ctc);
    case ppt_cbr: return calibration_.cbr(payload.cbr.ratio, in_header_);
    default: return 0;
  }
}

int Tracker::advance_clock(const pt_packet& packet) {
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_tsc: clock_.tsc(payload.tsc.tsc); return 0;
    case ppt_tma: return clock_.tma(payload.tma);
    case ppt_mtc: return clock_.mtc(payload.mtc.ctc);
    case ppt_cyc: return clock_.cyc(payload.cyc.value, calibration_.rate());
    default: return clock_.cbr(payload.cbr.ratio);
  }
}

Note Tracker::time_note() {
  if (!clock_.time().absolute && !settings_.no_wall_clock) {
    report("error printing time", -pte_no_time);
    return text_note("tsc", unavailable);
  }
  const uint64_t now = clock_.time().tsc;
  if (!settings_.time_delta) return number_note("tsc", now);
  const uint64_t last = std::exchange(shown_, now);
  std::array<char, 17> text{now < last ? '-' : '+'};
  return text_note("tsc", {text.data(), put_hex(&text[1], now < last ? last - now : now - last)});
}

Note Tracker::rate_note() {
  if (!calibration_.has_rate()) {
    report("error printing time", -pte_no_time);
    return text_note("fcr", unavailable);
  }
  const double rate = ticks_per_cycle(calibration_.rate());
  if (!settings_.time_delta) return text_note("fcr", fmt::format("{:.3f}", rate));
  const double last = ticks_per_cycle(std::exchange(shown_, calibration_.rate()));
  return text_note("fcr", fmt::format("{:+.3f}", rate - last));
}

}  // namespace iptng::tools::ptdump
