// The letters of --itrace: what to make of the trace.
#pragma once

#include <string_view>

#include "iptng/samples.hpp"

namespace iptng::tools::script {

struct Itrace {
  // Fails with the letter that makes no sense.
  static Itrace parse(std::string_view letters);

  // What perf does without the option.
  static Itrace usual() { return parse("cepwxoI"); }

  [[nodiscard]] bool wants_branch(uint32_t flags) const {
    return branches && (branch_filter == 0 || (flags & branch_filter) != 0);
  }
  [[nodiscard]] bool wants_instructions() const { return sampling.unit != Sampling::Unit::none; }
  [[nodiscard]] bool wants_error(uint32_t error) const {
    return errors && (overflows || error != iptng_error_overflow) &&
           (losses || error != iptng_error_lost);
  }

  Sampling sampling;
  bool branches = false;
  uint32_t branch_filter = 0;  // If not 0, a branch needs one of these flags.
  bool errors = false;
  bool overflows = true;
  bool losses = true;
  bool transactions = false;
  bool ptwrites = false;
  bool power = false;
  bool pebs = false;
  bool events = false;
};

}  // namespace iptng::tools::script
