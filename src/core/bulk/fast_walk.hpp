// One use of the fast path: it takes over from the instruction decoder, and later hands back.
//
// It follows TNTs, TIPs, headers and untraced spans for as long as they fit the code. It never
// reports an error or makes an event: at anything else it stops, before the packet or outcome in
// question.
//
// Nearly all steps are taken by one of two hot loops, which call nothing and stop at whatever they
// have not seen before. One careful step then builds what is missing, and the loop goes on.
#pragma once

#include "bulk/memo.hpp"
#include "bulk/node_stack.hpp"
#include "bulk/untraced_span.hpp"
#include "flow/flow.hpp"

namespace iptng::bulk {

// Methods throw std::bad_alloc.
class FastWalk {
 public:
  // With a `memo` it is faster, and loses the return stack.
  FastWalk(Graph& graph, Memo* memo, const Job& job, const WalkBounds& bounds, const Flow& flow,
           NodeId start);

  // Returns nothing if it has not moved. The result lasts as long as this object.
  std::optional<Handover> run();

  // After run(): the last block executed, or null if tracing was disabled behind it.
  [[nodiscard]] const BasicBlock* last_branch() const {
    return last_ != 0 ? &graph_.blocks(last_).back() : nullptr;
  }

 private:
  // follow_nodes() reads up to so many bytes at a time. It then need not check for room as it goes.
  static constexpr ptrdiff_t stride = 512;
  static constexpr size_t max_steps = 6 * stride + 64;  // A long TNT may be left from before.

  // hot_loops.cpp
  bool follow_nodes();  // Returns whether it has stopped only because it has gone a stride.
  std::optional<PacketGroup> follow_memo();
  [[nodiscard]] bool skip_filler(Position& at) const;

  // fast_walk.cpp. Those that return bool give false if the step is not for the fast path.
  bool step();
  bool take_outcome();
  bool take_packet();
  bool take_tip(const pt_packet_ip& packet);
  bool take_time(const pt_packet& packet);
  bool take_header(Position psb);
  bool take_untraced_span(const pt_packet_ip& packet, Position behind);
  bool take_early_interrupt(const pt_packet_ip& source, Position behind);
  void resume(const Bookmark& enabled, const Asid& asid);
  void push_calls(size_t block_count);
  void enter(const Asid& asid);

  Graph& graph_;
  Memo* memo_;
  const Job& job_;
  const WalkBounds& bounds_;
  HeaderReader headers_;
  const bool takes_silent_disables_;

  Bookmark bookmark_;
  Context context_;
  uint32_t context_id_;
  NodeId node_;
  NodeId last_ = 0;  // The node that has led to node_; 0 at the start and after an enable.
  bool has_enabled_ = false;

  std::array<JumpTable::Pair, max_steps + 1> jumps_;
  std::array<NodeId,
             2 * NodeStack::capacity + NodeStack::Calls::max_size * max_steps + Node::max_blocks>
      room_;
  NodeStack stack_{room_};
  std::array<uint64_t, NodeStack::capacity> returns_;
};

}  // namespace iptng::bulk
