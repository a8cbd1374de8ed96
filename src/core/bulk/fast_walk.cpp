#include "bulk/fast_walk.hpp"

namespace iptng::bulk {

using x86::Successor;

FastWalk::FastWalk(Graph& graph, Memo* memo, const Job& job, const WalkBounds& bounds,
                   const Flow& flow, NodeId start)
    : graph_(graph),
      memo_(memo),
      job_(job),
      bounds_(bounds),
      headers_(job, bounds),
      takes_silent_disables_(!flow.skl014_applies()),
      bookmark_(flow.pause()),
      context_{flow.asid(), flow.mode()},
      context_id_(graph[start].context),
      node_(start) {
  if (bookmark_.mode != context_.mode) bookmark_.mode = ptem_unknown;
  if (memo != nullptr) return;
  for (const uint64_t address : flow.returns().copy_to(returns_)) {
    stack_.push(graph_.node_at(context_id_, address));
  }
}

std::optional<Handover> FastWalk::run() {
  while (!graph_.is_full() && step()) {
  }
  if (last_ == 0 && !has_enabled_) return std::nullopt;

  const auto* const end = std::ranges::transform(stack_.entries(), returns_.data(), [&](NodeId id) {
                            return graph_[id].ip;
                          }).out;
  return Handover{.bookmark = bookmark_,
                  .ip = graph_[node_].ip,
                  .asid = context_.asid,
                  .returns = {returns_.data(), end},
                  .after_branch = last_ != 0};
}

bool FastWalk::step() {
  if (memo_ == nullptr) {
    stack_.make_room(room_);
    if (follow_nodes()) return true;
  } else if (bookmark_.outcomes.empty()) {
    const Position start = bookmark_.position;
    const std::optional<PacketGroup> unknown = follow_memo();
    memo_->credit(static_cast<size_t>(bookmark_.position - start));
    if (!memo_->pays()) {
      memo_ = nullptr;
    } else if (unknown && memo_->learn(*unknown)) {
      return true;
    }
  }
  return bookmark_.outcomes.empty() ? take_packet() : take_outcome();
}

void FastWalk::push_calls(size_t block_count) {
  for (size_t i = 0; memo_ == nullptr && i < block_count; ++i) {
    const BasicBlock block = graph_.blocks(node_)[i];
    if (block.exit.pushes_return_address()) {
      stack_.push(graph_.node_at(context_id_, block.successor(false)));
    }
  }
}

bool FastWalk::take_outcome() {
  const Node node = graph_.built(node_);
  const bool taken = bookmark_.outcomes.front();
  const bool returns = node.exit == Successor::near_return && taken;
  if (!returns && node.exit != Successor::conditional) return false;

  push_calls(node.block_count);
  NodeId next = 0;
  if (returns) {
    if (stack_.empty()) return false;
    next = stack_.pop();
    graph_.count_jump(node_, next, 1);
  } else {
    next = graph_.successor(node_, taken);
    graph_.view().count(2 * node_ + (taken ? 1 : 0), 1);
  }
  bookmark_.outcomes.take();
  last_ = std::exchange(node_, next);
  return true;
}

bool FastWalk::take_packet() {
  Position behind = bookmark_.position;
  pt_packet packet;
  if (!read_packet(job_.config, behind, packet)) return false;
  switch (packet.type) {
    case ppt_tnt_8:
    case ppt_tnt_64: bookmark_.outcomes = Outcomes(packet.payload.tnt); break;
    case ppt_tip:
      if (!take_tip(packet.payload.ip)) return false;
      break;
    case ppt_tip_pgd: return take_untraced_span(packet.payload.ip, behind);
    case ppt_fup: return take_early_interrupt(packet.payload.ip, behind);
    case ppt_psb: return take_header(behind - psb_size);
    default:
      if (!take_time(packet)) return false;
  }
  bookmark_.position = behind;
  return true;
}

bool FastWalk::take_tip(const pt_packet_ip& packet) {
  LastIp last_ip = bookmark_.last_ip;
  const std::optional<uint64_t> target = last_ip.update(packet);
  if (!target || graph_.built(node_).exit < Successor::near_return) return false;
  push_calls(graph_[node_].block_count);
  last_ = std::exchange(node_, graph_.node_at(context_id_, *target));
  graph_.count_jump(last_, node_, 1);
  bookmark_.last_ip = last_ip;
  return true;
}

// A CBR is left to the decoder, because it gives an event as well as a time.
bool FastWalk::take_time(const pt_packet& packet) {
  Timing timing = bookmark_.timing;
  if (!is_timing(packet.type) || packet.type == ppt_cbr) return false;
  if (!keep_time(timing, packet, bounds_.period)) return false;
  bookmark_.timing = timing;
  return true;
}

// A header that comes while tracing is on changes no count, if it gives the same address space and
// an instruction of the next node. The decoder would still have to walk to that instruction for any
// event that comes before the node's branch, so this also needs a TNT or a TIP to come next.
bool FastWalk::take_header(Position psb) {
  Bookmark ahead = bookmark_;
  ahead.position = psb;
  Asid asid = context_.asid;
  if (!headers_.read(ahead, asid) || !ahead.last_ip.known() || asid != context_.asid) return false;

  pt_packet packet;
  Position next = ahead.position;
  do {
    if (!read_packet(job_.config, next, packet)) return false;
  } while (packet.type == ppt_cyc || packet.type == ppt_mtc);
  if (packet.type != ppt_tnt_8 && packet.type != ppt_tnt_64 && packet.type != ppt_tip) return false;
  if (graph_.built(node_).is_open() || !graph_.has_instruction_at(node_, ahead.last_ip.address())) {
    return false;
  }
  bookmark_ = ahead;
  return true;
}

bool FastWalk::take_untraced_span(const pt_packet_ip& packet, Position behind) {
  Bookmark ahead = bookmark_;
  ahead.position = behind;
  const std::optional<uint64_t> target = ahead.last_ip.update(packet);
  if (!target && !takes_silent_disables_) return false;
  const size_t block_count = graph_.blocks_before_disable(node_, target);
  Asid asid = context_.asid;
  if (block_count == 0 || !skip_untraced_span(job_, bounds_, headers_, ahead, asid)) return false;

  push_calls(block_count);
  graph_.count_disable(node_, block_count, 1);
  resume(ahead, asid);
  return true;
}

// Tracing is interrupted where it has just been enabled, as by the page fault of a program's first
// visit to a page. Nothing has run, and there is no edge to that place.
bool FastWalk::take_early_interrupt(const pt_packet_ip& source, Position behind) {
  Bookmark ahead = bookmark_;
  ahead.position = behind;
  if (last_ != 0 || !has_enabled_ || ahead.last_ip.update(source) != graph_[node_].ip) return false;
  // With erratum skd022, a VM entry there would have been executed.
  if (graph_.built(node_).is_open() || graph_.blocks(node_).front().exit.is_far_transfer())
    return false;

  pt_packet packet;
  if (!read_packet(job_.config, ahead.position, packet) || packet.type != ppt_tip_pgd) return false;
  ahead.last_ip.update(packet.payload.ip);
  Asid asid = context_.asid;
  if (!skip_untraced_span(job_, bounds_, headers_, ahead, asid)) return false;
  resume(ahead, asid);
  return true;
}

// `enabled` lies behind a TIP.PGE.
void FastWalk::resume(const Bookmark& enabled, const Asid& asid) {
  if (asid != context_.asid) enter(asid);
  bookmark_ = enabled;
  node_ = graph_.node_at(context_id_, bookmark_.last_ip.address());
  last_ = 0;
  has_enabled_ = true;
}

void FastWalk::enter(const Asid& asid) {
  context_.asid = asid;
  context_id_ = graph_.context_id(context_);
  for (NodeId& id : stack_.entries()) id = graph_.node_at(context_id_, graph_[id].ip);
}

}  // namespace iptng::bulk
