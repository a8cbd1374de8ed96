// What a decoder hands over: to another decoder at a PSB, or to a faster loop between two packets.
#pragma once

#include "stream/decoder.hpp"

namespace iptng::stream {

// All that crosses a PSB. Two decoders that have equal seams give the same states from there on,
// but for their running totals, and given Clock::confirm_anchor().
struct Decoder::Seam {
  uint64_t psb_offset;
  Clock clock;
  Sampler sampler;
  Context context;
  Context next_context;
  IdleBranches idle;
  Address header_address;
  uint64_t ip;
  uint64_t time;
  uint64_t time_instructions;
  uint64_t clock_instructions;
  uint64_t trace_nr;
  uint32_t reported_cbr;
  bool is_tracing;
  bool has_overflowed;
  bool is_lost;
  bool wants_full_address;
  bool has_walked_since_mtc;

  bool operator==(const Seam&) const = default;
};

// The part of a decoder that TNT, TIP, CYC and MTC packets change, as long as the code fits them
// and no sample falls due. The borrower stops between two branches, and leaves the rest to the
// decoder. The numbers are copies, to be given back.
struct Decoder::Plain {
  uint64_t ip;
  Outcomes outcomes;  // Not yet used.
  Address tip;        // Not yet used. There is none while there are outcomes.
  LastIp last_ip;
  IdleBranches idle;
  uint64_t instructions;
  uint64_t clock_instructions;
  uint64_t time;
  uint64_t time_instructions;

  const iptng_stream_params& params;
  const Sampler& sampler;
  Clock& clock;
  CallStack& calls;
  PacketReader& reader;
  uint32_t flags;  // Of every state.
};

}  // namespace iptng::stream
