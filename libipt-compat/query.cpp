#include <cstddef>

#include "event/query_decoder.hpp"
#include "facade.hpp"

namespace compat = iptng::compat;

struct pt_query_decoder {
  explicit pt_query_decoder(const pt_config& given)
      : config(compat::without_flags(given)),
        core(config, compat::event_options(given.flags.variant.query)) {}
  [[nodiscard]] const auto& reader() const { return core.events(); }
  [[nodiscard]] iptng::Time time() const { return core.time(); }

  pt_config config;
  iptng::QueryDecoder core;
};

pt_query_decoder* pt_qry_alloc_decoder(const pt_config* config) {
  return compat::allocate<pt_query_decoder>(config);
}

void pt_qry_free_decoder(pt_query_decoder* decoder) { delete decoder; }

int pt_qry_sync_forward(pt_query_decoder* decoder, uint64_t* ip) {
  return decoder != nullptr ? decoder->core.sync_forward(ip) : -pte_invalid;
}

int pt_qry_sync_backward(pt_query_decoder* decoder, uint64_t* ip) {
  return decoder != nullptr ? decoder->core.sync_backward(ip) : -pte_invalid;
}

int pt_qry_sync_set(pt_query_decoder* decoder, uint64_t* ip, uint64_t offset) {
  return decoder != nullptr ? decoder->core.sync_set(ip, offset) : -pte_invalid;
}

int pt_qry_get_offset(const pt_query_decoder* decoder, uint64_t* offset) {
  return compat::get_offset(decoder, offset);
}

int pt_qry_get_sync_offset(const pt_query_decoder* decoder, uint64_t* offset) {
  return compat::get_sync_offset(decoder, offset);
}

const pt_config* pt_qry_get_config(const pt_query_decoder* decoder) {
  return compat::config_of(decoder);
}

int pt_qry_cond_branch(pt_query_decoder* decoder, int* taken) {
  if (decoder == nullptr || taken == nullptr) return -pte_invalid;
  return decoder->core.conditional_branch(*taken);
}

int pt_qry_indirect_branch(pt_query_decoder* decoder, uint64_t* ip) {
  if (decoder == nullptr || ip == nullptr) return -pte_invalid;
  return decoder->core.indirect_branch(*ip);
}

int pt_qry_event(pt_query_decoder* decoder, pt_event* event, size_t size) {
  return size < offsetof(pt_event, variant) ? -pte_invalid : compat::event(decoder, event, size);
}

int pt_qry_time(pt_query_decoder* decoder, uint64_t* time, uint32_t* lost_mtc, uint32_t* lost_cyc) {
  return compat::get_time(decoder, time, lost_mtc, lost_cyc);
}

int pt_qry_core_bus_ratio(pt_query_decoder* decoder, uint32_t* cbr) {
  return compat::get_ratio(decoder, cbr);
}
