// Why the user's names have selected no call.
#pragma once

#include "analysis/calls/functions.hpp"

namespace iptng::analysis::calls {

// Lower is nearer. Nothing if the name is not like what the user has typed.
std::optional<size_t> distance_from_pattern(std::string_view pattern, std::string_view name);

// Sentences on each pattern that matches no function that ran. The replay has ended.
std::vector<std::string> explain_no_match(Functions& functions,
                                          const std::vector<std::string>& patterns);

// The functions that are asked for and have run, and of which there are also inlined copies.
std::vector<std::string> also_inlined(Functions& functions,
                                      const std::vector<std::string>& patterns);

// Whether one of the patterns matches nothing that has run, but a function that is inlined.
bool is_only_inlined(Functions& functions, const std::vector<std::string>& patterns);

}  // namespace iptng::analysis::calls
