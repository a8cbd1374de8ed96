// The packets that one processor writes while it traces user code.
#pragma once

#include <optional>
#include <vector>

#include "recorder/packet_writer.hpp"

namespace iptng::record {

class PathEncoder {
 public:
  // `now` is the virtual clock. Both arguments must outlive the encoder.
  PathEncoder(const Settings& settings, uint64_t& now);

  // The kernel returns to `ip`.
  void enable(uint64_t ip);

  // The last instruction of `block` passes control to `next`, in user code.
  void leave(const Block& block, uint64_t next);

  // The fast way through a row of blocks. Each one that it runs advances the clock, and is left for
  // the next. It returns how many have run, which is never all: it stops before anything unusual,
  // and after a few kilobytes. The first number must be known.
  size_t run(const BlockTable& blocks, std::span<const uint32_t> numbers);

  // The next far branch enters the kernel.
  void disable();

  // The kernel takes over before the instruction at `ip`.
  void interrupt(uint64_t ip);

  // Whole packets, for the caller to take.
  [[nodiscard]] ByteSpan bytes() const { return {bytes_.data(), writer_.out}; }

  // Forgets the first `count` of them.
  void drop(size_t count);

 private:
  template <bool has_cyc>
  size_t run_until(const uint8_t* limit, const BlockTable& table,
                   std::span<const uint32_t> numbers);
  [[nodiscard]] uint64_t position() const { return dropped_ + bytes().size(); }
  void make_room(size_t size = 0);
  void put(const pt_packet& packet);
  void put_plain(pt_packet_type type);
  void put_header(std::optional<uint64_t> ip);
  void put_mode();
  void put_time();

  const Settings& settings_;
  uint64_t& now_;
  std::vector<uint8_t> bytes_;  // Packets, and then the writer's room.
  std::unique_ptr<PacketWriter::Returns> returns_ = std::make_unique<PacketWriter::Returns>();
  PacketWriter writer_;
  uint64_t dropped_ = 0;
  uint64_t next_psb_ = 0;  // The position at which one is due.
};

}  // namespace iptng::record
