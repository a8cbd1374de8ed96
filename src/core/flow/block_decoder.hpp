#pragma once

#include "flow/flow.hpp"
#include "flow/words.hpp"
#include "platform/compiler.hpp"

namespace iptng {

// The flow, a block at a time.
class BlockDecoder {
 public:
  BlockDecoder(const pt_config& config, FlowOptions options, Image& image)
      : flow_(config, options, image) {}

  [[nodiscard]] int sync_forward() { return flow_.sync_forward(); }
  [[nodiscard]] int sync_backward() { return flow_.sync_backward(); }
  [[nodiscard]] int sync_set(uint64_t offset) { return flow_.sync_set(offset); }
  [[nodiscard]] int resync() { return flow_.resync(); }
  [[nodiscard]] int event(pt_event& event) { return flow_.event(event); }

  // Fills `block` also with an error.
  [[nodiscard, IPTNG_ALWAYS_INLINE]] int next(pt_block& block) {
    const Run* const run = flow_.linked_run();
    if (run == nullptr) [[unlikely]]
      return next_unlinked(block);
    describe(*run, block);
    return flow_.execute(*run);
  }

  // Calls next() until the blocks are filled or its status is not 0. Empty blocks are left out.
  [[nodiscard]] int next_batch(std::span<pt_block> blocks, size_t& count);

  void set_image(Image& image) { flow_.set_image(image); }
  [[nodiscard]] const Flow& flow() const { return flow_; }

 private:
  void describe(const Run& run, pt_block& block) const {
    static_assert(offsetof(pt_block, ninsn) == 28 && offsetof(pt_block, size) == 45);
    block.ip = run.ip;
    block.end_ip = run.end_ip;
    block.isid = run.isid;
    block.mode = flow_.mode();
    block.iclass = static_cast<pt_insn_class>(run.iclass);
    store_word<28>(block, uint32_t{run.ninsn});  // The raw bytes and their size are 0.
    store_word<32>(block, uint64_t{0});
    // The flags share the word of `size`, except on Windows, where they start one of their own.
    const uint64_t flags = flow_.speculative() ? 1 : 0;
    if constexpr (sizeof(pt_block) == 48) {
      store_word<40>(block, flags << 48);
    } else {
      store_word<40>(block, uint64_t{0});
      store_word<sizeof(pt_block) - 8>(block, flags);
    }
  }

  [[IPTNG_NOINLINE]] int next_unlinked(pt_block& block) {
    const Run* const run = flow_.find_run();
    if (run == nullptr) return flow_.walk(block, nullptr).status;
    describe(*run, block);
    return flow_.complete(*run);
  }

  Flow flow_;
};

}  // namespace iptng
