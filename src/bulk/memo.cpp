#include "bulk/memo.hpp"

#include "event/outcomes.hpp"

namespace iptng::bulk {
namespace {

using x86::Successor;

constexpr size_t min_slots = 256;
constexpr size_t most_slots = 1 << 24;

// A slot, half a place in the list of used ones, half a push, and the smaller table that it grows
// from.
constexpr size_t bytes_per_slot = 64;

bool is_disable(Key key) {
  return code_of(key) == code::disable || code_of(key) == code::silent_disable;
}

}  // namespace

Memo::Memo(Graph& graph, Tally& tally, size_t limit)
    : graph_(graph),
      tally_(tally),
      max_slots_(std::bit_floor(std::clamp(limit / bytes_per_slot, min_slots, most_slots))) {
  clear();
}

void Memo::clear() {
  slots_.clear();
  pushes_.assign(push_padding, 0);
  size_ = 0;
  resize(min_slots);
}

void Memo::resize(size_t slot_count) {
  std::vector<Transition> old(slot_count);
  used_.resize(slot_count / 2 + 1);
  slots_.swap(old);
  view_ = {slots_.data(), slot_count - 1, pushes_.data(), used_.data()};
  for (const Transition& known : old) {
    if (known.key == 0) continue;
    Transition* const slot = view_.slot_for(node_of(known.key), code_of(known.key), known.address);
    *slot = known;
    if (known.count != 0) *view_.used_end++ = slot;
  }
}

void Memo::make_room() {
  const bool is_half_full = 2 * size_ >= slots_.size();
  if (is_half_full && slots_.size() < max_slots_) {
    resize(std::min(4 * slots_.size(), max_slots_));
  } else if (is_half_full || pushes_.size() > max_slots_ / 2) {
    flush();
    clear();
  }
}

// Takes a TNT, a TIP or a return through the graph, and calls visit(node, next node, taken) for
// each node that it executes. False if the trace does not fit, or needs care.
template <class Visit>
bool Memo::follow(const Symbol& symbol, Effect& effect, Visit visit) {
  NodeId id = node_of(symbol.key);
  const uint8_t code = code_of(symbol.key);
  if (code % 2 != 0) {
    const Node& node = graph_.built(id);
    if (node.exit < Successor::near_return) return false;
    effect.push(graph_.calls(node));
    const NodeId next = graph_.node_at(node.context, symbol.address);
    visit(std::exchange(id, next), next, false);
  }

  const unsigned marked = code / 2U;
  for (unsigned bit = std::bit_floor(marked) / 2; bit != 0; bit /= 2) {
    const Node& node = graph_.built(id);
    const bool taken = (marked & bit) != 0;
    const bool is_conditional = node.exit == Successor::conditional;
    if (!is_conditional && (node.exit != Successor::near_return || !taken)) return false;
    effect.push(graph_.calls(node));
    if (!is_conditional && effect.depth == 0) {
      effect.next = key_of(id, static_cast<uint8_t>((marked & (2 * bit - 1)) * 2 + 1));
      return true;
    }
    const NodeId next = is_conditional ? graph_.successor(id, taken) : effect.stack[--effect.depth];
    visit(std::exchange(id, next), next, taken);
  }
  effect.next = key_of(id);
  return true;
}

// Tracing ends before the packet's address, or else with the first branch that needs trace. 0 if
// that is not between two blocks of the node, or at its end.
size_t Memo::blocks_before_disable(const Symbol& symbol) {
  const Node& node = graph_.built(node_of(symbol.key));
  const std::span<const Block> blocks = graph_.blocks(node);
  if (code_of(symbol.key) == code::disable) {
    for (size_t i = 0; i < blocks.size(); ++i) {
      const Block& block = blocks[i];
      if (block.first <= symbol.address && symbol.address <= block.last) return 0;
      if (block.exit.successor == Successor::direct &&
          block.exit.target(block.last) == symbol.address) {
        return i + 1;
      }
    }
  }
  return node.is_open() ? 0 : blocks.size();
}

bool Memo::disable(const Symbol& symbol, Effect& effect) {
  const size_t count = blocks_before_disable(symbol);
  const Node& node = graph_[node_of(symbol.key)];
  const auto calls =
      std::ranges::count_if(graph_.blocks(node).first(count),
                            [](const Block& block) { return block.exit.pushes_return_address(); });
  effect.push(graph_.calls(node).first(static_cast<size_t>(calls)));
  return count != 0;
}

Transition* Memo::learn(const Symbol& symbol) {
  if (graph_.is_full()) return nullptr;
  Effect effect;
  bool idle = !is_disable(symbol.key);
  const bool fits = idle ? follow(symbol, effect, [&](NodeId, NodeId, bool) { idle = false; })
                         : disable(symbol, effect);
  if (!fits) return nullptr;

  make_room();
  const size_t first_push = effect.depth != 0 ? pushes_.size() - push_padding : 0;
  pushes_.resize(pushes_.size() + effect.depth);
  view_.pushes = pushes_.data();
  for (size_t i = 0; i < effect.depth; ++i) pushes_[first_push + i] = graph_[effect.stack[i]].ip;

  Transition* const slot = view_.slot_for(node_of(symbol.key), code_of(symbol.key), symbol.address);
  *slot = {.address = symbol.address,
           .key = symbol.key,
           .next = effect.next,
           .first_push = static_cast<uint32_t>(first_push),
           .push_count = static_cast<uint8_t>(effect.depth),
           .peak = static_cast<uint8_t>(effect.peak),
           .idle = idle};
  ++size_;
  return slot;
}

const Block* Memo::last_branch(const Symbol& symbol) {
  if (is_disable(symbol.key)) return nullptr;
  NodeId last = 0;
  Effect effect;
  follow(symbol, effect, [&](NodeId id, NodeId, bool) { last = id; });
  return &graph_.blocks(graph_[last]).back();
}

void Memo::spread(const Transition& transition) {
  const Symbol symbol{transition.key, transition.address};
  if (is_disable(symbol.key)) {
    const size_t count = blocks_before_disable(symbol);
    return graph_.count_blocks(graph_[node_of(symbol.key)], count, transition.count, tally_);
  }
  Effect effect;
  follow(symbol, effect, [&](NodeId id, NodeId next, bool taken) {
    graph_.count(id, taken, transition.count);
    const Node& node = graph_[id];
    if (node.exit == Successor::conditional) return;
    tally_.add_edge(graph_.context(node).asid, graph_.blocks(node).back(), graph_[next].ip,
                    transition.count);
  });
}

void Memo::flush() {
  for (const Transition* const transition : std::span(used_.data(), view_.used_end)) {
    spread(*transition);
  }
  discard();
  graph_.flush(tally_);
}

void Memo::discard() {
  for (Transition* const transition : std::span(used_.data(), view_.used_end)) {
    transition->count = 0;
  }
  view_.used_end = used_.data();
}

}  // namespace iptng::bulk
