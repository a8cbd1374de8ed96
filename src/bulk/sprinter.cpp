#include "bulk/sprinter.hpp"

namespace iptng::bulk {

void Sprinter::flush() {
  memo_.flush();
  graph_.flush();
}

std::optional<int> Sprinter::run(InsnDecoder& decoder, Path& path, const Job& job,
                                 const Bounds& bounds) {
  if (graph_.is_stale() || graph_.is_full()) {
    flush();
    memo_.clear();
    graph_.clear();
  }
  const Flow& flow = decoder.flow();
  const uint32_t context = graph_.context_id({flow.asid(), flow.mode()});
  const NodeId start = graph_.node_at(context, flow.position());
  if (graph_.built(start).is_open()) return std::nullopt;

  Lap lap(graph_, memo_.pays() && !keeps_returns_ ? &memo_ : nullptr, job, bounds, flow, start);
  const std::optional<Handover> handover = lap.run();
  if (!handover) return std::nullopt;

  path.arrive(flow.position(), flow.asid());
  if (const Block* const branch = lap.last_branch()) {
    // That edge has been counted, but its target may never be executed.
    tally_.add_edge(handover->asid, *branch, handover->ip, Tally::minus_one);
    path.depart(*branch, handover->asid);
  } else {
    path.cut();
  }
  return decoder.resume(*handover);
}

}  // namespace iptng::bulk
