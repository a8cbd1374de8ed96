#include "iptng/counts/counts.hpp"

#include <tuple>

namespace iptng::tools::counts {
namespace {

template <class Key>
void add_to(Tally<Key>& sum, const Tally<Key>& more) {
  for (const auto& [key, count] : more) sum[key] += count;
}

}  // namespace

BinaryCounts& Counts::binary(const BinaryId& id, const BinaryCounts& description) {
  const auto [entry, is_new] = binaries.try_emplace(id);
  BinaryCounts& known = entry->second;
  if (is_new || std::tie(description.name, description.path) < std::tie(known.name, known.path)) {
    known.name = description.name;
    known.path = description.path;
    known.is_kernel = description.is_kernel;
  }
  return known;
}

void Counts::add_errors(const Cause& cause, const Occurrences& more) {
  const auto [entry, is_new] = errors.try_emplace(cause, more);
  if (!is_new) entry->second.count += more.count;
}

void Counts::add(const Counts& more) {
  add_to(edges, more.edges);
  for (const auto& [id, part] : more.binaries) {
    BinaryCounts& sum = binary(id, part);
    add_to(sum.blocks, part.blocks);
    add_to(sum.jumps, part.jumps);
    add_to(sum.calls, part.calls);
  }
  for (const auto& [cause, occurrences] : more.errors) add_errors(cause, occurrences);
  damage.insert(more.damage.begin(), more.damage.end());
}

}  // namespace iptng::tools::counts
