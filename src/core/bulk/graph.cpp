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
  calls_.assign(nodes_.size(), {});
  counts_.assign(exits_.size(), never_counted);
  slots_.assign(1024, 0);
  counted_.assign(slots_.size(), 0);
  targets_.fill({});
  blocks_.clear();
  contexts_.clear();
  context_ids_.clear();
  view_ = {exits_.data(), calls_.data(), counts_.data(), counted_.data()};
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
    calls_.reserve(slots_.size() / 2);
    counts_.reserve(slots_.size());
    blocks_.reserve(slots_.size());
    view_.counted_end = counted_.data() + counted;
    for (NodeId id = by_stack + 1; id < nodes_.size(); ++id) {
      slots_[slot_for(nodes_[id].context, nodes_[id].ip)] = id;
    }
  }
  nodes_.push_back({.ip = ip, .context = context});
  exits_.push_back(0);
  exits_.push_back(0);
  calls_.emplace_back();
  counts_.push_back(never_counted);
  counts_.push_back(never_counted);
  view_ = {exits_.data(), calls_.data(), counts_.data(), view_.counted_end};
  return slots_[slot_for(context, ip)] = static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::link(NodeId id, bool taken) {
  const NodeId next = node_at(nodes_[id].context, blocks(id).back().successor(taken));
  if (const size_t calls = nodes_[id].call_count; calls <= NodeStack::Calls::max_size) {
    exits_[2 * id + taken] = next + (calls != 0 ? with_calls : 0);
  }
  return next;
}

// It goes through a link of our own, so that the navigator does not add the run to its index of
// targets, which the graph never reads.
const Run* Graph::find_run(uint64_t ip) {
  code_.move_to(ip);
  code_.refresh();
  code_.follow(link_ = Link(ip, &unlinked));
  return code_.find_run(std::nullopt);
}

// A block that lies inside one section is decoded from its bytes. The graph asks for each only
// once, so keeping it in the code cache too would cost more than decoding does.
std::optional<BasicBlock> Graph::read_block(uint64_t ip) {
  code_.move_to(ip);
  code_.refresh();
  Memory& memory = code_.memory();
  if (memory.enter(ip) < 0) return std::nullopt;
  if (!memory.area().is_section()) return read_runs(ip);

  memory.uses().note(memory.area().isid);
  std::span<const uint8_t> bytes = memory.area().bytes_at(ip);
  for (BasicBlock block{.first = ip, .last = ip}; block.ninsn < Run::max_steps && !bytes.empty();) {
    block.exit = x86::decode(bytes, code_.mode());
    if (block.exit.size == 0 || block.exit.group == x86::Group::mov_to_cr3) return std::nullopt;
    ++block.ninsn;
    if (block.exit.successor != Successor::following) return block;
    block.last += block.exit.size;
    bytes = bytes.subspan(block.exit.size);
  }
  return read_runs(ip);
}

// For a block in a stable callback's memory, or one that goes on in another section. A run ends
// where its section does, so a block may take several.
std::optional<BasicBlock> Graph::read_runs(uint64_t ip) {
  BasicBlock block{.first = ip};
  for (size_t runs = 0; runs < Node::max_blocks; ++runs) {
    const Run* const run = find_run(ip);
    if (run == nullptr || run->kind != Run::Kind::in_section || run->end_ip < block.first) break;
    block = {block.first, run->end_ip, block.ninsn + run->ninsn, run->last()};
    if (run->exit != Successor::following) return block;
    ip = run->next[0].address();
  }
  return std::nullopt;
}

void Graph::enter(const Node& node) {
  code_.set_asid(contexts_[node.context].asid);
  code_.set_mode(contexts_[node.context].mode);
}

// An open node that is built again keeps the blocks that it had, and may gain more.
void Graph::build(NodeId id) {
  if (std::exchange(generation_, code_.image().generation()) != generation_) retry();
  Node& node = nodes_[id];
  if (std::exchange(node.attempt, attempt_) == attempt_) return;
  enter(node);

  while (node.is_open() && node.block_count < Node::max_blocks) {
    const std::optional<BasicBlock> block =
        read_block(node.block_count == 0 ? node.ip : blocks(id).back().successor(true));
    if (!block) return;
    if (node.first_block + node.block_count != blocks_.size()) {
      const size_t first = std::exchange(node.first_block, static_cast<uint32_t>(blocks_.size()));
      for (size_t i = 0; i < node.block_count; ++i) blocks_.push_back(blocks_[first + i]);
    }
    blocks_.push_back(*block);
    ++node.block_count;
    if (block->exit.pushes_return_address()) ++node.call_count;
    node.exit = block->exit.successor;
  }
  if (!node.is_open()) fill_hot_tables(id);
}

void Graph::fill_hot_tables(NodeId id) {
  const Node node = nodes_[id];
  if (node.call_count > NodeStack::Calls::max_size) return;
  NodeStack::Calls calls;
  for (size_t i = 0; calls.size < node.call_count; ++i) {
    if (const BasicBlock block = blocks(id)[i]; block.exit.pushes_return_address()) {
      calls.ids[calls.size++] = node_at(node.context, block.successor(false));
    }
  }
  calls_[id] = calls;
  const NodeId mark = node.call_count != 0 ? with_calls : 0;
  if (node.exit != Successor::conditional) exits_[size_t{2} * id] = by_tip + mark;
  if (node.exit == Successor::near_return) exits_[2 * id + 1] = by_stack + mark;
}

bool Graph::has_instruction_at(NodeId id, uint64_t ip) {
  for (const BasicBlock& block : blocks(id)) {
    if (ip == block.first || ip == block.last) return true;
    if (ip < block.first || ip > block.last) continue;
    enter(nodes_[id]);
    code_.move_to(block.first);
    code_.refresh();
    uint64_t at = block.first;
    for (Fetched fetched; at < ip; at += fetched.insn.size) {
      if (code_.memory().fetch(at, code_.mode(), fetched) < 0) return false;
    }
    return at == ip;
  }
  return false;
}

// Tracing ends before the packet's address, or else with the first branch that needs trace.
size_t Graph::blocks_before_disable(NodeId id, std::optional<uint64_t> target) {
  const bool is_open = built(id).is_open();
  size_t count = 0;
  for (const BasicBlock& block : blocks(id)) {
    ++count;
    if (!target) continue;
    if (block.first <= *target && *target <= block.last) return 0;
    if (block.exit.successor == Successor::direct && block.successor(true) == target) return count;
  }
  return is_open ? 0 : count;
}

void Graph::count_jumps(std::span<const JumpTable::Pair> batch) {
  if (jumps_.size() >= max_nodes) flush_jumps();
  for (const JumpTable::Pair pair : batch) jumps_.add(pair, 1);
}

void Graph::count_jump(NodeId from, NodeId to, uint64_t times) {
  if (jumps_.size() >= max_nodes) flush_jumps();
  jumps_.add(JumpTable::pair(from, to), times);
}

// The first `block_count` blocks of a node, and the edges between them. Returns their space.
[[IPTNG_ALWAYS_INLINE]] inline uint32_t Graph::add_blocks(NodeId id, size_t block_count,
                                                          uint64_t times) {
  const Context& context = contexts_[nodes_[id].context];
  const std::span<const BasicBlock> chain = blocks(id);
  const uint32_t space = tally_.space(context.asid);
  tally_.append(chain[0].row(space, context.mode, times));
  for (size_t i = 1; i < block_count; ++i) {
    tally_.append(chain[i].row(space, context.mode, times));
    tally_.append(chain[i - 1].edge_row(space, chain[i].first, times));
  }
  return space;
}

void Graph::flush_jumps() {
  jumps_.drain([&](NodeId from, NodeId to, uint64_t times) {
    const uint32_t space =
        add_blocks(from, to >= disabled ? to - disabled : nodes_[from].block_count, times);
    if (to < disabled) tally_.append(blocks(from).back().edge_row(space, nodes_[to].ip, times));
  });
}

void Graph::flush() {
  // A way out of a node seldom comes with more than two blocks and edges.
  tally_.expect(2 * (static_cast<size_t>(view_.counted_end - counted_.data()) + jumps_.size()));
  for (const Way way : std::span(counted_.data(), view_.counted_end)) {
    const NodeId id = way / 2;
    const uint64_t not_taken = std::exchange(counts_[size_t{2} * id], never_counted) + 1;
    const uint64_t taken = std::exchange(counts_[2 * id + 1], never_counted) + 1;
    if (not_taken + taken == 0) continue;
    const uint32_t space = add_blocks(id, nodes_[id].block_count, not_taken + taken);
    const BasicBlock& last = blocks(id).back();
    tally_.append_branch(last, space, not_taken, taken);
  }
  view_.counted_end = counted_.data();
  flush_jumps();
}

}  // namespace iptng::bulk
