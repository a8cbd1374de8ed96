#include "bulk/lap.hpp"

namespace iptng::bulk {

using x86::Successor;

Lap::Lap(Graph& graph, Memo* memo, const Job& job, const Bounds& bounds, const Flow& flow,
         NodeId start)
    : graph_(graph),
      memo_(memo),
      job_(job),
      bounds_(bounds),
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

std::optional<Handover> Lap::run() {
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

bool Lap::step() {
  if (memo_ == nullptr) {
    follow_nodes();
    stack_.make_room(room_);
  } else if (bookmark_.outcomes.empty()) {
    const Position start = bookmark_.position;
    const std::optional<Symbol> unknown = follow_memo();
    memo_->credit(static_cast<size_t>(bookmark_.position - start));
    if (!memo_->pays()) {
      memo_ = nullptr;
    } else if (unknown && memo_->learn(*unknown)) {
      return true;
    }
  }
  return bookmark_.outcomes.empty() ? take_packet() : take_outcome();
}

void Lap::push_calls(size_t block_count) {
  for (size_t i = 0; memo_ == nullptr && i < block_count; ++i) {
    const Block block = graph_.blocks(node_)[i];
    if (block.exit.pushes_return_address()) {
      stack_.push(graph_.node_at(context_id_, block.successor(false)));
    }
  }
}

bool Lap::take_outcome() {
  const Node node = graph_.built(node_);
  const bool taken = bookmark_.outcomes.front();
  const bool returns = node.exit == Successor::near_return && taken;
  if (!returns && node.exit != Successor::conditional) return false;

  push_calls(node.block_count);
  NodeId next = 0;
  if (returns) {
    if (stack_.entries().empty()) return false;
    next = stack_.pop();
    graph_.count_jump(node_, next, 1);
  } else {
    next = graph_.successor(node_, taken);
    graph_.view().count(node_, taken ? 1 : 0, 1);
  }
  bookmark_.outcomes.take();
  last_ = std::exchange(node_, next);
  return true;
}

bool Lap::take_packet() {
  Position behind = bookmark_.position;
  pt_packet packet;
  if (!read_packet(job_.config, behind, packet)) return false;
  switch (packet.type) {
    case ppt_tnt_8:
    case ppt_tnt_64: bookmark_.outcomes = Outcomes(packet.payload.tnt); break;
    case ppt_tip:
      if (!take_tip(packet.payload.ip)) return false;
      break;
    case ppt_tip_pgd: return take_interlude(packet.payload.ip, behind);
    default:
      if (!take_time(packet)) return false;
  }
  bookmark_.position = behind;
  return true;
}

bool Lap::take_tip(const pt_packet_ip& packet) {
  LastIp last_ip = bookmark_.last_ip;
  const std::optional<uint64_t> target = last_ip.update(packet);
  if (!target || graph_.built(node_).exit < Successor::near_return) return false;
  push_calls(graph_[node_].block_count);
  last_ = std::exchange(node_, graph_.node_at(context_id_, *target));
  graph_.count_jump(last_, node_, 1);
  bookmark_.last_ip = last_ip;
  return true;
}

// A CBR is also an event.
bool Lap::take_time(const pt_packet& packet) {
  Timing timing = bookmark_.timing;
  if (!is_timing(packet.type) || packet.type == ppt_cbr) return false;
  if (!keep_time(timing, packet, bounds_.period)) return false;
  bookmark_.timing = timing;
  return true;
}

bool Lap::take_interlude(const pt_packet_ip& packet, Position behind) {
  Bookmark ahead = bookmark_;
  ahead.position = behind;
  const std::optional<uint64_t> target = ahead.last_ip.update(packet);
  if (!target && !takes_silent_disables_) return false;
  const size_t block_count = graph_.blocks_before_disable(node_, target);
  Asid asid = context_.asid;
  if (block_count == 0 || !Interlude(job_, bounds_, ahead, asid).skip()) return false;

  push_calls(block_count);
  graph_.count_disable(node_, block_count, 1);
  if (asid != context_.asid) enter(asid);
  bookmark_ = ahead;
  node_ = graph_.node_at(context_id_, bookmark_.last_ip.address());
  last_ = 0;
  has_enabled_ = true;
  return true;
}

void Lap::enter(const Asid& asid) {
  context_.asid = asid;
  context_id_ = graph_.context_id(context_);
  for (NodeId& id : stack_.entries()) id = graph_.node_at(context_id_, graph_[id].ip);
}

}  // namespace iptng::bulk
