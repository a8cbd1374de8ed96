#include "support/trace.hpp"

#include <stdexcept>

namespace iptng::test {

pt_config config_for(const Bytes& bytes) {
  static uint8_t nothing = 0;
  pt_config config;
  pt_config_init(&config);
  config.begin = bytes.empty() ? &nothing : const_cast<uint8_t*>(bytes.data());
  config.end = config.begin + bytes.size();
  return config;
}

Trace& Trace::packet(const pt_packet& packet) {
  const Bytes room(16);
  const pt_config config = config_for(room);
  pt_encoder* const encoder = pt_alloc_encoder(&config);
  const int size = pt_enc_next(encoder, &packet);
  pt_free_encoder(encoder);
  if (size < 0) throw std::invalid_argument(pt_errstr(pt_errcode(size)));
  bytes_.insert(bytes_.end(), room.begin(), room.begin() + size);
  return *this;
}

Trace& Trace::raw(std::string_view hex_bytes) {
  for (const uint8_t byte : hex(hex_bytes)) bytes_.push_back(byte);
  return *this;
}

Trace& Trace::drop_last(size_t count) {
  bytes_.resize(bytes_.size() - count);
  return *this;
}

Trace& Trace::tnt(std::string_view outcomes) {
  pt_packet_tnt tnt{static_cast<uint8_t>(outcomes.size()), 0};
  for (const char outcome : outcomes) tnt.payload = tnt.payload << 1 | (outcome == 't' ? 1 : 0);
  return with(outcomes.size() <= 6 ? ppt_tnt_8 : ppt_tnt_64, {.tnt = tnt});
}

Trace& Trace::mode(pt_exec_mode mode, bool iflag) {
  pt_packet_mode_exec bits = pt_set_exec_mode(mode);
  bits.iflag = iflag;
  return with(ppt_mode, {.mode = {pt_mol_exec, {.exec = bits}}});
}

Trace& Trace::tsx(bool inside, bool aborted) {
  return with(ppt_mode, {.mode = {pt_mol_tsx, {.tsx = {inside, aborted}}}});
}

}  // namespace iptng::test
