#include "analysis/counts/counts.hpp"

#include <tuple>

namespace iptng::analysis::counts {

void BinaryCounts::add(const BinaryCounts& more) {
  blocks.add(more.blocks);
  jumps.add(more.jumps);
  calls.add(more.calls);
  call_sites.add(more.call_sites);
}

void Counts::add(const BinaryId& id, BinaryCounts more) {
  const auto known = binaries.find(id);
  if (known == binaries.end()) {
    binaries.emplace(id, std::move(more));
    return;
  }
  BinaryCounts& sum = known->second;
  if (std::tie(more.name, more.path) < std::tie(sum.name, sum.path)) std::swap(sum, more);
  sum.add(more);
}

void Counts::add(const Counts& more) {
  edges.add(more.edges);
  for (const auto& [id, part] : more.binaries) add(id, part);
  errors.add(more.errors);
}

}  // namespace iptng::analysis::counts
