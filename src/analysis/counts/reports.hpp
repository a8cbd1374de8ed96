// Counts as text.
#pragma once

#include "analysis/counts/code.hpp"

namespace iptng::analysis::counts {

struct Lcov {
  std::string text;
  std::vector<std::string> warnings;  // A sentence on each thing that it lacks.
};

// Source files that are not on this machine are left out, unless `all_sources`.
Lcov lcov_report(const FoundCode& code, bool all_sources);

// What a row of a profile is.
enum class Grouping : uint8_t { function, file, library, inlined_function };

// For a heading.
std::string_view name_of(Grouping by);

std::string profile_table(const FoundCode& code, Grouping by, uint32_t threads = 1);
std::string profile_json(const FoundCode& code, Grouping by, uint32_t threads = 1);

// A line for each.
std::string edges_report(const Tally<Edge>& edges);

}  // namespace iptng::analysis::counts
