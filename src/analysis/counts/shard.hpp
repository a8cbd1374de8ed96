// The counts of one part of an input, as a file. docs/coverage.md describes the format.
#pragma once

#include <span>

#include "analysis/counts/counts.hpp"
#include "replay/request.hpp"

namespace iptng::analysis::counts {

// What a shard was made from.
struct Origin {
  std::string input;  // Its name, for messages.
  bool is_raw = false;
  uint64_t trace = 0;  // The fingerprint of the trace.
  uint64_t setup = 0;  // That of the code and options with which it was decoded.
  replay::Part part;
};

struct Shard {
  Origin origin;
  Counts counts;
  // That one has no call sites, and does not say how much of the trace could be decoded.
  bool is_version_1 = false;
};

std::string encode(const Shard& shard);

// Takes one shard off the front of `bytes`. A Failure says what is wrong, and needs a subject:
// "is cut short".
Shard decode_shard(std::span<const uint8_t>& bytes);

}  // namespace iptng::analysis::counts
