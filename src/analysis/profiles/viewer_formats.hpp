// Profiles that need whole stacks. Their unit of time is `instructions` if they have none.
#pragma once

#include "analysis/counts/reports.hpp"
#include "analysis/profiles/stack_costs.hpp"

namespace iptng::analysis::profiles {

// Takes the next bytes of a file.
using Sink = std::function<void(std::string_view)>;

void write_pprof(const StackCosts& costs, calls::TimeUnit unit, const Sink& sink);
void write_callgrind(const StackCosts& costs, calls::TimeUnit unit, const Sink& sink);

// A row for each subject, with and without its callees. Recursion counts once.
std::string inclusive_table(const StackCosts& costs, calls::TimeUnit unit, counts::Grouping by);
std::string inclusive_json(const StackCosts& costs, calls::TimeUnit unit, counts::Grouping by);

}  // namespace iptng::analysis::profiles
