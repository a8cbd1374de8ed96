#include "analysis/calls/selection.hpp"

#include <algorithm>

#include "symbols/function_map.hpp"

namespace iptng::analysis::calls {

Visit Selection::apply(Visit visit) {
  if (criteria_.functions.empty() && criteria_.depth == UINT32_MAX) return visit;
  constexpr uint32_t outside = UINT32_MAX;
  return [this, visit = std::move(visit), root = outside](Call call) mutable {
    if (call.depth <= root) root = is_asked_for(call.name) ? call.depth : outside;
    if (root == outside) return;
    call.depth -= root;
    if (call.depth < criteria_.depth) visit(call);
  };
}

bool Selection::is_asked_for(Name name) {
  if (criteria_.functions.empty()) return true;
  const auto [answer, is_new] = answers_.try_emplace(name);
  if (is_new) {
    const auto matches = [&](const std::string& each) { return symbols::matches(*name, each); };
    answer->second = criteria_.is_asked_for ? criteria_.is_asked_for(name)
                                            : std::ranges::any_of(criteria_.functions, matches);
  }
  return answer->second;
}

Visit at_least(uint64_t duration, Visit visit) {
  if (duration == 0) return visit;
  return [duration, visit = std::move(visit)](const Call& call) {
    if (call.duration >= duration) visit(call);
  };
}

}  // namespace iptng::analysis::calls
