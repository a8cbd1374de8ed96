// The careful path: one block, one instruction at a time, straight from memory.
#include <algorithm>

#include "flow/flow.hpp"
#include "platform/allocation.hpp"

namespace iptng {

class Flow::Walker {
 public:
  Walker(Flow& flow, pt_block& block, std::vector<pt_insn>* listing)
      : flow_(flow), code_(flow.code_), block_(block), listing_(listing) {}

  Walked walk() {
    code_.refresh();
    code_.memory().leave();
    flow_.guard_.watch(flow_.progress());
    const bool guided = flow_.stream_.is_event();
    for (;;) {
      if (guided) {
        if (const int due = arrive(); due != 0) return {due < 0 ? due : flow_.status(true)};
      }
      if (is_at_boundary(guided)) return cut();
      if (const int error = fetch(guided); error < 0) return {error, true};
      if (block_.ninsn != 0 && isid_ != block_.isid) return cut();
      if (const int error = include(); error < 0) return {error, true};
      if (const std::optional<int> status = guided ? end_guided() : end_free()) return {*status};
      if (is_cycle()) return {flow_.stream_.ended() ? flow_.exhaust() : -pte_bad_query};
      code_.move_to(fetched_.insn.target(code_.position()));
    }
  }

 private:
  using Kind = Placement::Kind;

  // Returns 1 if the head belongs before the position, 0 if not, or an error.
  int arrive() {
    flow_.correct_skd022();
    placement_ = placement_of(flow_.stream_.event(), flow_.state_.tracing);
    return flow_.is_due(placement_);
  }

  [[nodiscard]] bool is_at_boundary(bool guided) const {
    if (block_.ninsn == 0) return false;
    return block_.ninsn == UINT16_MAX || block_.truncated ||
           code_.shape().ends_after(fetched_.insn) ||
           (!guided && !first_section_.contains(code_.position()));
  }

  Walked cut() {
    flow_.guard_.cut(flow_.progress());
    return {flow_.status()};
  }

  int fetch(bool guided) {
    Memory& memory = code_.memory();
    if (const int error = memory.enter(code_.position()); error < 0) return error;
    isid_ = memory.area().isid;
    if (block_.ninsn == 0 && !guided) {
      block_.isid = isid_;
      if (memory.area().is_section()) first_section_ = memory.area().range;
    }
    return memory.fetch(code_.position(), code_.mode(), fetched_);
  }

  int include() {
    const uint64_t ip = code_.position();
    const x86::Instruction& insn = fetched_.insn;
    if (listing_ != nullptr && list(ip) < 0) return -pte_nomem;
    block_.end_ip = ip;
    block_.isid = isid_;
    block_.iclass = insn.iclass;
    ++block_.ninsn;
    if (fetched_.truncated) {
      block_.truncated = 1;
      block_.size = insn.size;
      std::copy_n(fetched_.raw.begin(), insn.size, block_.raw);
    }
    if (insn.pushes_return_address()) code_.returns().push(insn.following(ip));
    if (flow_.state_.since_anchor) ++*flow_.state_.since_anchor;
    return 0;
  }

  int list(uint64_t ip) {
    return or_nomem([&] {
      pt_insn& insn = listing_->emplace_back();
      insn.ip = ip;
      insn.isid = isid_;
      insn.mode = block_.mode;
      insn.iclass = fetched_.insn.iclass;
      std::ranges::copy(fetched_.raw, insn.raw);
      insn.size = fetched_.insn.size;
      insn.speculative = block_.speculative;
      insn.truncated = fetched_.truncated;
      return 0;
    });
  }

  // These two give the block's status if it ends with the instruction just included.
  std::optional<int> end_free() {
    if (!fetched_.insn.needs_trace()) return std::nullopt;
    return flow_.finish_free_block(fetched_.insn);
  }

  std::optional<int> end_guided() {
    const pt_event& event = flow_.stream_.event();
    const x86::Instruction& insn = fetched_.insn;
    if ((placement_.kind == Kind::after && placement_.address == code_.position()) ||
        (placement_.kind == Kind::after_group && can_cause(insn, event.type))) {
      flow_.state_.held = Held{insn, uint64_t{1} << event.type};
      return flow_.status(true);
    }
    if (placement_.kind == Kind::after_disable) {
      if (insn.needs_trace()) return flow_.disable_at(insn);
      if (event.ip_suppressed && can_disable_silently(insn)) return flow_.status(true);
    }
    if (insn.needs_trace()) return -pte_bad_query;
    return std::nullopt;
  }

  // Whether an instruction that needs no trace can turn tracing off without giving an address.
  [[nodiscard]] bool can_disable_silently(const x86::Instruction& insn) const {
    if (insn.group == x86::Group::mov_to_cr3) return true;
    return insn.successor == x86::Successor::direct && flow_.skl014_applies() &&
           is_filtered_out(flow_.config_.addr_filter, insn.target(code_.position()));
  }

  // An event that is placed by a count of instructions is reached even in a cycle.
  bool is_cycle() {
    return fetched_.insn.successor == x86::Successor::direct && placement_.kind != Kind::counted &&
           flow_.guard_.comes_back_to(code_.position());
  }

  Flow& flow_;
  Navigator& code_;
  pt_block& block_;
  std::vector<pt_insn>* listing_;
  Placement placement_;
  AddressRange first_section_;  // A free block that starts in a section ends with it.
  Fetched fetched_;
  int isid_ = 0;
};

Flow::Walked Flow::walk(pt_block& block, std::vector<pt_insn>* listing) {
  code_.unlink();
  std::memset(&block, 0, sizeof block);
  block.ip = code_.position();
  block.mode = mode();
  block.speculative = speculative();

  if (stream_.kind() == EventStream::Kind::used_tnt && !state_.announced) retire();
  if (stream_.is_error() && (!stream_.ended() || !state_.tracing || state_.exhausted)) {
    return {stream_.error()};
  }
  if (state_.announced && !stream_.has_outcomes()) return {status(true)};
  if (stream_.is_event() &&
      placement_of(stream_.event(), state_.tracing).kind == Placement::Kind::immediate) {
    return {status(true)};
  }
  if (!stream_.is_event() && !state_.tracing) return {fail(-pte_no_enable)};

  state_.announced = false;  // A TNT's tick is announced again later.
  const Walked walked = Walker(*this, block, listing).walk();
  if (walked.status < 0) fail(walked.status);
  return walked;
}

}  // namespace iptng
