// Both loops work on copies of the walk's state, so that the compiler can keep it in registers.
#include "bulk/fast_walk.hpp"
#include "platform/compiler.hpp"

namespace iptng::bulk {
namespace {

// What the first byte of a TIP, TIP.PGD or TIP.PGE says, in a form that needs no branch. It is a
// table for each field, so that the byte is the index as it is.
class IpPackets {
 public:
  constexpr IpPackets() {
    for (unsigned first = 0; first < 256; ++first) describe(first);
  }

  // The address in the packet, or 0 if it has none.
  [[nodiscard]] uint64_t address(size_t first, Position packet, uint64_t last_ip) const {
    return (last_ip & kept_[first]) |
           (((load_word(packet + 1) & payload_[first]) ^ sign_[first]) - sign_[first]);
  }

  // The last address behind the packet.
  [[nodiscard]] uint64_t last_ip_after(size_t first, uint64_t address, uint64_t last_ip) const {
    return address | (last_ip & unchanged_[first]);
  }

  std::array<PacketGroup::End, 256> end{};
  std::array<uint8_t, 256> size{};  // Of a packet that can end a group; else 0.
  std::array<uint8_t, 256> enable_size{};

 private:
  constexpr void describe(unsigned first) {
    const unsigned type = first & opcode::ip_mask;
    const int payload_size = ip_payload_size[first >> 5];
    if (first == opcode::tip_pgd) {
      end[first] = PacketGroup::End::silent_disable;
      size[first] = 1;
    }
    if (payload_size <= 0 ||
        (type != opcode::tip && type != opcode::tip_pgd && type != opcode::tip_pge)) {
      unchanged_[first] = UINT64_MAX;
      return;
    }
    (type == opcode::tip_pge ? enable_size : size)[first] = static_cast<uint8_t>(1 + payload_size);
    if (type == opcode::tip_pge) {
      unchanged_[first] = UINT64_MAX;
      return;
    }
    end[first] = type == opcode::tip ? PacketGroup::End::tip : PacketGroup::End::disable;
    const bool extends = first >> 5 == pt_ipc_sext_48;
    payload_[first] = low_bits(8 * static_cast<unsigned>(payload_size));
    kept_[first] = extends ? 0 : ~payload_[first];
    sign_[first] = extends ? uint64_t{1} << 47 : 0;
  }

  std::array<uint64_t, 256> payload_{};
  std::array<uint64_t, 256> sign_{};
  std::array<uint64_t, 256> kept_{};       // Bits of the address that come from the last one.
  std::array<uint64_t, 256> unchanged_{};  // All ones if it is no TIP or TIP.PGD with an address.
};
constexpr IpPackets ip_packets;

// By byte, the outcomes of a short TNT; or else Outcomes().
constexpr auto short_tnts = [] {
  std::array<Outcomes, 256> all{};
  for (unsigned first = 0; first < all.size(); ++first) {
    if (is_short_tnt(static_cast<uint8_t>(first)))
      all[first] = Outcomes(tnt_from_marked(first / 2));
  }
  return all;
}();

// Gives 63 for 0. Ruling out a zero operand saves the compiler a branch.
unsigned trailing_zeros(uint64_t word) {
  return static_cast<unsigned>(std::countr_zero(word | uint64_t{1} << 63));
}

// The group of packets that starts at some place.
struct GroupAt {
  [[IPTNG_ALWAYS_INLINE]] GroupAt(Position at, uint64_t last_ip, NodeId node) {
    // Short TNTs and PADs are even bytes. So is the escape byte, but no group that has it is ever
    // learnt.
    const uint64_t bytes = load_word(at);
    const uint64_t ends = (bytes & 0x01010101010101) | uint64_t{1} << 56;
    const uint64_t padded = bytes & (ends - 1) & ~ends;
    const auto bits = static_cast<unsigned>(std::countr_zero(ends));
    packet = at + bits / 8;
    first = static_cast<uint8_t>(bytes >> bits);
    group = {.tnts = padded >> (trailing_zeros(padded) & ~7U),
             .address = ip_packets.address(first, packet, last_ip),
             .node = node,
             .end = ip_packets.end[first]};
  }

  PacketGroup group;
  Position packet;  // Behind its TNTs.
  size_t first;     // The byte there.
};

}  // namespace

[[IPTNG_ALWAYS_INLINE]] inline bool FastWalk::skip_filler(Position& at) const {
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

// One step for each outcome. From node to node it is one load.
bool FastWalk::follow_nodes() {
  Graph::View graph = graph_.view();
  JumpTable::View jumps = graph_.jumps().view(jumps_);
  NodeStack stack = stack_;
  Outcomes outcomes = bookmark_.outcomes;
  Position at = bookmark_.position;
  uint64_t last_ip = bookmark_.last_ip.address();
  size_t node = node_;
  size_t last = last_;

  // A branch on the calls is quicker than pushing without one: it tells the processor's predictor
  // when a return will come.
  const auto follow_outcome = [&](size_t taken) {
    NodeId next = graph.exit(node, taken);
    if (next >= with_calls) [[unlikely]] {
      next -= with_calls;
      if (next == by_tip) return false;
      stack.push(graph.calls[node]);
    }
    if (next > by_stack) [[likely]] {
      graph.count(2 * node + taken, 1);
    } else if (next == by_stack && !stack.empty()) {
      next = stack.pop();
      jumps.count(JumpTable::pair(node, next));
    } else {
      return false;
    }
    last = std::exchange(node, next);
    return true;
  };

  while (!outcomes.empty() && follow_outcome(outcomes.front() ? 1 : 0)) outcomes.take();

  const Position end = outcomes.empty() ? at + std::min(roomy_end(job_.config) - at, stride) : at;
  while (at < end) {
    // Where there are CYCs, one comes before most packets.
    size_t first = *at;
    if (is_cyc(*at)) {
      const uint64_t bytes = load_word(at);
      if (!is_plain_cyc(bytes)) break;
      at += 1 + (bytes >> 2 & 1);
      first = *at;
    }
    if (Outcomes rest = short_tnts[first]; rest != Outcomes()) [[likely]] {
      ++at;
      bool is_done = false;
      while (follow_outcome(rest.front() ? 1 : 0)) [[likely]] {
          rest.take();
          if ((is_done = rest.empty())) break;
        }
      if (is_done) continue;
      outcomes = rest;
      break;
    }
    if (ip_packets.end[first] == PacketGroup::End::tip) {
      const uint64_t ip = ip_packets.address(first, at, last_ip);
      const NodeId next = graph_.find_target(context_id_, ip);
      const NodeId entry = graph.exits[2 * node];
      if (next == 0 || (entry & ~with_calls) != by_tip) break;
      stack.push(graph.calls[node]);
      jumps.count(JumpTable::pair(node, next));
      last = std::exchange(node, next);
      last_ip = ip;
      at += ip_packets.size[first];
    } else if (!skip_filler(at)) {
      break;
    }
  }

  graph_.view().counted_end = graph.counted_end;
  stack_ = stack;
  bookmark_.outcomes = outcomes;
  bookmark_.position = at;
  bookmark_.last_ip.update(pt_ipc_full, last_ip);
  node_ = static_cast<NodeId>(node);
  last_ = static_cast<NodeId>(last);
  graph_.count_jumps({jumps_.data(), jumps.others_end});
  return outcomes.empty() && at >= end && at < roomy_end(job_.config);
}

// One step for each group of packets. If it stops at a group that the memo lacks, it returns that.
std::optional<PacketGroup> FastWalk::follow_memo() {
  Memo::View memo = memo_->view();
  Position at = bookmark_.position;
  uint64_t last_ip = bookmark_.last_ip.address();
  NodeId node = node_;
  uint32_t last = 0;
  bool is_unknown = false;

  const Position end = roomy_end(job_.config);
  while (at < end) {
    const auto [group, packet, first] = GroupAt(at, last_ip, node);
    const size_t size = ip_packets.size[first];
    if (group.tnts + size == 0) [[unlikely]] {
      if (!skip_filler(at)) break;
      continue;
    }
    const Memo::Slot slot = memo.slot_for(group);
    if (slot.id == 0) [[unlikely]] {
      is_unknown = true;
      break;
    }
    const uint64_t ip = ip_packets.last_ip_after(first, group.address, last_ip);
    if (group.end < PacketGroup::End::disable) [[likely]] {
      memo.count(last = slot.id);
      node = slot.next;
      last_ip = ip;
      at = packet + size;
      continue;
    }

    // An untraced span with nothing but PADs between its TIP.PGD and its TIP.PGE.
    const Position enable = skip_pads(packet + size, job_.config.end);
    if (enable >= end || ip_packets.enable_size[*enable] == 0) break;
    if (group.end == PacketGroup::End::silent_disable && !takes_silent_disables_) break;
    const uint64_t resumed_ip =
        ip_packets.address(*enable - opcode::tip_pge + opcode::tip, enable, ip);
    const NodeId resumed = graph_.find_target(context_id_, resumed_ip);
    if (resumed == 0) break;
    memo.count(last = slot.id);
    node = resumed;
    last_ip = resumed_ip;
    at = enable + ip_packets.enable_size[*enable];
    has_enabled_ = true;
  }

  memo_->view().counted_end = memo.counted_end;
  bookmark_.position = at;
  bookmark_.last_ip.update(pt_ipc_full, last_ip);
  node_ = node;
  if (last != 0) last_ = memo.transitions[last].next != 0 ? memo_->last_node(last) : 0;
  return is_unknown ? std::optional(GroupAt(opaque(at), last_ip, node).group) : std::nullopt;
}

}  // namespace iptng::bulk
