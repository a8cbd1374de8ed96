#include "bulk/fast_path.hpp"

namespace iptng::bulk {

void FastPath::flush() {
  memo_.flush();
  graph_.flush();
}

std::optional<int> FastPath::run(InsnDecoder& decoder, Path& path, const Job& job,
                                 const WalkBounds& bounds) {
  if (graph_.is_stale() || graph_.is_full()) {
    flush();
    memo_.clear();
    graph_.clear();
  }
  const Flow& flow = decoder.flow();
  const uint32_t context = graph_.context_id({flow.asid(), flow.mode()});
  const NodeId start = graph_.node_at(context, flow.position());
  if (graph_.built(start).is_open()) return std::nullopt;

  FastWalk walk(graph_, memo_.pays() && !keeps_returns_ ? &memo_ : nullptr, job, bounds, flow,
                start);
  const std::optional<Handover> handover = walk.run();
  if (!handover) return std::nullopt;

  path.arrive(flow.position(), flow.asid());
  if (const BasicBlock* const branch = walk.last_branch()) {
    // The walk has counted the edge out of that block, but an edge counts only once its target is
    // executed. So take it back, and leave it to the path.
    tally_.add_edge(handover->asid, *branch, handover->ip, Tally::minus_one);
    path.depart(*branch, handover->asid);
  } else {
    path.cut();
  }
  return decoder.resume(*handover);
}

}  // namespace iptng::bulk
