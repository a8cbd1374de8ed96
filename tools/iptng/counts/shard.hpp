// The counts of one part of an input, as a file. docs/coverage.md describes the format.
#pragma once

#include <span>

#include "iptng/counts/counts.hpp"
#include "iptng/counts/settings.hpp"

namespace iptng::tools::counts {

// What a shard was made from.
struct Origin {
  std::string input;  // Its name, for messages.
  bool is_raw = false;
  uint64_t trace = 0;  // The fingerprint of the trace.
  uint64_t setup = 0;  // That of the code and options with which it was decoded.
  Part part;
};

struct Shard {
  Origin origin;
  Counts counts;
};

std::string encode(const Shard& shard);

// Takes one shard off the front of `bytes`. A Failure says what is wrong, and needs a subject:
// "is cut short".
Shard decode_shard(std::span<const uint8_t>& bytes);

}  // namespace iptng::tools::counts
