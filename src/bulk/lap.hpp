// The fast path, from taking over from the instruction decoder to handing back.
//
// It follows TNTs, TIPs and interludes for as long as they fit the code. It never reports an error
// or makes an event: at anything else it stops, before the packet or outcome in question.
//
// Nearly all steps are taken by one of two hot loops, which call nothing and stop at whatever they
// have not seen before. One careful step then builds what is missing, and the loop goes on.
#pragma once

#include "bulk/interlude.hpp"
#include "bulk/memo.hpp"
#include "bulk/node_stack.hpp"
#include "flow/flow.hpp"

namespace iptng::bulk {

// Methods throw std::bad_alloc.
class Lap {
 public:
  // With a `memo` it is faster, and loses the return stack.
  Lap(Graph& graph, Memo* memo, const Job& job, const Bounds& bounds, const Flow& flow,
      NodeId start);

  // Returns nothing if it has not moved. The result lasts as long as the lap.
  std::optional<Handover> run();

  // Afterwards, the last block that it has executed, if an edge leaves that.
  [[nodiscard]] const Block* last_branch() const {
    return last_ != 0 ? &graph_.blocks(last_).back() : nullptr;
  }

 private:
  // hot_loops.cpp
  void follow_nodes();
  std::optional<Symbol> follow_memo();
  [[nodiscard]] bool skip_filler(Position& at) const;

  // lap.cpp. Those that return bool give false if the step is not for the fast path.
  bool step();
  bool take_outcome();
  bool take_packet();
  bool take_tip(const pt_packet_ip& packet);
  bool take_time(const pt_packet& packet);
  bool take_interlude(const pt_packet_ip& packet, Position behind);
  void push_calls(size_t block_count);
  void enter(const Asid& asid);

  Graph& graph_;
  Memo* memo_;
  const Job& job_;
  const Bounds& bounds_;
  const bool takes_silent_disables_;

  Bookmark bookmark_;
  Context context_;
  uint32_t context_id_;
  NodeId node_;
  NodeId last_ = 0;  // The node that has led to node_; 0 at the start and after an enable.
  bool has_enabled_ = false;

  JumpTable::Batch jumps_;
  NodeStack::Room room_;
  NodeStack stack_{room_};
  std::array<uint64_t, NodeStack::capacity> returns_;
};

}  // namespace iptng::bulk
