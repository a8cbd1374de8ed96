#include "recording/mappings.hpp"

#include <chrono>

#include "recording/binaries.hpp"

namespace iptng::recording {

// No answer depends on the seed. It only keeps a file from being made to unbalance the trees.
Mappings::Mappings()
    : seed_(static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count())) {}

Mappings::Extent Mappings::around(Tree tree, uint64_t address) const {
  Extent extent;
  for (auto at = static_cast<uint32_t>(tree); at != 0;) {
    const Node& node = nodes_[at];
    const Mapping& mapping = mappings_[node.mapping];
    if (address < mapping.start) {
      extent.end = mapping.start;
      at = node.left;
    } else if (address >= mapping.end) {
      extent.start = mapping.end;
      at = node.right;
    } else {
      return {mapping.start, mapping.end, &mapping};
    }
  }
  return extent;
}

const Mapping* Mappings::next(Tree tree, uint64_t address) const {
  const Extent extent = around(tree, address);
  return extent.mapping != nullptr ? extent.mapping : find(tree, extent.end);
}

std::vector<Mapping> Mappings::all(Tree tree) const {
  std::vector<Mapping> list;
  for (const Mapping* each = next(tree); each != nullptr; each = next(tree, each->end)) {
    list.push_back(*each);
  }
  return list;
}

bool Mappings::is_displaced_by(Tree tree, const Mapping& newer) const {
  for (const Mapping* older = next(tree, newer.start); older != nullptr && older->start < newer.end;
       older = next(tree, older->end)) {
    const bool is_same =
        older->binary == newer.binary && older->start - older->offset == newer.start - newer.offset;
    if (!is_same && binary_of(*older).has_file()) return true;
  }
  return false;
}

Tree Mappings::place(Tree tree, const Mapping& newer) {
  max_mappings.check(mappings_.size() + 3);
  max_mapping_nodes.check(nodes_.size());
  first_unshared_ = nodes_.size();
  const Mapping* const first = find(tree, newer.start);
  const Mapping* const last = find(tree, newer.end - 1);

  auto [result, rest] =
      split(static_cast<uint32_t>(tree), first != nullptr ? first->start : newer.start);
  const uint32_t above = split(rest, newer.end).second;
  if (first != nullptr && first->start < newer.start) {
    result = join(result, leaf({first->start, newer.start, first->offset, first->binary}));
  }
  if (newer.binary != nullptr) result = join(result, leaf(newer));
  if (last != nullptr && last->end > newer.end) {
    const uint64_t offset = last->offset + (newer.end - last->start);
    result = join(result, leaf({newer.end, last->end, offset, last->binary}));
  }
  return Tree{join(result, above)};
}

uint64_t Mappings::priority(uint32_t node) const {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  const uint64_t mixed = (nodes_[node].mapping + seed_) * odd;
  return (mixed ^ mixed >> 32) * odd;
}

uint32_t Mappings::leaf(const Mapping& mapping) {
  mappings_.push_back(mapping);
  nodes_.push_back({0, 0, static_cast<uint32_t>(mappings_.size() - 1)});
  return static_cast<uint32_t>(nodes_.size() - 1);
}

// A node that other trees may share is copied.
uint32_t Mappings::with_children(uint32_t node, uint32_t left, uint32_t right) {
  const Node changed{left, right, nodes_[node].mapping};
  if (nodes_[node].left == left && nodes_[node].right == right) return node;
  if (node < first_unshared_) {
    nodes_.push_back(changed);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }
  nodes_[node] = changed;
  return node;
}

// Into the mappings that start below `start`, and the rest.
// NOLINTNEXTLINE(misc-no-recursion): the depth is logarithmic.
std::pair<uint32_t, uint32_t> Mappings::split(uint32_t node, uint64_t start) {
  if (node == 0) return {};
  const auto [left, right, mapping] = nodes_[node];
  if (mappings_[mapping].start < start) {
    const auto [lower, upper] = split(right, start);
    return {with_children(node, left, lower), upper};
  }
  const auto [lower, upper] = split(left, start);
  return {lower, with_children(node, upper, right)};
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
uint32_t Mappings::join(uint32_t lower, uint32_t upper) {
  if (lower == 0 || upper == 0) return lower + upper;
  if (priority(lower) > priority(upper)) {
    const uint32_t right = join(nodes_[lower].right, upper);
    return with_children(lower, nodes_[lower].left, right);
  }
  const uint32_t left = join(lower, nodes_[upper].left);
  return with_children(upper, left, nodes_[upper].right);
}

}  // namespace iptng::recording
