#include "flow/insn_decoder.hpp"
#include "flow_handle.hpp"

namespace compat = iptng::compat;

struct pt_insn_decoder : compat::FlowHandle<iptng::InsnDecoder> {
  explicit pt_insn_decoder(const pt_config& given)
      : FlowHandle(given, given.flags.variant.insn, {}) {}
};

pt_insn_decoder* pt_insn_alloc_decoder(const pt_config* config) {
  return compat::allocate<pt_insn_decoder>(config);
}

void pt_insn_free_decoder(pt_insn_decoder* decoder) { delete decoder; }

int pt_insn_sync_forward(pt_insn_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_forward() : -pte_invalid;
}

int pt_insn_sync_backward(pt_insn_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_backward() : -pte_invalid;
}

int pt_insn_sync_set(pt_insn_decoder* decoder, uint64_t offset) {
  return decoder != nullptr ? decoder->core.sync_set(offset) : -pte_invalid;
}

int pt_insn_resync(pt_insn_decoder* decoder) {
  return decoder != nullptr ? decoder->core.resync() : -pte_invalid;
}

int pt_insn_get_offset(const pt_insn_decoder* decoder, uint64_t* offset) {
  return compat::get_offset(decoder, offset);
}

int pt_insn_get_sync_offset(const pt_insn_decoder* decoder, uint64_t* offset) {
  return compat::get_sync_offset(decoder, offset);
}

const pt_config* pt_insn_get_config(const pt_insn_decoder* decoder) {
  return compat::config_of(decoder);
}

pt_image* pt_insn_get_image(pt_insn_decoder* decoder) {
  return decoder != nullptr ? decoder->image : nullptr;
}

int pt_insn_set_image(pt_insn_decoder* decoder, pt_image* image) {
  return decoder != nullptr ? decoder->set_image(image) : -pte_invalid;
}

int pt_insn_time(pt_insn_decoder* decoder, uint64_t* time, uint32_t* lost_mtc, uint32_t* lost_cyc) {
  return compat::get_time(decoder, time, lost_mtc, lost_cyc);
}

int pt_insn_core_bus_ratio(pt_insn_decoder* decoder, uint32_t* cbr) {
  return compat::get_ratio(decoder, cbr);
}

int pt_insn_asid(const pt_insn_decoder* decoder, pt_asid* asid, size_t size) {
  return decoder != nullptr ? decoder->get_asid(asid, size) : -pte_invalid;
}

int pt_insn_next(pt_insn_decoder* decoder, pt_insn* insn, size_t size) {
  return compat::next(decoder, insn, size);
}

int pt_insn_event(pt_insn_decoder* decoder, pt_event* event, size_t size) {
  return compat::event(decoder, event, size);
}
