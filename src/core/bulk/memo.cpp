#include "bulk/memo.hpp"

#include "packet/outcomes.hpp"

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

PacketGroup group_of(const Transition& transition) {
  return {transition.tnts, transition.address, transition.key / 4,
          static_cast<PacketGroup::End>(transition.key % 4)};
}

}  // namespace

Memo::Memo(Graph& graph, uint64_t limit)
    : graph_(graph),
      max_transitions_(std::bit_floor(static_cast<size_t>(std::clamp<uint64_t>(
          limit / bytes_per_transition, fewest_transitions, most_transitions)))) {
  clear();
}

void Memo::clear() {
  transitions_.assign(1, {});
  routes_.assign(1, {});
  ways_.clear();
  view_.counted_end = counted_.data();
  index(slots_per_transition * fewest_transitions);
}

// Rebuilds the index with `slot_count` slots, and reserves room to match in the other tables.
void Memo::index(size_t slot_count) {
  const size_t room = slot_count / slots_per_transition;
  const ptrdiff_t counted = view_.counted_end - counted_.data();
  transitions_.reserve(room);
  routes_.reserve(room);
  ways_.reserve(room * ways_per_transition);
  counted_.resize(room);
  slots_.assign(slot_count, {});
  view_ = {transitions_.data(), slots_.data(), slot_count - 1, counted_.data() + counted};
  for (uint32_t id = 1; id < transitions_.size(); ++id) {
    view_.slot_for(group_of(transitions_[id])) = {id, transitions_[id].next};
  }
}

// Follows a group's TNTs, adding to `route`. Returns the node that they lead to, or 0 if they do
// not fit the code.
NodeId Memo::follow_tnts(const PacketGroup& group, Route& route) {
  // A loop takes the same ways again and again. By their low bits, this is where they are listed.
  std::array<uint8_t, 16> places{};
  NodeId id = group.node;
  for (uint64_t bytes = group.tnts; bytes != 0; bytes >>= 8) {
    const auto byte = static_cast<uint8_t>(bytes);
    if (byte == opcode::pad) continue;
    if (!is_short_tnt(byte)) return 0;
    for (Outcomes outcomes = Outcomes::of_short_tnt(byte); !outcomes.empty();) {
      if (graph_.built(id).exit != Successor::conditional) return 0;
      const bool taken = outcomes.take();
      const Way way = 2 * id + taken;
      uint8_t& place = places[way % places.size()];
      if (place < route.way_count && ways_[route.first_way + place].way == way) {
        ++ways_[route.first_way + place].times;
      } else {
        place = route.way_count++;
        ways_.push_back({way & ((1U << 26) - 1), 1});
      }
      route.last = std::exchange(id, graph_.successor(id, taken));
    }
  }
  return id;
}

bool Memo::learn(const PacketGroup& group) {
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
  NodeId next = follow_tnts(group, route);
  if (next != 0 && group.end != PacketGroup::End::none) {
    route.last = std::exchange(next, 0);
    if (group.end != PacketGroup::End::tip) {
      const auto target =
          group.end == PacketGroup::End::disable ? std::optional(group.address) : std::nullopt;
      route.blocks_before_disable =
          static_cast<uint8_t>(graph_.blocks_before_disable(route.last, target));
    } else if (const Node& last = graph_.built(route.last); last.exit > Successor::conditional) {
      next = graph_.node_at(last.context, group.address);
    }
  }
  if (next == 0 && route.blocks_before_disable == 0) {
    ways_.resize(route.first_way);
    return false;
  }

  view_.slot_for(group) = {static_cast<uint32_t>(transitions_.size()), next};
  transitions_.push_back({group.tnts, group.address, Transition::key_of(group), next});
  routes_.push_back(route);
  balance_ -= cost_of_learning;
  return true;
}

void Memo::flush() {
  for (const uint32_t id : std::span(counted_.data(), view_.counted_end)) {
    Transition& transition = transitions_[id];
    const uint64_t times = std::exchange(transition.count, 0);
    const Route& route = routes_[id];
    Graph::View graph = graph_.view();
    for (const Passes passes : std::span(ways_).subspan(route.first_way, route.way_count)) {
      graph.count(passes.way, times * passes.times);
    }
    graph_.view().counted_end = graph.counted_end;
    if (route.blocks_before_disable != 0) {
      graph_.count_disable(route.last, route.blocks_before_disable, times);
    } else if (group_of(transition).end == PacketGroup::End::tip) {
      graph_.count_jump(route.last, transition.next, times);
    }
  }
  view_.counted_end = counted_.data();
}

}  // namespace iptng::bulk
