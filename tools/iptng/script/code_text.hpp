// Instructions as text: one, or all that lie between the last branches before a sample.
#pragma once

#include "disassembly/disassembler.hpp"
#include "iptng/script/line.hpp"

namespace iptng::tools::script {

class CodeText {
 public:
  CodeText(analysis::Locator& locator, const Style& style) : locator_(locator), style_(style) {}

  // In AT&T's syntax. Valid until the next call.
  std::string_view disassembly(std::span<const uint8_t> bytes, uint64_t address);

  // The field brstackinsn. It starts with a line break, unless there are no branches.
  std::string_view path_to(const Line& line, bool shows_sizes);

 private:
  static constexpr uint64_t max_block_size = 16 << 10;

  struct Known {
    uint64_t address = 0;
    std::vector<uint8_t> bytes;
    std::string text;
  };

  pt_exec_mode mode_at(uint64_t address);

  // The code from `first` on, if it reaches `last`.
  ByteSpan block(uint64_t first, uint64_t last);
  void add_block(uint64_t first, const TakenBranch& last);
  void add_end(uint64_t first, uint64_t ip);
  void add_label(uint64_t address);
  void add_instruction(uint64_t address, ByteSpan bytes, const TakenBranch* branch = nullptr);

  analysis::Locator& locator_;
  const Style& style_;
  disassembly::Formatter formatter_{true};
  analysis::PlaceMemo<Known, 1 << 13> known_;
  std::map<const analysis::Dso*, pt_exec_mode> modes_;

  // These are of the path in hand.
  recording::Space space_;
  bool shows_sizes_ = false;
  const symbols::Symbol* label_ = nullptr;
  std::string text_;
};

}  // namespace iptng::tools::script
