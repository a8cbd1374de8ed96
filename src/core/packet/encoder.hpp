#pragma once

#include "packet/wire.hpp"

namespace iptng {

// Writes packets into a buffer. A call that fails writes nothing.
class Encoder {
 public:
  // `config` must outlive the encoder.
  explicit Encoder(const pt_config& config) : config_(&config), position_(config.begin) {}

  [[nodiscard]] int sync_set(uint64_t offset);

  // Returns the packet's size or an error. Reads only the fields of the packet's type.
  [[nodiscard]] int next(const pt_packet& packet);

  [[nodiscard]] Position position() const { return position_; }

 private:
  const pt_config* config_;
  uint8_t* position_;
};

}  // namespace iptng
