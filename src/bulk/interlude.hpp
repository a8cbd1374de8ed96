// The packets from a TIP.PGD to the next TIP.PGE.
//
// Under an address filter they come every few branches, and most headers lie among them. As a rule
// they change no more than the address space and the time, and are not worth an event each.
#pragma once

#include "bulk/job.hpp"
#include "event/event_decoder.hpp"
#include "packet/parse.hpp"

namespace iptng::bulk {

// How far the fast path may go.
struct Bounds {
  Position seam;  // It must not pass a PSB here or later.
  Period period;  // If the job has switches, it must not leave this.
};

class Interlude {
 public:
  // `bookmark` lies behind the TIP.PGD.
  Interlude(const Job& job, const Bounds& bounds, Bookmark& bookmark, Asid& asid)
      : job_(job), bounds_(bounds), bookmark_(bookmark), asid_(asid) {}

  // Moves the bookmark behind the TIP.PGE, so that its last address is where execution resumes.
  // False if anything unusual comes first; the bookmark and the address space are then garbage.
  [[nodiscard]] bool skip();

 private:
  bool take(const pt_packet& packet, Position start);
  bool take_mode(const pt_packet_mode& mode);
  bool restate();
  void skip_repeats(std::span<const uint8_t> header);

  const Job& job_;
  const Bounds& bounds_;
  Bookmark& bookmark_;
  Asid& asid_;
  bool in_header_ = false;
  bool mode_waits_ = false;  // For the TIP.PGE.
  size_t restated_ = 0;
  Position repeatable_ = nullptr;  // The start of the header, unless that moves the clock.
};

// Reads the next packet that is not a PAD. False if that is bad, or near the end of the trace.
[[nodiscard]] inline bool read_packet(const pt_config& config, Position& at, pt_packet& packet) {
  at = skip_pads(at, config.end);
  if (at >= roomy_end(config)) return false;
  const FirstByte& row = first_bytes[*at];
  if (row.size == 0)
    return config.decode.callback == nullptr && parse_packet(config, at, packet) > 0;
  row.parse(at, packet);
  at += row.size;
  return true;
}

// Applies a timing packet. False if it is refused, or leaves the period.
[[nodiscard]] bool keep_time(Timing& timing, const pt_packet& packet, const Period& period);

}  // namespace iptng::bulk
