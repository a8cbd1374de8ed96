// Whether a trace has named an address space (with a PIP or a VMCS) before a given PSB.
//
// A decoder that starts at a PSB whose header names none must know this, since one that came from
// the start of the trace would still be in the address space that was named last. Hardware restates
// CR3 and the VMCS in every header, or never reports them at all. A trace that does neither can be
// recognised only by looking at all that comes before. That is a search for the two bytes of an
// opcode, and only the PSB periods that have them are parsed.
#pragma once

#include <mutex>

#include "packet/wire.hpp"

namespace iptng::bulk {

// Safe across threads.
class AsidHistory {
 public:
  explicit AsidHistory(const pt_config& config) : config_(config) {}

  [[nodiscard]] bool has_pip_before(Position psb) { return occurs_before(pip_, psb); }
  [[nodiscard]] bool has_vmcs_before(Position psb) { return occurs_before(vmcs_, psb); }

 private:
  bool occurs_before(const Position& first, Position psb);
  Position find_candidate(Position end) const;
  void parse_psb_period(Position inside);

  const pt_config& config_;
  std::mutex mutex_;
  Position searched_ = config_.begin;
  Position pip_ = nullptr;  // The first PIP and the first VMCS, once they are found.
  Position vmcs_ = nullptr;
};

}  // namespace iptng::bulk
