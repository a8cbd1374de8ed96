// Decisions that depend on packets not yet decoded: how an overflow ends, and the errata that show
// only in what comes next.
#pragma once

#include <optional>

#include "event/time.hpp"
#include "packet/wire.hpp"

namespace iptng {

// Erratum bdm70: whether the header FUP that ends at `from` is spurious, because tracing starts
// only after that header. Returns 1, 0 or an error.
[[nodiscard]] int tracing_starts_after_header(const pt_config& config, Position from);

// How decoding goes on after an OVF.
struct Resumption {
  enum class Tracing : uint8_t { off, on, on_at_fup };

  Position position;  // The first packet to decode.
  int error = 0;
  Position error_position = nullptr;  // Null if the error is reported at the OVF.
  Tracing tracing = Tracing::off;
  pt_packet_ip ip{};                        // Where tracing is on.
  std::optional<pt_packet_mode_tsx> tsx{};  // A skipped MODE.TSX that owns the FUP at `position`.
  bool stamp_at_position = false;           // The overflow counts as ending there, not at the OVF.
};

// Resolves the OVF that ends at `from`, with the errata skd010, apl11 and apl12. Timing packets
// that a workaround skips are applied to `timing`.
Resumption resolve_overflow(const pt_config& config, Position from, Timing& timing);

}  // namespace iptng
