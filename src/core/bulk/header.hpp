// PSB headers, as the fast path passes them.
//
// As a rule a header only says again what is known. So it is read here without making an event of
// each packet, and left to the decoder if it is unusual in any way.
#pragma once

#include "bulk/job.hpp"
#include "event/event_decoder.hpp"
#include "packet/parse.hpp"

namespace iptng::bulk {

// How far the fast path may go.
struct WalkBounds {
  Position seam;    // It must not pass a PSB here or later.
  TscRange period;  // If the job has switches, it must not leave this.
};

class HeaderReader {
 public:
  HeaderReader(const Job& job, const WalkBounds& bounds) : job_(job), bounds_(bounds) {}

  // Moves the bookmark from a PSB to behind its PSBEND. It then knows a last address only if the
  // header says that tracing is on there. After false, it and the address space are garbage.
  [[nodiscard]] bool read(Bookmark& bookmark, Asid& asid);

 private:
  // What a header says.
  struct Contents {
    std::span<const uint8_t> bytes;
    std::optional<uint64_t> cr3, vmcs;
    std::optional<pt_packet> cbr;
    size_t events = 0;
    bool is_repeatable = true;  // It has no FUP, and does not move the clock.
  };

  [[nodiscard]] bool is_at(const Contents& header, Position at) const;
  void apply(const Contents& header, Asid& asid) const;
  bool parse(Bookmark& bookmark, Contents& header) const;
  bool take(const pt_packet& packet, Bookmark& bookmark, Contents& header) const;

  const Job& job_;
  const WalkBounds& bounds_;

  // While nothing is traced, a processor writes the same few headers again and again. They differ
  // in their PADs and their address space.
  std::array<Contents, 4> known_;
  size_t next_slot_ = 0;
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

// Whether a MODE.Exec gives the mode that holds already.
[[nodiscard]] inline bool keeps_mode(const pt_packet_mode& packet, const Bookmark& bookmark) {
  return bookmark.mode != ptem_unknown && pt_get_exec_mode(&packet.bits.exec) == bookmark.mode;
}

// Applies a timing packet. False if it is refused, or leaves the period.
[[nodiscard]] bool keep_time(Timing& timing, const pt_packet& packet, const TscRange& period);

}  // namespace iptng::bulk
