// The careful way through straight-line code: an instruction at a time, across any mappings and
// patches. It keeps what it has passed, so that this can be counted.
#pragma once

#include "replay/code_graph.hpp"

namespace iptng::replay {

// Joins the bytes at `ip` from as many regions as there are, and returns those that it has found.
ByteSpan gather(CodeGraph& graph, uint64_t ip, std::span<uint8_t> bytes);

class Walk {
 public:
  // As stream::Walker::Source::walk(). A walk that fails has no instructions.
  iptng_error go(CodeGraph& graph, pt_exec_mode mode, iptng_insn& insn, uint64_t& ip,
                 uint64_t until, uint64_t limit);

  [[nodiscard]] uint64_t instructions() const { return instructions_; }
  [[nodiscard]] uint64_t first_address() const { return pieces_.front().address; }

  // Adds `weight` to the counts of its last instruction, or of those before it, or of both.
  void count(CodeGraph& graph, bool but_last, bool last, uint64_t weight) const;

 private:
  // Instructions that start in one region.
  struct Piece {
    uint64_t address;
    uint64_t instructions;
  };

  std::vector<Piece> pieces_;
  uint64_t instructions_ = 0;
  uint64_t last_address_ = 0;
  pt_exec_mode mode_ = ptem_64bit;
};

}  // namespace iptng::replay
