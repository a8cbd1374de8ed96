// Turns samples into lines. One state can give several, such as a PSB, an instruction and a branch.
#pragma once

#include "iptng/script/events.hpp"

namespace iptng::tools::script {

// If the lines are deferred, its output is for a Sequence. Otherwise it is their text.
std::unique_ptr<replay::Formatter> make_listing(const Settings& settings, const Events& events,
                                                analysis::Dsos& dsos, bool is_deferred);

}  // namespace iptng::tools::script
