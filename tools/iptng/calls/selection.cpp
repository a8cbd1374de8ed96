#include "iptng/calls/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace iptng::tools::calls {

Visit Selection::apply(Visit visit) {
  constexpr uint32_t outside = UINT32_MAX;
  return [this, visit = std::move(visit), root = outside](Call call) mutable {
    if (call.depth <= root) root = is_asked_for(call.name) ? call.depth : outside;
    if (root == outside) return;
    call.depth -= root;
    if (call.depth < settings_.depth) visit(call);
  };
}

bool Selection::is_asked_for(Name name) {
  if (settings_.functions.empty()) return true;
  const auto [answer, is_new] = answers_.try_emplace(name);
  if (is_new) {
    answer->second = std::ranges::any_of(settings_.functions, [&](const std::string& pattern) {
      return pattern == *name || fnmatch(pattern.c_str(), name->c_str(), 0) == 0;
    });
  }
  return answer->second;
}

Visit at_least(uint64_t duration, Visit visit) {
  if (duration == 0) return visit;
  return [duration, visit = std::move(visit)](const Call& call) {
    if (call.duration >= duration) visit(call);
  };
}

}  // namespace iptng::tools::calls
