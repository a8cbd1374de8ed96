// What a packet means, given those before it.
#pragma once

#include <array>

#include "common/output.hpp"
#include "event/time.hpp"
#include "packet/last_ip.hpp"
#include "ptdump/settings.hpp"

namespace iptng::tools::ptdump {

// The last column of a packet's line.
struct Note {
  static constexpr size_t most = 16;

  std::string_view tag;  // Empty if there is no note.
  std::array<char, most> value;
  size_t size = 0;
};

void diagnose(Output& output, uint64_t offset, std::string_view what, std::string_view why);

// Follows the last address and the time from a point of synchronisation on.
class Tracker {
 public:
  Tracker(const Settings& settings, Sideband& sideband, Output& output);

  // Prints what comes before the packet's line: diagnostics, then the sideband records now due.
  Note track(const pt_packet& packet, uint64_t offset);

 private:
  Note track_ip(const pt_packet_ip& packet);
  Note track_time(const pt_packet& packet);
  int calibrate(const pt_packet& packet);
  int advance_clock(const pt_packet& packet);
  Note time_note();
  Note rate_note();
  void report(std::string_view what, int status);

  const Settings& settings_;
  Sideband& sideband_;
  Output& output_;
  const bool tracks_time_;

  uint64_t offset_ = 0;  // Of the packet in hand.
  LastIp last_ip_;
  TscEstimator clock_;
  Calibration calibration_;
  bool in_header_ = false;
  uint64_t shown_ = 0;  // The last time or rate, from which --time-delta counts.
};

}  // namespace iptng::tools::ptdump
