#pragma once

#include "packet/outcomes.hpp"

namespace iptng {

// Notices a cycle of direct branches, which uses no trace and would go on for ever.
//
// Within a block, Brent's algorithm watches the branches. A cycle can also span blocks, which the
// fast path passes without seeing their branches. So it only counts blocks that use no trace. After
// suspiciously many in a row, the fast path is left, and the careful path watches the branches from
// block to block.
class LoopGuard {
 public:
  // Changes whenever a branch uses trace.
  struct Progress {
    Position packets = nullptr;
    Outcomes outcomes;
    bool operator==(const Progress&) const = default;
  };

  void reset() { idle_blocks_ = 0; }

  // A block has ended without using trace.
  void cut(const Progress& progress) {
    idle_blocks_ = progress == progress_ ? idle_blocks_ + 1 : 1;
    progress_ = progress;
  }

  [[nodiscard]] bool is_suspicious(const Progress& progress) const {
    return idle_blocks_ >= tolerance && progress == progress_;
  }

  // Call before walking a block.
  void watch(const Progress& progress) {
    if (!is_suspicious(progress) || idle_blocks_ == tolerance) branches_ = 0;
  }

  // Call at each direct branch of a walk.
  [[nodiscard]] bool comes_back_to(uint64_t ip) {
    if (branches_ != 0 && ip == remembered_) return true;
    if (std::has_single_bit(++branches_)) remembered_ = ip;
    return false;
  }

 private:
  static constexpr uint64_t tolerance = 16;

  Progress progress_;
  uint64_t idle_blocks_ = 0;
  uint64_t branches_ = 0;
  uint64_t remembered_ = 0;
};

}  // namespace iptng
