// Both loops work on copies of the lap's state, so that the compiler can keep it in registers.
#include "bulk/lap.hpp"

namespace iptng::bulk {
namespace {

// What the first byte of a TIP, TIP.PGD or TIP.PGE says, in a form that needs no branch.
struct IpRow {
  uint64_t keep = UINT64_MAX;  // Bits of the last address that stay.
  uint64_t payload = 0;
  uint64_t sign = 0;
  Symbol::End end = Symbol::End::none;
  int8_t has_address = 0;  // All ones, or 0.
  uint8_t size = 0;        // Of a packet that can end a symbol.
  uint8_t enable_size = 0;

  [[nodiscard]] uint64_t address(Position packet, uint64_t last_ip) const {
    return (last_ip & keep) | (((load_word(packet + 1) & payload) ^ sign) - sign);
  }
};

constexpr IpRow ip_row(unsigned first) {
  if (first == opcode::tip_pgd) return {.end = Symbol::End::silent_disable, .size = 1};
  const int payload_size = ip_payload_size[first >> 5];
  if (payload_size <= 0) return {};
  const uint64_t payload = low_bits(8 * static_cast<unsigned>(payload_size));
  const bool extends = first >> 5 == pt_ipc_sext_48;
  IpRow row{extends ? 0 : ~payload, payload, extends ? uint64_t{1} << 47 : 0};
  const auto size = static_cast<uint8_t>(1 + payload_size);
  switch (first & opcode::ip_mask) {
    case opcode::tip: row.end = Symbol::End::tip; break;
    case opcode::tip_pgd: row.end = Symbol::End::disable; break;
    case opcode::tip_pge: row.enable_size = size; return row;
    default: return {};
  }
  row.has_address = -1;
  row.size = size;
  return row;
}

constexpr auto ip_rows = [] {
  std::array<IpRow, 256> rows{};
  for (unsigned first = 0; first < rows.size(); ++first) rows[first] = ip_row(first);
  return rows;
}();

// 63 for 0, which spares the instruction a branch.
unsigned trailing_zeros(uint64_t word) {
  return static_cast<unsigned>(std::countr_zero(word | uint64_t{1} << 63));
}

}  // namespace

[[gnu::always_inline]] inline bool Lap::skip_filler(Position& at) const {
  const uint64_t bytes = load_word(at);
  if (is_cyc(*at) && is_plain_cyc(bytes)) {
    at += 1 + (bytes >> 2 & 1);
  } else if (*at == opcode::pad) {
    at += trailing_zeros(bytes) / 8;
  } else if (*at == opcode::mtc && !job_.switches.need_time()) {
    at += 2;
  } else {
    return false;
  }
  return true;
}

// One step for each outcome. From node to node it is one load, and calls cost no branch.
void Lap::follow_nodes() {
  Graph::View graph = graph_.view();
  auto* jumps_end = jumps_.data();
  NodeStack stack = stack_;
  Outcomes outcomes = bookmark_.outcomes;
  Position at = bookmark_.position;
  uint64_t last_ip = bookmark_.last_ip.address();
  size_t node = node_;
  size_t last = last_;

  const Position end = roomy_end(job_.config);
  const auto* const jumps_limit = jumps_.data() + jumps_.size() - 64;  // Room for any TNT.
  for (;;) {
    for (; !outcomes.empty(); outcomes.take()) {
      const auto taken = static_cast<size_t>(outcomes.front());
      NodeId next = graph.exit(node, taken);
      if (next > by_stack) [[likely]] {
        stack.push(graph.junctions[node].calls);
        graph.count(node, taken, 1);
      } else {
        if (next != by_stack) break;
        stack.push(graph.junctions[node].calls);
        if (stack.entries().empty()) break;
        next = stack.pop();
        *jumps_end++ = {static_cast<NodeId>(node), next};
      }
      last = std::exchange(node, next);
    }
    if (!outcomes.empty() || at >= end || stack.is_cramped(room_) || jumps_end >= jumps_limit) {
      break;
    }

    // Where there are CYCs, one comes before most packets.
    if (const uint64_t bytes = load_word(at); is_cyc(*at)) {
      if (!is_plain_cyc(bytes)) break;
      at += 1 + (bytes >> 2 & 1);
    }
    if (is_short_tnt(*at)) {
      outcomes = Outcomes::of_short_tnt(*at++);
    } else if (const IpRow& row = ip_rows[*at]; row.end == Symbol::End::tip) {
      const uint64_t ip = row.address(at, last_ip);
      const NodeId next = graph_.find_target(context_id_, ip);
      if (next == 0 || graph.exits[2 * node] != by_tip) break;
      stack.push(graph.junctions[node].calls);
      *jumps_end++ = {static_cast<NodeId>(node), next};
      last = std::exchange(node, next);
      last_ip = ip;
      at += row.size;
    } else if (!skip_filler(at)) {
      break;
    }
  }

  graph_.view() = graph;
  stack_ = stack;
  bookmark_.outcomes = outcomes;
  bookmark_.position = at;
  bookmark_.last_ip.update(pt_ipc_full, last_ip);
  node_ = static_cast<NodeId>(node);
  last_ = static_cast<NodeId>(last);
  graph_.count_jumps({jumps_.data(), jumps_end});
}

// One step for each symbol. Returns the one that it stops at, if that is only new.
std::optional<Symbol> Lap::follow_memo() {
  Memo::View memo = memo_->view();
  Position at = bookmark_.position;
  uint64_t last_ip = bookmark_.last_ip.address();
  NodeId node = node_;
  uint32_t last = 0;
  std::optional<Symbol> unknown;

  const Position end = roomy_end(job_.config);
  while (at < end) {
    // TNTs and PADs are even. So is the escape byte, but no symbol that has it is ever learnt.
    const uint64_t bytes = load_word(at);
    const unsigned bits = trailing_zeros((bytes & 0x01010101010101) | uint64_t{1} << 56);
    const uint64_t padded = bytes & ((uint64_t{1} << bits) - 1);
    const Position packet = at + bits / 8;
    const IpRow& row = ip_rows[static_cast<uint8_t>(bytes >> bits)];
    if (padded + row.size == 0) [[unlikely]] {
      if (!skip_filler(at)) break;
      continue;
    }

    const uint64_t ip = row.address(packet, last_ip);
    const Symbol symbol{.tnts = padded >> (trailing_zeros(padded) & ~7U),
                        .address = ip & static_cast<uint64_t>(row.has_address),
                        .node = node,
                        .end = row.end};
    const uint32_t id = memo.slot_for(symbol);
    if (id == 0) [[unlikely]] {
      unknown = symbol;
      break;
    }
    if (row.end < Symbol::End::disable) [[likely]] {
      node = memo.take(last = id);
      last_ip = row.size != 0 ? ip : last_ip;
      at = packet + row.size;
      continue;
    }

    // The shortest interlude.
    const Position enable = skip_pads(packet + row.size, job_.config.end);
    if (enable >= end || ip_rows[*enable].enable_size == 0) break;
    if (row.end == Symbol::End::silent_disable && !takes_silent_disables_) break;
    const uint64_t resumed_ip = ip_rows[*enable].address(enable, ip);
    const NodeId resumed = graph_.find_target(context_id_, resumed_ip);
    if (resumed == 0) break;
    memo.take(last = id);
    node = resumed;
    last_ip = resumed_ip;
    at = enable + ip_rows[*enable].enable_size;
    has_enabled_ = true;
  }

  memo_->view() = memo;
  bookmark_.position = at;
  bookmark_.last_ip.update(pt_ipc_full, last_ip);
  node_ = node;
  if (last != 0) last_ = memo.transitions[last].next != 0 ? memo_->last_node(last) : 0;
  return unknown;
}

}  // namespace iptng::bulk
