#include <iptng/bulk.h>

#include "flow/block_decoder.hpp"
#include "flow_handle.hpp"

namespace compat = iptng::compat;

struct pt_block_decoder : compat::FlowHandle<iptng::BlockDecoder> {
  explicit pt_block_decoder(const pt_config& given)
      : FlowHandle(given, given.flags.variant.block,
                   {.end_on_call = given.flags.variant.block.end_on_call != 0,
                    .end_on_jump = given.flags.variant.block.end_on_jump != 0}) {}
};

pt_block_decoder* pt_blk_alloc_decoder(const pt_config* config) {
  return compat::allocate<pt_block_decoder>(config);
}

void pt_blk_free_decoder(pt_block_decoder* decoder) { delete decoder; }

int pt_blk_sync_forward(pt_block_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_forward() : -pte_invalid;
}

int pt_blk_sync_backward(pt_block_decoder* decoder) {
  return decoder != nullptr ? decoder->core.sync_backward() : -pte_invalid;
}

int pt_blk_sync_set(pt_block_decoder* decoder, uint64_t offset) {
  return decoder != nullptr ? decoder->core.sync_set(offset) : -pte_invalid;
}

int pt_blk_resync(pt_block_decoder* decoder) {
  return decoder != nullptr ? decoder->core.resync() : -pte_invalid;
}

int pt_blk_get_offset(const pt_block_decoder* decoder, uint64_t* offset) {
  return compat::get_offset(decoder, offset);
}

int pt_blk_get_sync_offset(const pt_block_decoder* decoder, uint64_t* offset) {
  return compat::get_sync_offset(decoder, offset);
}

const pt_config* pt_blk_get_config(const pt_block_decoder* decoder) {
  return compat::config_of(decoder);
}

pt_image* pt_blk_get_image(pt_block_decoder* decoder) {
  return decoder != nullptr ? decoder->image : nullptr;
}

int pt_blk_set_image(pt_block_decoder* decoder, pt_image* image) {
  return decoder != nullptr ? decoder->set_image(image) : -pte_invalid;
}

int pt_blk_time(pt_block_decoder* decoder, uint64_t* time, uint32_t* lost_mtc, uint32_t* lost_cyc) {
  return compat::get_time(decoder, time, lost_mtc, lost_cyc);
}

int pt_blk_core_bus_ratio(pt_block_decoder* decoder, uint32_t* cbr) {
  return compat::get_ratio(decoder, cbr);
}

int pt_blk_asid(const pt_block_decoder* decoder, pt_asid* asid, size_t size) {
  return decoder != nullptr ? decoder->get_asid(asid, size) : -pte_invalid;
}

int pt_blk_next(pt_block_decoder* decoder, pt_block* block, size_t size) {
  return compat::next(decoder, block, size);
}

// This one of our own calls is here because the handle is.
int iptng_blk_next_batch(pt_block_decoder* decoder, pt_block* blocks, size_t capacity, size_t size,
                         size_t* count) {
  if (decoder == nullptr || blocks == nullptr || size == 0 || count == nullptr) return -pte_invalid;
  if (size == sizeof(pt_block)) return decoder->core.next_batch({blocks, capacity}, *count);

  auto* const bytes = reinterpret_cast<char*>(blocks);
  size_t filled = 0;
  int status = 0;
  while (status == 0 && filled < capacity) {
    pt_block block;
    status = decoder->core.next(block);
    iptng::store_and_zero_excess(block, reinterpret_cast<pt_block*>(bytes + filled * size), size);
    if (block.ninsn != 0) ++filled;
  }
  *count = filled;
  return status;
}

int pt_blk_event(pt_block_decoder* decoder, pt_event* event, size_t size) {
  return compat::event(decoder, event, size);
}
