#include "bulk/report.hpp"

namespace iptng::bulk {
namespace {

// As in AFL, the two ends differ by a shift, so that an edge and its reverse stay apart.
size_t hash_of(const iptng_edge_count& edge) {
  const auto mix = [](uint64_t address) { return address * 0x9e3779b97f4a7c15 >> 32; };
  return static_cast<size_t>(mix(edge.from) >> 1 ^ mix(edge.to));
}

}  // namespace

iptng_totals Report::totals() {
  iptng_totals sum{};
  for (const iptng_space& space : spaces()) {
    sum.instructions += space.totals.instructions;
    sum.blocks += space.totals.blocks;
    sum.edges += space.totals.edges;
    sum.errors += space.totals.errors;
    sum.gaps += space.totals.gaps;
  }
  return sum;
}

std::span<const iptng_space> Report::spaces() {
  if (spaces_) return *spaces_;
  tally_.sort_spaces();
  std::vector<iptng_space> spaces;
  for (const Tally::Space& space : tally_.spaces()) {
    spaces.push_back({space.asid.cr3, space.asid.vmcs, {0, 0, 0, space.errors, space.gaps}});
  }
  for (const iptng_block_count& block : tally_.blocks()) {
    iptng_totals& totals = spaces[block.space].totals;
    totals.instructions += block.count * block.ninsn;
    totals.blocks += block.count;
  }
  for (const iptng_edge_count& edge : tally_.edges()) {
    spaces[edge.space].totals.edges += edge.count;
  }
  return spaces_.emplace(std::move(spaces));
}

std::span<const iptng_edge_count> Report::edges() {
  tally_.sort_spaces();
  tally_.sort_edges();
  return tally_.edges();
}

std::span<const iptng_block_count> Report::blocks() {
  tally_.sort_spaces();
  tally_.sort_blocks();
  return tally_.blocks();
}

std::span<const iptng_problem> Report::problems() {
  tally_.sort_spaces();
  return tally_.problems();
}

void Report::mark(std::span<uint8_t> bitmap, std::span<const iptng_range> ranges) {
  const auto is_wanted = [&](uint64_t address) {
    return ranges.empty() || std::ranges::any_of(ranges, [&](const iptng_range& range) {
             return range.first <= address && address <= range.last;
           });
  };
  // The rows need no sorting, since the order of the additions does not matter. Only a count that
  // is taken back has to meet its twin first.
  const auto takes_back = [](const iptng_edge_count& edge) { return edge.count > INT64_MAX; };
  const bool must_sort = std::ranges::any_of(tally_.edges(), takes_back);
  for (const iptng_edge_count& edge : must_sort ? edges() : tally_.edges()) {
    if (!is_wanted(edge.from) || !is_wanted(edge.to)) continue;
    uint8_t& byte = bitmap[hash_of(edge) & (bitmap.size() - 1)];
    byte += static_cast<uint8_t>(std::min<uint64_t>(edge.count, UINT8_MAX - byte));
  }
}

}  // namespace iptng::bulk
