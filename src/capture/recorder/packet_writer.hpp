// The packets that branches and the passing of time cause: TNT, TIP, MTC and CYC.
//
// This is the recorder's inner loop. It is a plain value with only inline functions, so that a loop
// can work on a copy in registers. Whoever uses it sees to it that there is room.
#pragma once

#include <intel-pt.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "recorder/block.hpp"
#include "recorder/settings.hpp"

namespace iptng::record {

struct PacketWriter {
  // More than any one call writes.
  static constexpr size_t room_needed = 256;

  // The processor's stack for return compression, as a ring.
  using Returns = std::array<uint64_t, 64>;

  // The last instruction of `block` passes control to `next` at the time `now`.
  [[gnu::always_inline]] void leave(const Block& block, uint64_t next, uint64_t now) {
    using enum x86::Successor;
    put_mtcs(now);
    const x86::Instruction& branch = block.end;
    if (branch.successor == conditional) return add_outcome(next != block.following(), now);
    if (branch.successor == near_return && compresses_return_to(next))
      return add_outcome(true, now);
    if (branch.pushes_return_address()) {
      (*returns)[++top_return % returns->size()] = block.following();
      return_count = std::min(return_count + 1, most_returns);
    }
    if (!branch.needs_trace()) return;
    put_outcomes();
    put_cyc(now);
    put_ip(ppt_tip, next);
  }

  // After a return to elsewhere, as with longjmp, decoders disagree on what is left of the stack.
  bool compresses_return_to(uint64_t ip) {
    const bool expected = return_count != 0 && (*returns)[top_return-- % returns->size()] == ip;
    return_count = expected ? return_count - 1 : 0;
    return expected;
  }

  [[gnu::always_inline]] void add_outcome(bool taken, uint64_t now) {
    constexpr unsigned short_tnt_outcomes = 6;
    if (has_cyc && outcomes == no_outcomes) first_outcome_time = now;
    outcomes = outcomes << 1 | (taken ? 1 : 0);
    if (outcomes >> short_tnt_outcomes != 0) put_outcomes();
  }

  [[gnu::always_inline]] void put_outcomes() {
    if (outcomes == no_outcomes) return;
    put_cyc(first_outcome_time);
    *out++ = static_cast<uint8_t>(outcomes << 1);
    outcomes = no_outcomes;
  }

  [[gnu::always_inline]] void put_mtcs(uint64_t now) {
    for (; next_mtc <= now; next_mtc += virtual_clock::ticks_per_mtc) {
      put_outcomes();
      put_cyc(next_mtc);
      *out++ = 0x59;
      *out++ = static_cast<uint8_t>(next_mtc / virtual_clock::ticks_per_mtc);
    }
  }

  // The first byte has five bits of the count, and each further one seven. A flag in each byte says
  // whether another follows.
  [[gnu::always_inline]] void put_cyc(uint64_t time) {
    if (!has_cyc || time <= last_cyc) return;
    uint64_t cycles = time - last_cyc;
    last_cyc = time;
    *out++ = static_cast<uint8_t>(cycles << 3 | (cycles >> 5 != 0 ? 0b111 : 0b011));
    for (cycles >>= 5; cycles != 0; cycles >>= 7) {
      *out++ = static_cast<uint8_t>(cycles << 1 | (cycles >> 7 != 0 ? 1 : 0));
    }
  }

  // For TIP, TIP.PGE and FUP. The address is canonical, so 48 bits always do.
  [[gnu::always_inline]] void put_ip(pt_packet_type type, uint64_t ip) {
    static_assert(pt_ipc_update_16 == 1 && pt_ipc_update_32 == 2 && pt_ipc_sext_48 == 3);
    const unsigned opcode = type == ppt_tip ? 0x0d : type == ppt_tip_pge ? 0x11 : 0x1d;
    const uint64_t change = ip ^ last_ip;
    const uint64_t compression = 1U + (change >> 16 != 0 ? 1 : 0) + (change >> 32 != 0 ? 1 : 0);
    last_ip = ip;
    const uint64_t packet = ip << 8 | compression << 5 | opcode;
    std::memcpy(out, &packet, sizeof packet);
    out += 1 + 2 * compression;
  }

  static constexpr unsigned no_outcomes = 1;  // Outcomes follow a stop bit, as in the packet.
  static constexpr uint64_t no_ip = uint64_t{1} << 63;  // No canonical address is near it.

  bool has_cyc = false;
  unsigned most_returns = 0;  // 0 turns return compression off.
  Returns* returns = nullptr;
  unsigned top_return = 0;
  unsigned return_count = 0;
  uint8_t* out = nullptr;
  unsigned outcomes = no_outcomes;
  uint64_t first_outcome_time = 0;
  uint64_t last_ip = no_ip;
  uint64_t next_mtc = 0;
  uint64_t last_cyc = 0;
};

}  // namespace iptng::record
