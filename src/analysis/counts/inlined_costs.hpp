// The share of inlined functions in a profile.
#pragma once

#include "analysis/counts/costs.hpp"

namespace iptng::analysis::counts {

// Adds rows for them, and rows that take their instructions back from the functions that hold them.
// Their calls are those that `iptng calls --inline` shows.
void move_costs_to_inlined(Code& code, std::vector<Row>& rows);

}  // namespace iptng::analysis::counts
