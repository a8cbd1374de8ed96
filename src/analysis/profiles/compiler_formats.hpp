// Profiles of one binary, for the tools that optimise it. They need only counts, so shards will do.
#pragma once

#include "analysis/counts/code.hpp"

namespace iptng::analysis::profiles {

// Each fails if the binary lacks what the format needs, and names the flag that gives it.
std::string llvm_profile(counts::Code& code);
std::string gcc_profile(counts::Code& code);
std::string bolt_profile(counts::Code& code);

// The counts of one build, under whatever names it ran.
struct ChosenBinary {
  counts::Counts counts;  // Of that alone.
  std::string path;       // The user's copy of it, if `name` is one.
};

// `name` is a file, or the name of one that has run. Without it, there must be just one program.
ChosenBinary choose_binary(const counts::Counts& counts, const std::string& name);

}  // namespace iptng::analysis::profiles
