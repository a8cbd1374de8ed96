#include "bulk/report.hpp"

#include <numeric>

namespace iptng::bulk {
namespace {

template <class Row>
std::vector<Row> sorted(std::vector<Row> rows) {
  std::erase_if(rows, [](const Row& row) { return row.count == 0; });
  std::ranges::sort(rows, {}, [](const Row& row) { return identity(row); });
  return rows;
}

// As in AFL, the two ends differ by a shift, so that an edge and its reverse stay apart.
uint64_t hash_of(const iptng_edge_count& edge) {
  const auto mix = [](uint64_t address) { return address * 0x9e3779b97f4a7c15 >> 32; };
  return mix(edge.from) >> 1 ^ mix(edge.to);
}

}  // namespace

void Report::forget() {
  spaces_.reset();
  edges_.reset();
  blocks_.reset();
  problems_.reset();
}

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
  const std::span<const Tally::Space> given = tally_.spaces();
  std::vector<uint32_t> order(given.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t index) { return given[index].asid; });

  std::vector<iptng_space> spaces;
  ranks_.resize(order.size());
  for (const uint32_t index : order) {
    const Tally::Space& space = given[index];
    ranks_[index] = static_cast<uint32_t>(spaces.size());
    spaces.push_back({space.asid.cr3, space.asid.vmcs, {0, 0, 0, space.errors, space.gaps}});
  }
  for (const iptng_block_count& block : tally_.blocks()) {
    iptng_totals& totals = spaces[ranks_[block.space]].totals;
    totals.instructions += block.count * block.ninsn;
    totals.blocks += block.count;
  }
  for (const iptng_edge_count& edge : tally_.edges()) {
    spaces[ranks_[edge.space]].totals.edges += edge.count;
  }
  return spaces_.emplace(std::move(spaces));
}

template <class Row>
std::vector<Row> Report::renumbered(std::span<const Row> rows) {
  spaces();
  std::vector<Row> copy(rows.begin(), rows.end());
  for (Row& row : copy) row.space = ranks_[row.space];
  return copy;
}

std::span<const iptng_edge_count> Report::edges() {
  return edges_ ? *edges_ : edges_.emplace(sorted(renumbered(tally_.edges())));
}

std::span<const iptng_block_count> Report::blocks() {
  return blocks_ ? *blocks_ : blocks_.emplace(sorted(renumbered(tally_.blocks())));
}

std::span<const iptng_problem> Report::problems() {
  return problems_ ? *problems_ : problems_.emplace(renumbered(tally_.problems()));
}

void Report::mark(std::span<uint8_t> bitmap, std::span<const iptng_range> ranges) const {
  const auto is_wanted = [&](uint64_t address) {
    return ranges.empty() || std::ranges::any_of(ranges, [&](const iptng_range& range) {
             return range.first <= address && address <= range.last;
           });
  };
  for (const iptng_edge_count& edge : tally_.edges()) {
    if (!is_wanted(edge.from) || !is_wanted(edge.to)) continue;
    uint8_t& byte = bitmap[hash_of(edge) & (bitmap.size() - 1)];
    byte += static_cast<uint8_t>(std::min<uint64_t>(edge.count, UINT8_MAX - byte));
  }
}

}  // namespace iptng::bulk
