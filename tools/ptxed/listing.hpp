// The lines that ptxed prints, whichever decoder it uses.
#pragma once

#include "common/output.hpp"
#include "ptxed/block_text.hpp"

namespace iptng::tools::ptxed {

class Listing {
 public:
  Listing(const Settings& settings, const Code& code, Output& output)
      : settings_(settings), output_(output), texts_(settings, code) {}

  // Takes the result of every call for a block, empty or not. `offset` is the decoder's before that
  // call, and `offset_now()` gives the one after it.
  void block(const pt_block& block, uint64_t offset, const auto& offset_now) {
    instructions_ += block.ninsn;
    if (!settings_.insn_decoder) ++blocks_;
    if (settings_.show_blocks) mark_block();
    if (block.ninsn == 0 || (settings_.quiet && !settings_.check)) return;

    const BlockText& text = texts_.of(block);
    if (settings_.offset || settings_.time || block.speculative) {
      print_with_columns(text.lines, offset, block.speculative);
    } else {
      output_.write(text.lines);
    }
    if (text.last_ip != block.end_ip) {
      error(offset_now(), text.last_ip, "reconstruct error", -pte_nosync);
    }
    for (const auto& [ip, what] : text.findings)
      output_.print("[{:x}, {:x}: {}]\n", offset, ip, what);
  }

  void event(const pt_event& event, uint64_t offset);

  // A line in brackets that --quiet hides.
  void remark(std::string_view text);

  // `offset` is an error if the decoder has none.
  void error(int64_t offset, uint64_t ip, std::string_view what, int status);

  void statistics();

 private:
  void mark_block();
  void print_with_columns(std::string_view lines, uint64_t offset, bool speculative);

  const Settings& settings_;
  Output& output_;
  BlockTexts texts_;
  uint64_t time_ = 0;  // Of the latest event.
  uint64_t instructions_ = 0;
  uint64_t blocks_ = 0;
};

}  // namespace iptng::tools::ptxed
