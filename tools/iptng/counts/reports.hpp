// Counts as text.
#pragma once

#include "iptng/counts/code.hpp"
#include "iptng/counts/settings.hpp"

namespace iptng::tools::counts {

struct Lcov {
  std::string text;
  std::string left_out;  // A sentence on the source files that it lacks, if it lacks any.
};

Lcov lcov_report(const FoundCode& code, const ReportSettings& settings);

std::string profile_report(const FoundCode& code, const ReportSettings& settings);

}  // namespace iptng::tools::counts
