#include "analysis/counts/cycle_shares.hpp"

namespace iptng::analysis::counts {
namespace {

struct TimedBranch {
  const Dso* source;  // Null if nothing has run up to it.
  uint64_t last;      // The offset of what has run last.
  const Dso* target;
  uint64_t target_offset;
  uint64_t instructions;
  uint64_t cycles;
  bool uses_packet;  // Otherwise its cycles are those of a later branch.
  bool starts_afresh;
};

class TimedBranchWriter final : public replay::Formatter {
 public:
  explicit TimedBranchWriter(Dsos& dsos) : locator_(dsos) {}

  void on_sample(const replay::Sample& sample, replay::Output& output) override {
    if (sample.state == nullptr || sample.is_recorded) return;
    const iptng_state& state = *sample.state;
    if ((state.types & iptng_state_branch) == 0 && state.error == 0) return;
    locator_.look_at(sample.view);
    const Place source = locator_.place(state.from_ip);
    const Place target = locator_.place(state.to_ip);
    const bool is_interrupted = (state.flags & (iptng_flag_async | iptng_flag_abort_tx)) != 0;
    const bool starts_afresh = state.from_ip == 0 || state.error != 0 || sample.follows_gap;
    output.emplace<TimedBranch>(starts_afresh ? nullptr : source.dso,
                                source.offset - (is_interrupted ? 1 : 0), target.dso, target.offset,
                                state.instructions, state.cycles,
                                state.insn.branch != iptng_branch_unconditional, starts_afresh);
  }

 private:
  Locator locator_;
};

}  // namespace

std::unique_ptr<replay::Formatter> CycleShares::make_formatter(Dsos& dsos) {
  return std::make_unique<TimedBranchWriter>(dsos);
}

void CycleShares::follow(const replay::Slice& slice) {
  Queue& queue = queues_[slice.queue];
  for (std::string_view bytes = slice.bytes; !bytes.empty();) {
    const auto& branch = replay::take_in_place<TimedBranch>(bytes);
    if (branch.source == queue.dso && is_annotated(queue.dso, queue.offset, branch.last)) {
      ++queue.runs[{queue.dso, queue.offset, branch.last}];
    }
    queue.dso = branch.target;
    queue.offset = branch.target_offset;

    const uint64_t instructions = branch.instructions + slice.before.instructions;
    const uint64_t cycles = branch.cycles + slice.before.cycles;
    has_cycles_ |= cycles != 0;
    if (!branch.starts_afresh) {
      if (!branch.uses_packet || cycles == queue.cycles || instructions == queue.instructions)
        continue;
      const double pace = static_cast<double>(cycles - queue.cycles) /
                          static_cast<double>(instructions - queue.instructions);
      for (const auto& [run, count] : queue.runs) shares_[run] += pace * static_cast<double>(count);
    }
    queue.runs.clear();
    queue.instructions = instructions;
    queue.cycles = cycles;
  }
}

bool CycleShares::is_annotated(const Dso* dso, uint64_t first, uint64_t last) {
  if (dso == nullptr) return false;
  const auto [known, is_new] = by_dso_.try_emplace(dso);
  std::vector<AnnotatedInstruction*>& all = known->second;
  if (is_new) {
    for (Annotation& function : functions_) {
      if (without_folder(function.library) != without_folder(dso->name)) continue;
      for (AnnotatedInstruction& each : function.instructions) all.push_back(&each);
    }
    std::ranges::sort(all, {}, &AnnotatedInstruction::offset);
  }
  const auto next = std::ranges::lower_bound(all, first, {}, &AnnotatedInstruction::offset);
  return next != all.end() && (*next)->offset <= last;
}

bool CycleShares::finish() {
  for (const auto& [run, share] : shares_) {
    const auto& [dso, first, last] = run;
    const std::vector<AnnotatedInstruction*>& all = by_dso_[dso];
    for (auto each = std::ranges::lower_bound(all, first, {}, &AnnotatedInstruction::offset);
         each != all.end() && (*each)->offset <= last; ++each) {
      if ((*each)->count != 0) (*each)->cycles += share;
    }
  }
  return has_cycles_;
}

}  // namespace iptng::analysis::counts
