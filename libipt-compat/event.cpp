#include "facade.hpp"

namespace compat = iptng::compat;

struct pt_event_decoder {
  explicit pt_event_decoder(const pt_config& given)
      : config(compat::without_flags(given)),
        core(config, compat::event_options(given.flags.variant.event)) {}
  [[nodiscard]] const auto& reader() const { return core; }

  pt_config config;
  iptng::EventDecoder core;
};

pt_event_decoder* pt_evt_alloc_decoder(const pt_config* config) {
  return compat::allocate<pt_event_decoder>(config);
}

void pt_evt_free_decoder(pt_event_decoder* decoder) { delete decoder; }

int pt_evt_sync_forward(pt_event_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_forward() : -pte_invalid;
}

int pt_evt_sync_backward(pt_event_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_backward() : -pte_invalid;
}

int pt_evt_sync_set(pt_event_decoder* decoder, uint64_t offset) {
  return decoder != nullptr ? decoder->core.sync_set(offset) : -pte_invalid;
}

int pt_evt_get_offset(const pt_event_decoder* decoder, uint64_t* offset) {
  return compat::get_offset(decoder, offset);
}

int pt_evt_get_sync_offset(const pt_event_decoder* decoder, uint64_t* offset) {
  return compat::get_sync_offset(decoder, offset);
}

const pt_config* pt_evt_get_config(const pt_event_decoder* decoder) {
  return compat::config_of(decoder);
}

int pt_evt_next(pt_event_decoder* decoder, pt_event* event, size_t size) {
  if (decoder == nullptr || event == nullptr) return -pte_invalid;
  const int status = decoder->core.next();
  if (status >= 0) iptng::store_and_zero_excess(decoder->core.event(), event, size);
  return status;
}
