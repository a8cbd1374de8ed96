// --check: a second opinion on a block, from the disassembler.
#pragma once

#include <string>
#include <vector>

#include "ptxed/code.hpp"

namespace iptng::tools::ptxed {

struct Finding {
  uint64_t ip;
  std::string text;
};

// Walks a block that is not empty. Finds nothing if the disassembler agrees with the decoder.
std::vector<Finding> check_block(const pt_block& block, const Code& code);

}  // namespace iptng::tools::ptxed
