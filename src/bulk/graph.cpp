#include "bulk/graph.hpp"

namespace iptng::bulk {

using x86::Successor;

Graph::Graph(Image& image) : code_(image, {.end_on_call = true, .end_on_jump = true}) { clear(); }

void Graph::clear() {
  nodes_.assign(1, {});
  slots_.assign(256, 0);
  blocks_.clear();
  calls_.clear();
  counted_.clear();
  contexts_.clear();
  context_ids_.clear();
  revision_ = code_.image().revision();
}

uint32_t Graph::context_id(const Context& context) {
  const auto [entry, is_new] =
      context_ids_.try_emplace(context, static_cast<uint32_t>(contexts_.size()));
  if (is_new) contexts_.push_back(context);
  return entry->second;
}

NodeId Graph::add_node(uint32_t context, uint64_t ip) {
  if (2 * nodes_.size() > slots_.size()) {
    slots_.assign(4 * slots_.size(), 0);
    for (NodeId id = 1; id < nodes_.size(); ++id) slot_for(nodes_[id].context, nodes_[id].ip) = id;
  }
  nodes_.push_back({.ip = ip, .context = context});
  return slot_for(context, ip) = static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::link(NodeId id, bool taken) {
  const Block& last = blocks(nodes_[id]).back();
  const NodeId next = node_at(nodes_[id].context,
                              taken ? last.exit.target(last.last) : last.exit.following(last.last));
  return nodes_[id].next[taken ? 1 : 0] = next;
}

// A run also ends with its section. A block goes on.
std::optional<Block> Graph::read_block(uint64_t ip) {
  Block block{.first = ip};
  for (size_t runs = 0; runs < Node::max_blocks; ++runs) {
    code_.move_to(ip);
    code_.refresh();
    const Run* const run = code_.find_run(std::nullopt);
    if (run == nullptr || run->kind != Run::Kind::in_section || run->end_ip < block.first) break;
    block = {block.first, run->end_ip, block.ninsn + run->ninsn, run->last()};
    if (run->exit != Successor::following) return block;
    ip = run->next[0].address();
  }
  return std::nullopt;
}

// An open node that is built again keeps the blocks that it had, and may gain more.
void Graph::build(NodeId id) {
  if (std::exchange(generation_, code_.image().generation()) != generation_) retry();
  Node node = nodes_[id];
  if (std::exchange(node.attempt, attempt_) == attempt_) return;
  nodes_[id].attempt = attempt_;
  code_.set_asid(context(node).asid);
  code_.set_mode(context(node).mode);

  std::array<Block, Node::max_blocks> chain;
  std::array<NodeId, Node::max_calls> calls;
  node.block_count = node.call_count = 0;
  for (uint64_t ip = node.ip; node.is_open() && node.block_count < chain.size();) {
    const std::optional<Block> block = read_block(ip);
    if (!block) break;
    if (block->exit.pushes_return_address()) {
      if (node.call_count == calls.size()) break;
      calls[node.call_count++] = node_at(node.context, block->exit.following(block->last));
    }
    chain[node.block_count++] = *block;
    node.exit = block->exit.successor;
    ip = block->exit.target(block->last);
  }
  if (node.block_count <= nodes_[id].block_count) return;

  node.first_block = static_cast<uint32_t>(blocks_.size());
  node.first_call = static_cast<uint32_t>(calls_.size());
  blocks_.insert(blocks_.end(), chain.begin(), chain.begin() + node.block_count);
  calls_.insert(calls_.end(), calls.begin(), calls.begin() + node.call_count);
  nodes_[id] = node;
}

void Graph::count_blocks(const Node& node, size_t block_count, uint64_t times, Tally& tally) const {
  const std::span<const Block> chain = blocks(node);
  for (size_t i = 0; i < block_count; ++i) {
    tally.add_block(context(node), chain[i], times);
    if (i != 0) tally.add_edge(context(node).asid, chain[i - 1], chain[i].first, times);
  }
}

void Graph::flush(Tally& tally) {
  for (const NodeId id : counted_) {
    Node& node = nodes_[id];
    const std::array<uint64_t, 2> counts = std::exchange(node.counts, {});
    count_blocks(node, node.block_count, counts[0] + counts[1], tally);
    if (node.exit != Successor::conditional) continue;
    const Block& last = blocks(node).back();
    const Asid& asid = context(node).asid;
    if (counts[0] != 0) tally.add_edge(asid, last, last.exit.following(last.last), counts[0]);
    if (counts[1] != 0) tally.add_edge(asid, last, last.exit.target(last.last), counts[1]);
  }
  counted_.clear();
}

}  // namespace iptng::bulk
