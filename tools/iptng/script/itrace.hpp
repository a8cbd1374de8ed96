// The letters of --itrace: what to make of the trace.
#pragma once

#include <string_view>

#include "replay/request.hpp"

namespace iptng::tools::script {

struct Itrace {
  // For a call chain or a list of branches. It has no entries if it is not asked for.
  struct History {
    uint32_t size = 0;
    bool is_for_trace = false;
    bool is_for_other_events = false;
  };

  // Fails with the letter that makes no sense.
  void add(std::string_view letters);

  // What perf does without the option.
  static Itrace usual() {
    Itrace itrace;
    itrace.add("cepwxoI");
    return itrace;
  }

  [[nodiscard]] bool wants_branch(uint32_t flags) const {
    return branches && (branch_filter == 0 || (flags & branch_filter) != 0);
  }
  [[nodiscard]] bool wants_error(uint32_t error) const {
    return errors && (overflows || error != iptng_error_overflow) &&
           (losses || error != iptng_error_lost);
  }

  // What a replay has to deliver for these letters.
  [[nodiscard]] replay::Interest interest() const;

  replay::Decoding decoding;
  bool instructions = false;
  bool cycles = false;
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
  bool approximates_ipc = false;
  History call_chains{};
  History last_branches{};
  uint64_t skipped = 0;  // So many samples at the start.
};

}  // namespace iptng::tools::script
