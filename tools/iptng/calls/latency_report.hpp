// What iptng latency has found, as text or as JSON.
#pragma once

#include "analysis/latency/causes.hpp"
#include "analysis/latency/ranking.hpp"

namespace iptng::tools::calls {

using namespace analysis::calls;
using namespace analysis::latency;

struct Explanation {
  TimedCall slow;
  std::optional<TimedCall> typical;  // Nothing if no other call is whole.
  std::vector<Cause> causes;
};

struct LatencyReport {
  const SelectedCalls& calls;
  TimeUnit unit;
  uint64_t listed;  // Of the slowest calls.
  std::optional<Explanation> explanation{};

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

std::string ranking_text(std::span<const Ranking::Row> rows, TimeUnit unit);
std::string ranking_json(std::span<const Ranking::Row> rows, TimeUnit unit);

}  // namespace iptng::tools::calls
