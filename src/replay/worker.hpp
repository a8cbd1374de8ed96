// What one thread keeps from segment to segment. None of it changes a result.
#pragma once

#include "replay/fast_path.hpp"

namespace iptng::replay {

struct Worker {
  Worker(const Plan& plan, std::unique_ptr<Formatter> consumers_part)
      : formatter(std::move(consumers_part)),
        graph(plan, *formatter, statistics),
        fast_path(graph, plan.request.interest) {}

  std::unique_ptr<Formatter> formatter;
  Statistics statistics;
  CodeGraph graph;
  FastPath fast_path;
};

}  // namespace iptng::replay
