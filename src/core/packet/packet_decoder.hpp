#pragma once

#include "packet/parse.hpp"

namespace iptng {

// A position in a trace, and the packets from there on. A call that fails changes nothing.
class PacketDecoder {
 public:
  // `config` must outlive the decoder.
  explicit PacketDecoder(const pt_config& config) : config_(&config) {}

  [[nodiscard]] int sync_forward();
  [[nodiscard]] int sync_backward();
  [[nodiscard]] int sync_set(uint64_t offset);

  // Returns the packet's size or an error.
  [[nodiscard]] int next(pt_packet& packet) {
    const Position at = position_;
    if (at >= roomy_end_) return next_carefully(packet);
    const size_t size = first_byte_sizes[*at];
    if (size == 0) return next_carefully(packet);
    const FirstByte& row = first_bytes[*at];
    position_ = at + size;
    row.parse(at, packet);
    return static_cast<int>(size);
  }

  // Both are null until a sync call has succeeded.
  [[nodiscard]] Position position() const { return position_; }
  [[nodiscard]] Position sync_position() const { return sync_; }

 private:
  int next_carefully(pt_packet& packet);
  int move_to(Position found);

  Position position_ = nullptr;
  Position roomy_end_ = nullptr;
  Position sync_ = nullptr;
  const pt_config* config_;
};

}  // namespace iptng
