#include "bulk/memo.hpp"

#include "event/outcomes.hpp"

namespace iptng::bulk {
namespace {

using x86::Successor;

constexpr size_t fewest_transitions = 256;
constexpr size_t most_transitions = 1 << 18;
constexpr size_t slots_per_transition = 4;
constexpr size_t ways_per_transition = 16;  // On average.
constexpr size_t longest_route = 42;

// 128 bytes in all the tables, and as much again while they grow.
constexpr size_t bytes_per_transition = 256;

Symbol symbol_of(const Transition& transition) {
  return {transition.tnts, transition.address, transition.key / 4,
          static_cast<Symbol::End>(transition.key % 4)};
}

}  // namespace

Memo::Memo(Graph& graph, uint64_t limit)
    : graph_(graph),
      max_transitions_(std::bit_floor(std::clamp<uint64_t>(limit / bytes_per_transition,
                                                           fewest_transitions, most_transitions))) {
  clear();
}

void Memo::clear() {
  transitions_.assign(1, {});
  routes_.assign(1, {});
  ways_.clear();
  view_.counted_end = counted_.data();
  index(slots_per_transition * fewest_transitions);
}

// Makes all the room that so many slots call for.
void Memo::index(size_t slot_count) {
  const size_t room = slot_count / slots_per_transition;
  const ptrdiff_t counted = view_.counted_end - counted_.data();
  transitions_.reserve(room);
  routes_.reserve(room);
  ways_.reserve(room * ways_per_transition);
  counted_.resize(room);
  slots_.assign(slot_count, 0);
  view_ = {transitions_.data(), slots_.data(), slot_count - 1, counted_.data() + counted};
  for (uint32_t id = 1; id < transitions_.size(); ++id) {
    view_.slot_for(symbol_of(transitions_[id])) = id;
  }
}

// Returns the node that they lead to, or 0.
NodeId Memo::follow_tnts(const Symbol& symbol, Route& route) {
  NodeId id = symbol.node;
  for (uint64_t bytes = symbol.tnts; bytes != 0; bytes >>= 8) {
    const auto byte = static_cast<uint8_t>(bytes);
    if (byte == opcode::pad) continue;
    if (!is_short_tnt(byte)) return 0;
    for (Outcomes outcomes = Outcomes::of_short_tnt(byte); !outcomes.empty(); ++route.way_count) {
      if (graph_.built(id).exit != Successor::conditional) return 0;
      const bool taken = outcomes.take();
      ways_.push_back(2 * id + taken);
      route.last = std::exchange(id, graph_.successor(id, taken));
    }
  }
  return id;
}

bool Memo::learn(const Symbol& symbol) {
  const size_t room = counted_.size();
  if (transitions_.size() == room || ways_.size() + longest_route > room * ways_per_transition) {
    if (room < max_transitions_) {
      index(slots_per_transition * std::min(4 * room, max_transitions_));
    } else {
      flush();
      clear();
    }
  }

  Route route{.first_way = static_cast<uint32_t>(ways_.size())};
  NodeId next = follow_tnts(symbol, route);
  if (next != 0 && symbol.end != Symbol::End::none) {
    route.last = std::exchange(next, 0);
    if (symbol.end != Symbol::End::tip) {
      const auto target =
          symbol.end == Symbol::End::disable ? std::optional(symbol.address) : std::nullopt;
      route.blocks_before_disable =
          static_cast<uint8_t>(graph_.blocks_before_disable(route.last, target));
    } else if (const Node& last = graph_.built(route.last); last.exit > Successor::conditional) {
      next = graph_.node_at(last.context, symbol.address);
    }
  }
  if (next == 0 && route.blocks_before_disable == 0) {
    ways_.resize(route.first_way);
    return false;
  }

  view_.slot_for(symbol) = static_cast<uint32_t>(transitions_.size());
  transitions_.push_back({symbol.tnts, symbol.address, Transition::key_of(symbol), next});
  routes_.push_back(route);
  balance_ -= cost_of_learning;
  return true;
}

void Memo::flush() {
  for (const uint32_t id : std::span(counted_.data(), view_.counted_end)) {
    Transition& transition = transitions_[id];
    const uint64_t times = std::exchange(transition.count, 0);
    const Route& route = routes_[id];
    for (const Way way : std::span(ways_).subspan(route.first_way, route.way_count)) {
      graph_.view().count(way / 2, way % 2, times);
    }
    if (route.blocks_before_disable != 0) {
      graph_.count_disable(route.last, route.blocks_before_disable, times);
    } else if (symbol_of(transition).end == Symbol::End::tip) {
      graph_.count_jump(route.last, transition.next, times);
    }
  }
  view_.counted_end = counted_.data();
}

}  // namespace iptng::bulk
