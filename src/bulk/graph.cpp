#include "bulk/graph.hpp"

namespace iptng::bulk {

using x86::Successor;

Graph::Graph(Image& image, Tally& tally)
    : tally_(tally), code_(image, {.end_on_call = true, .end_on_jump = true}) {
  clear();
}

void Graph::clear() {
  nodes_.assign(by_stack + 1, {});
  exits_.assign(2 * nodes_.size(), 0);
  junctions_.assign(nodes_.size(), {});
  slots_.assign(1024, 0);
  counted_.assign(slots_.size(), 0);
  targets_.fill({});
  blocks_.clear();
  contexts_.clear();
  context_ids_.clear();
  view_ = {exits_.data(), junctions_.data(), counted_.data()};
  revision_ = code_.image().revision();
}

uint32_t Graph::context_id(const Context& context) {
  const auto [entry, is_new] =
      context_ids_.try_emplace(context, static_cast<uint32_t>(contexts_.size()));
  if (is_new) contexts_.push_back(context);
  return entry->second;
}

NodeId Graph::add_node(uint32_t context, uint64_t ip) {
  if (2 * nodes_.size() == slots_.size()) {
    const ptrdiff_t counted = view_.counted_end - counted_.data();
    slots_.assign(4 * slots_.size(), 0);
    counted_.resize(slots_.size());
    nodes_.reserve(slots_.size() / 2);
    exits_.reserve(slots_.size());
    junctions_.reserve(slots_.size() / 2);
    blocks_.reserve(slots_.size());
    view_.counted_end = counted_.data() + counted;
    for (NodeId id = by_stack + 1; id < nodes_.size(); ++id) {
      slots_[slot_for(nodes_[id].context, nodes_[id].ip)] = id;
    }
  }
  nodes_.push_back({.ip = ip, .context = context});
  exits_.push_back(0);
  exits_.push_back(0);
  junctions_.emplace_back();
  view_.exits = exits_.data();
  view_.junctions = junctions_.data();
  return slots_[slot_for(context, ip)] = static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::link(NodeId id, bool taken) {
  const NodeId next = node_at(nodes_[id].context, blocks(id).back().successor(taken));
  if (count_calls(id) <= NodeStack::Calls::max_size) exits_[2 * id + taken] = next;
  return next;
}

// Through a link of its own, which spares the navigator an index that would never be read.
const Run* Graph::find_run(uint64_t ip) {
  code_.move_to(ip);
  code_.refresh();
  code_.follow(link_ = Link(ip, &unlinked));
  return code_.find_run(std::nullopt);
}

// A run also ends with its section. A block goes on.
std::optional<Block> Graph::read_block(uint64_t ip) {
  Block block{.first = ip};
  for (size_t runs = 0; runs < Node::max_blocks; ++runs) {
    const Run* const run = find_run(ip);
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
  Node& node = nodes_[id];
  if (std::exchange(node.attempt, attempt_) == attempt_) return;
  code_.set_asid(contexts_[node.context].asid);
  code_.set_mode(contexts_[node.context].mode);

  while (node.is_open() && node.block_count < Node::max_blocks) {
    const std::optional<Block> block =
        read_block(node.block_count == 0 ? node.ip : blocks(id).back().successor(true));
    if (!block) return;
    if (node.first_block + node.block_count != blocks_.size()) {
      const size_t first = std::exchange(node.first_block, static_cast<uint32_t>(blocks_.size()));
      for (size_t i = 0; i < node.block_count; ++i) blocks_.push_back(blocks_[first + i]);
    }
    blocks_.push_back(*block);
    ++node.block_count;
    node.exit = block->exit.successor;
  }
  if (!node.is_open()) build_junction(id);
}

void Graph::build_junction(NodeId id) {
  if (count_calls(id) > NodeStack::Calls::max_size) return;
  NodeStack::Calls calls;
  for (size_t i = 0; i < blocks(id).size(); ++i) {
    if (const Block block = blocks(id)[i]; block.exit.pushes_return_address()) {
      calls.ids[calls.size++] = node_at(nodes_[id].context, block.successor(false));
    }
  }
  if (nodes_[id].exit != Successor::conditional) exits_[size_t{2} * id] = by_tip;
  if (nodes_[id].exit == Successor::near_return) exits_[2 * id + 1] = by_stack;
  junctions_[id].calls = calls;
}

size_t Graph::count_calls(NodeId id) const {
  return static_cast<size_t>(std::ranges::count_if(
      blocks(id), [](const Block& block) { return block.exit.pushes_return_address(); }));
}

// Tracing ends before the packet's address, or else with the first branch that needs trace.
size_t Graph::blocks_before_disable(NodeId id, std::optional<uint64_t> target) {
  const bool is_open = built(id).is_open();
  size_t count = 0;
  for (const Block& block : blocks(id)) {
    ++count;
    if (!target) continue;
    if (block.first <= *target && *target <= block.last) return 0;
    if (block.exit.successor == Successor::direct && block.successor(true) == target) return count;
  }
  return is_open ? 0 : count;
}

void Graph::count_jumps(std::span<const JumpTable::Batch::value_type> batch) {
  if (jumps_.size() >= max_nodes) flush_jumps();
  jumps_.add(batch);
}

void Graph::count_jump(NodeId from, NodeId to, uint64_t times) {
  if (jumps_.size() >= max_nodes) flush_jumps();
  jumps_.add(from, to, times);
}

// The first `block_count` blocks of a node, and the edges between them.
void Graph::add_blocks(NodeId id, size_t block_count, uint64_t times) {
  const Context& context = contexts_[nodes_[id].context];
  const std::span<const Block> chain = blocks(id);
  const uint32_t space = tally_.space(context.asid);
  for (size_t i = 0; i < block_count; ++i) {
    tally_.append(chain[i].row(space, context.mode, times));
    if (i != 0) tally_.append(chain[i - 1].edge_row(space, chain[i].first, times));
  }
}

void Graph::add_edge(NodeId id, uint64_t to, uint64_t times) {
  if (times == 0) return;
  const uint32_t space = tally_.space(contexts_[nodes_[id].context].asid);
  tally_.append(blocks(id).back().edge_row(space, to, times));
}

void Graph::flush_jumps() {
  jumps_.drain([&](const JumpTable::Jump& jump) {
    if (jump.to >= disabled) return add_blocks(jump.from, jump.to - disabled, jump.count);
    add_blocks(jump.from, nodes_[jump.from].block_count, jump.count);
    add_edge(jump.from, nodes_[jump.to].ip, jump.count);
  });
}

void Graph::flush() {
  // A way out of a node seldom comes with more than two blocks and edges.
  tally_.expect(2 * (static_cast<size_t>(view_.counted_end - counted_.data()) + jumps_.size()));
  for (const Way way : std::span(counted_.data(), view_.counted_end)) {
    const NodeId id = way / 2;
    std::array<uint64_t, 2>& counts = junctions_[id].counts;
    const uint64_t not_taken = std::exchange(counts[0], Junction::never) + 1;
    const uint64_t taken = std::exchange(counts[1], Junction::never) + 1;
    if (not_taken + taken == 0) continue;
    add_blocks(id, nodes_[id].block_count, not_taken + taken);
    add_edge(id, blocks(id).back().successor(false), not_taken);
    add_edge(id, blocks(id).back().successor(true), taken);
  }
  view_.counted_end = counted_.data();
  flush_jumps();
}

}  // namespace iptng::bulk
