// libipt's two flow decoders behind one interface, in which an instruction is a block of one.
#pragma once

#include <intel-pt.h>

#include <algorithm>

namespace iptng::tools::ptxed {

struct BlockApi {
  using Decoder = pt_block_decoder;
  static constexpr auto alloc = pt_blk_alloc_decoder;
  static constexpr auto free = pt_blk_free_decoder;
  static constexpr auto set_image = pt_blk_set_image;
  static constexpr auto sync_forward = pt_blk_sync_forward;
  static constexpr auto resync = pt_blk_resync;
  static constexpr auto get_offset = pt_blk_get_offset;
  static constexpr auto event = pt_blk_event;

  static int next(Decoder* decoder, pt_block& block) {
    return pt_blk_next(decoder, &block, sizeof block);
  }
};

struct InsnApi {
  using Decoder = pt_insn_decoder;
  static constexpr auto alloc = pt_insn_alloc_decoder;
  static constexpr auto free = pt_insn_free_decoder;
  static constexpr auto set_image = pt_insn_set_image;
  static constexpr auto sync_forward = pt_insn_sync_forward;
  static constexpr auto resync = pt_insn_resync;
  static constexpr auto get_offset = pt_insn_get_offset;
  static constexpr auto event = pt_insn_event;

  static int next(Decoder* decoder, pt_block& block) {
    pt_insn insn{};
    const int status = pt_insn_next(decoder, &insn, sizeof insn);
    block.ip = block.end_ip = insn.ip;
    block.isid = insn.isid;
    block.mode = insn.mode;
    block.iclass = insn.iclass;
    block.ninsn = insn.iclass != ptic_unknown ? 1 : 0;
    block.speculative = insn.speculative;
    block.truncated = insn.truncated;
    if (insn.truncated) {
      std::copy_n(insn.raw, pt_max_insn_size, block.raw);
      block.size = insn.size;
    }
    return status == -pte_event_ignored ? pts_event_pending : status;
  }
};

}  // namespace iptng::tools::ptxed
