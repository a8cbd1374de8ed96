#include "flow/block_decoder.hpp"

namespace iptng {

int BlockDecoder::next_batch(std::span<pt_block> blocks, size_t& count) {
  pt_block* block = blocks.data();
  const pt_block* const end = block + blocks.size();
  // What the blocks have in common changes only with an event, and that ends the batch.
  pt_block common;
  std::memset(&common, 0, sizeof common);
  common.mode = flow_.mode();
  common.speculative = flow_.speculative();
  const auto describe = [&](const Run& run, pt_block& out) {
    constexpr size_t tail = 32;
    out.isid = run.isid;
    out.mode = common.mode;
    out.iclass = static_cast<pt_insn_class>(run.iclass);
    store_word<offsetof(pt_block, ninsn)>(out, uint32_t{run.ninsn});
    // Few of an array's elements lie across two pages, so these can be wider than a word.
    std::memcpy(&out, &run, 2 * sizeof run.ip);
    std::memcpy(reinterpret_cast<char*>(&out) + tail, reinterpret_cast<const char*>(&common) + tail,
                sizeof out - tail);
  };
  static_assert(offsetof(Run, ip) == offsetof(pt_block, ip) &&
                offsetof(Run, end_ip) == offsetof(pt_block, end_ip));

  int status = 0;
  while (status == 0 && block != end) {
    if (flow_.linked_run() != nullptr) {
      status = flow_.execute_many(block, end, describe);
    } else {
      status = next_unlinked(*block);
      if (block->ninsn != 0) ++block;
    }
  }
  count = static_cast<size_t>(block - blocks.data());
  return status;
}

}  // namespace iptng
