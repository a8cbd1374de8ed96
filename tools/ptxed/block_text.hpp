// The lines of a block, made once.
//
// Millions of executed instructions are a few thousand distinct blocks. So the text of a block is
// kept, with what --check has to say about it, and executing it again is a look-up and a copy.
// Blocks overlap, so each instruction's disassembly is kept too.
//
// An isid always stands for the same bytes, so nothing goes stale. To bound memory, everything is
// dropped when it has grown to `budget`.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ptxed/check.hpp"
#include "ptxed/newer_instructions.hpp"

namespace iptng::tools::ptxed {

struct BlockText {
  std::string lines;  // From each address on. Empty with --quiet.
  uint64_t last_ip;   // Where the walk stopped, which should be the block's end_ip.
  std::vector<Finding> findings;
};

class BlockTexts {
 public:
  BlockTexts(const Settings& settings, const Code& code)
      : settings_(settings), code_(code), formatter_(settings.att) {}

  // The block must not be empty. The result is valid until the next call.
  const BlockText& of(const pt_block& block) {
    if (!block.truncated) [[likely]] {
      if (const auto known = blocks_.find(Key(block)); known != blocks_.end()) return known->second;
    }
    return make(block);
  }

 private:
  static constexpr size_t budget = 128 << 20;

  struct Key {
    explicit Key(const pt_block& block)
        : ip(block.ip),
          end_ip(block.end_ip),
          isid(block.isid),
          ninsn(block.ninsn),
          mode(static_cast<uint8_t>(block.mode)),
          iclass(static_cast<uint8_t>(block.iclass)) {}
    bool operator==(const Key&) const = default;

    uint64_t ip;
    uint64_t end_ip;
    int isid;
    uint16_t ninsn;
    uint8_t mode;
    uint8_t iclass;
  };
  struct Hash {
    size_t operator()(const Key& key) const noexcept {
      return key.ip + (uint64_t{key.ninsn} << 24) + (static_cast<uint64_t>(key.isid) << 40);
    }
  };

  // What follows an address, and the instruction that it was made from.
  struct Disassembly {
    std::array<uint8_t, pt_max_insn_size> raw;
    pt_exec_mode mode;
    std::string text;
  };

  const BlockText& make(const pt_block& block);
  void walk(const pt_block& block, BlockText& text);
  const std::string& disassembly(uint64_t ip, std::span<const uint8_t> bytes, pt_exec_mode mode);

  const Settings& settings_;
  const Code& code_;
  disassembly::Formatter formatter_;
  std::unordered_map<Key, BlockText, Hash> blocks_;
  std::unordered_multimap<uint64_t, Disassembly> instructions_;
  size_t used_ = 0;     // By both, roughly.
  BlockText unkept_{};  // For a truncated block, whose last bytes its isid does not determine.
};

}  // namespace iptng::tools::ptxed
