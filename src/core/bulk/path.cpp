#include "bulk/path.hpp"

namespace iptng::bulk {

void Path::restart() {
  block_ = {};
  edge_.reset();
  settled_ = false;
}

void Path::execute(const pt_insn& insn, const Asid& asid) {
  const Context context{asid, insn.mode};
  if (insn.ip != block_.successor(false) || context != context_) end_block();
  if (is_between_blocks()) {
    arrive(insn.ip, asid);
    block_.first = insn.ip;
    context_ = context;
  }
  block_.last = insn.ip;
  ++block_.ninsn;
  block_.exit = {.size = insn.size, .iclass = insn.iclass};
  if (insn.iclass == ptic_other || insn.iclass == ptic_ptwrite) return;

  if (insn.iclass == ptic_call || insn.iclass == ptic_jump) {
    block_.exit = x86::decode({insn.raw, insn.size}, insn.mode);
  }
  depart(block_, asid);
  end_block();
}

void Path::apply(const pt_event& event, const Asid& asid) {
  if (event.status_update) return;
  switch (event.type) {
    case ptev_async_branch: return interrupt({event.variant.async_branch.from, asid});
    case ptev_async_disabled: return interrupt({event.variant.async_disabled.at, asid});
    case ptev_disabled:
    case ptev_overflow: return cut();
    default: return;
  }
}

void Path::cut() {
  end_block();
  edge_.reset();
  settled_ = true;
}

void Path::arrive(uint64_t ip, const Asid& asid) {
  if (edge_ && (!edge_->interrupted || edge_->interrupted == CodeAddress{ip, asid})) {
    tally_.add_edge(edge_->asid, edge_->from, ip, 1);
  }
  edge_.reset();
}

void Path::end_block() {
  if (is_between_blocks()) return;
  tally_.add_block(context_, block_);
  block_.ninsn = 0;
  settled_ = true;
}

void Path::interrupt(const CodeAddress& address) {
  end_block();
  if (edge_ && !edge_->interrupted) edge_->interrupted = address;
}

}  // namespace iptng::bulk
