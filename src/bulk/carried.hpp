// Whether an address space may have been carried to a PSB whose header does not give it.
//
// Hardware restates CR3 and the VMCS in every header, or never reports them at all. A trace that
// does neither can be recognised only by looking at all of it that comes before. That is a search
// for two bytes; only segments that have them are parsed.
#pragma once

#include <mutex>

#include "packet/wire.hpp"

namespace iptng::bulk {

// Safe across threads.
class Carried {
 public:
  explicit Carried(const pt_config& config) : config_(config) {}

  [[nodiscard]] bool has_pip_before(Position psb) { return occurs_before(pip_, psb); }
  [[nodiscard]] bool has_vmcs_before(Position psb) { return occurs_before(vmcs_, psb); }

 private:
  bool occurs_before(const Position& first, Position psb);
  Position find_candidate(Position end) const;
  void parse_segment(Position inside);

  const pt_config& config_;
  std::mutex mutex_;
  Position searched_ = config_.begin;
  Position pip_ = nullptr;  // The first of each.
  Position vmcs_ = nullptr;
};

}  // namespace iptng::bulk
