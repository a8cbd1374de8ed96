#include "analysis/listing/thread_stack.hpp"

#include <algorithm>

namespace iptng::analysis::listing {
namespace {

bool is_in_kernel(uint64_t address) { return address >= recording::kernel_start; }

}  // namespace

void ThreadStack::push(const TakenBranch& call, uint64_t return_address) {
  if (call.to == 0 || call.to == return_address) return;
  if (frames_.size() == max_depth) frames_.erase(frames_.begin(), frames_.begin() + max_depth / 2);
  frames_.push_back({return_address, (call.flags & flag::trace_end) != 0});
}

void ThreadStack::remember(const TakenBranch& branch, size_t count) {
  if (ring_.size() < count) return ring_.push_back(branch);
  ring_[oldest_] = branch;
  if (++oldest_ == count) oldest_ = 0;
}

void ThreadStack::clear() {
  frames_.clear();
  ring_.clear();
  oldest_ = 0;
}

void ThreadStack::extend_chain(size_t depth, size_t count, std::vector<uint64_t>& chain) const {
  for (size_t used = chain.size(); depth-- != 0;) {
    const uint64_t address = frames_[depth].return_address;
    used += !chain.empty() && is_in_kernel(address) != is_in_kernel(chain.back()) ? 2U : 1U;
    if (used > count) return;
    chain.push_back(address);
  }
}

void ThreadStack::get_chain(uint64_t ip, size_t count, std::vector<uint64_t>& chain) const {
  chain = {ip};
  extend_chain(frames_.size(), count, chain);
}

void ThreadStack::get_chain_before_interrupt(uint64_t ip, size_t count,
                                             std::vector<uint64_t>& chain) const {
  const auto first = std::find_if(frames_.rbegin(), frames_.rend(), [&](const Frame& frame) {
    return frame.return_address == ip || !is_in_kernel(frame.return_address);
  });
  chain.clear();
  extend_chain(static_cast<size_t>(frames_.rend() - first), count, chain);
  if (chain.empty()) chain = {ip};
}

void ThreadStack::get_branches(size_t count, std::vector<TakenBranch>& branches) const {
  branches.clear();
  for (size_t age = 1; age <= std::min(count, ring_.size()); ++age) {
    branches.push_back(ring_[(oldest_ + ring_.size() - age) % ring_.size()]);
  }
}

void ThreadStack::get_branches_before_interrupt(uint64_t ip, size_t count,
                                                std::vector<TakenBranch>& branches) const {
  get_branches(ring_.size(), branches);
  uint64_t newer_source = 0;
  const auto leads_to_sample = [&](const TakenBranch& branch) {
    if (!is_in_kernel(ip)) return branch.to != 0 && !is_in_kernel(branch.to);
    const uint64_t end = std::exchange(newer_source, branch.from);
    return (branch.to <= ip && ip <= end) || !is_in_kernel(branch.from) || !is_in_kernel(branch.to);
  };
  branches.erase(branches.begin(), std::ranges::find_if(branches, leads_to_sample));
  branches.resize(std::min(count, branches.size()));
}

void ThreadStacks::note_gap(int32_t queue) {
  last_gaps_[queue] = ++gaps_;
  last_thread_ = nullptr;
}

void ThreadStacks::change_to(const recording::NamedThread& thread, int32_t cpu, int32_t queue) {
  Known& known = threads_[{thread.number, thread.tid > 0 ? -1 : cpu}];
  last_ = &known.stack;
  last_thread_ = queue != -1 ? &thread : nullptr;
  last_queue_ = queue;
  if (queue == -1) return;
  const bool may_have_run_unseen =
      std::max(last_gaps_[known.queue], last_gaps_[queue]) > known.gaps ||
      (queue != known.queue && !sees_every_cpu_);
  if (may_have_run_unseen) known.stack.clear();
  known.queue = queue;
  known.gaps = gaps_;
}

}  // namespace iptng::analysis::listing
