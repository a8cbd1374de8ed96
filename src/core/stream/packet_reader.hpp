// The packets of an Input, without the PADs, and a bounded look at those to come.
#pragma once

#include "packet/parse.hpp"
#include "packet/pebs.hpp"
#include "platform/compiler.hpp"
#include "stream/input.hpp"

namespace iptng::stream {

// PEBS packets have the type ppt_unknown.
struct Packet : pt_packet {
  PebsPacket pebs;
};

// What may stand between a FUP and its TIP, and in a PSB+ besides its FUP.
bool is_status(const Packet& packet);

enum class Read { packet, bad_packet, boundary, too_far };

class PacketReader {
 public:
  // Reads on from the reader's position without moving it. The result does not depend on where
  // chunks end.
  class Lookahead {
   public:
    explicit Lookahead(PacketReader& reader) : reader_(reader), pebs_(reader.pebs_) {}
    [[nodiscard]] Read next(Packet& packet);
    [[nodiscard]] Read next_but_status(Packet& packet);

    // Passes some or all of the short TNT, TIP and CYC packets that come next, far faster than
    // next() would, and returns their cycles. Updates whether the last packet was a CYC.
    uint64_t sum_cycles(bool& was_cyc);

   private:
    PacketReader& reader_;
    PebsParser pebs_;
    size_t offset_ = 0;
  };

  PacketReader(iptng_get_trace_t* get_trace, void* data) : input_(get_trace, data) {}

  // Moves past the packet, or past the first byte of a bad one.
  [[nodiscard, IPTNG_ALWAYS_INLINE]] Read next(Packet& packet) {
    const Position at = input_.begin();
    if (input_.size() < max_packet_size || *at == opcode::pad || pebs_.in_block() ||
        first_bytes[*at].size == 0) {
      return next_carefully(packet);
    }
    first_bytes[*at].parse(at, packet);
    pass(packet);
    return Read::packet;
  }

  // Moves back to the packet that next() has just given.
  void unread(const Packet& packet) { input_.move_to(input_.begin() - packet.size); }

  // Moves to the `end` of a packet that the caller has read by itself, outside a PEBS block.
  void move_behind(Position end, uint8_t size, bool is_cyc, bool follows_cyc) {
    input_.move_to(end);
    previous_type_ = follows_cyc ? ppt_cyc : ppt_invalid;
    last_type_ = is_cyc ? ppt_cyc : ppt_invalid;
    last_size_ = size;
  }

  // For a new reader: its first chunk follows a PSB, which ends at `offset`.
  void start_behind_psb(uint64_t offset) {
    input_.start_at(offset);
    last_size_ = psb_size;
  }

  [[nodiscard]] bool in_pebs_block() const { return pebs_.in_block(); }

  // For what comes behind a gap.
  void forget_packets() {
    pebs_ = {};
    last_type_ = ppt_invalid;
    last_size_ = 0;
  }

  // Moves to the next PSB. False at a boundary, and then the search can be taken up again.
  [[nodiscard]] bool find_psb();

  // Whether the packet before the last one was a CYC.
  [[nodiscard]] bool follows_cyc() const { return previous_type_ == ppt_cyc; }

  // Of the last packet.
  [[nodiscard]] uint64_t offset() const { return input_.offset() - last_size_; }

  Input& input() { return input_; }
  [[nodiscard]] const Input& input() const { return input_; }

 private:
  Read next_carefully(Packet& packet);
  Read parse(size_t offset, PebsParser& pebs, Packet& packet);
  void pass(const Packet& packet) {
    input_.move_to(input_.begin() + packet.size);
    previous_type_ = last_type_;
    last_type_ = packet.type;
    last_size_ = packet.size;
  }

  PebsParser pebs_;
  pt_packet_type last_type_ = ppt_invalid;
  pt_packet_type previous_type_ = ppt_invalid;
  uint8_t last_size_ = 0;
  pt_config window_{};  // Only its end is set.
  Input input_;
};

}  // namespace iptng::stream
