// A tally in the form that callers get it: sorted, and so the same however it was added up.
#pragma once

#include <optional>

#include "bulk/tally.hpp"

namespace iptng::bulk {

// Each list is made when it is first asked for. Methods throw std::bad_alloc.
class Report {
 public:
  explicit Report(Tally& tally) : tally_(tally) {}

  // Call when the tally changes.
  void forget() { spaces_.reset(); }

  iptng_totals totals();
  std::span<const iptng_space> spaces();
  std::span<const iptng_edge_count> edges();
  std::span<const iptng_block_count> blocks();
  std::span<const iptng_problem> problems();

  // `bitmap` has a power of two of bytes. No `ranges` stand for all addresses.
  void mark(std::span<uint8_t> bitmap, std::span<const iptng_range> ranges);

 private:
  Tally& tally_;
  std::optional<std::vector<iptng_space>> spaces_;
};

}  // namespace iptng::bulk
