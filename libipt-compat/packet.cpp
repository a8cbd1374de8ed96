#include "facade.hpp"
#include "packet/encoder.hpp"
#include "packet/packet_decoder.hpp"

namespace compat = iptng::compat;

struct pt_packet_decoder {
  explicit pt_packet_decoder(const pt_config& given) : config(given) {}
  [[nodiscard]] const auto& reader() const { return core; }

  pt_config config;
  iptng::PacketDecoder core{config};
};

pt_packet_decoder* pt_pkt_alloc_decoder(const pt_config* config) {
  return compat::allocate<pt_packet_decoder>(config);
}

void pt_pkt_free_decoder(pt_packet_decoder* decoder) { delete decoder; }

int pt_pkt_sync_forward(pt_packet_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_forward() : -pte_invalid;
}

int pt_pkt_sync_backward(pt_packet_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_backward() : -pte_invalid;
}

int pt_pkt_sync_set(pt_packet_decoder* decoder, uint64_t offset) {
  return decoder != nullptr ? decoder->core.sync_set(offset) : -pte_invalid;
}

int pt_pkt_get_offset(const pt_packet_decoder* decoder, uint64_t* offset) {
  return compat::get_offset(decoder, offset);
}

int pt_pkt_get_sync_offset(const pt_packet_decoder* decoder, uint64_t* offset) {
  return compat::get_sync_offset(decoder, offset);
}

const pt_config* pt_pkt_get_config(const pt_packet_decoder* decoder) {
  return compat::config_of(decoder);
}

int pt_pkt_next(pt_packet_decoder* decoder, pt_packet* packet, size_t size) {
  return compat::next(decoder, packet, size);
}

struct pt_encoder {
  explicit pt_encoder(const pt_config& given) : config(given) {}
  [[nodiscard]] const auto& reader() const { return core; }

  pt_config config;
  iptng::Encoder core{config};
};

pt_encoder* pt_alloc_encoder(const pt_config* config) {
  return compat::allocate<pt_encoder>(config);
}

void pt_free_encoder(pt_encoder* encoder) { delete encoder; }

int pt_enc_sync_set(pt_encoder* encoder, uint64_t offset) {
  return encoder != nullptr ? encoder->core.sync_set(offset) : -pte_invalid;
}

int pt_enc_get_offset(const pt_encoder* encoder, uint64_t* offset) {
  return compat::get_offset(encoder, offset);
}

const pt_config* pt_enc_get_config(const pt_encoder* encoder) { return compat::config_of(encoder); }

int pt_enc_next(pt_encoder* encoder, const pt_packet* packet) {
  return encoder != nullptr && packet != nullptr ? encoder->core.next(*packet) : -pte_invalid;
}
