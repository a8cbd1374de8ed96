// The packets that carry PEBS records: BBP begins a block, BIP is one item, BEP ends the record.
//
// A BIP's first byte is also a valid short TNT, so these cannot be parsed without knowing whether a
// block is open. libipt's interface has no room for them, and to its decoders they are unknown.
#pragma once

#include "packet/wire.hpp"

namespace iptng {

struct PebsPacket {
  enum class Kind : uint8_t { begin, item, end };

  Kind kind;
  uint8_t number;  // The block's type, or the item's id.
  bool flag;       // The block's items have four bytes, or a FUP follows the end.
  uint64_t value;
};

class PebsParser {
 public:
  [[nodiscard]] bool in_block() const { return item_size_ != 0; }

  // Returns the packet's size, 0 if it is of another kind, or -pte_eos if it is cut off.
  [[nodiscard]] int parse(Position at, Position end, PebsPacket& packet);

  // Call for each packet of another kind. Most close the block.
  void note(pt_packet_type type);

 private:
  uint8_t item_size_ = 0;
};

}  // namespace iptng
