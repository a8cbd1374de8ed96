#include "analysis/profiles/stack_costs.hpp"

namespace iptng::analysis::profiles {

calls::CallLog& StackCosts::open_log(uint64_t Spent::*measure) {
  return logs_.emplace_back(
      budgets_[measure == &Spent::time ? 1 : 0],
      [this, measure](std::unique_ptr<calls::PathTree> stretch) { add(*stretch, measure); });
}

void StackCosts::add(const calls::PathTree& stretch, uint64_t Spent::*measure) {
  std::vector<uint32_t> path = {root};
  stretch.replay([&](const calls::Call& call) {
    if (call.depth >= path.size()) return;  // Its caller has found no room.
    path.resize(call.depth + 1);
    uint32_t& number = numbers_.at(call.name, 0);
    if (number == 0) {
      names_.push_back(call.name);
      number = static_cast<uint32_t>(names_.size());
    }
    const bool has_room = stacks_.size() < max_stacks;
    uint32_t child =
        has_room ? children_.at(number, path.back()) : children_.find_or_zero(number, path.back());
    if (child == root) {
      if (!has_room) return;
      child = children_.at(number, path.back()) = static_cast<uint32_t>(stacks_.size());
      stacks_.push_back({number - 1, path.back()});
    }
    path.push_back(child);
    stacks_[child].total.*measure += call.duration;
    if (measure == &Spent::instructions) stacks_[child].calls += call.count;
  });
}

void StackCosts::finish(const calls::Functions& functions, bool has_sources) {
  for (const calls::Name name : names_) {
    Frame& frame = frames_.emplace_back(Frame{functions.origin_of(name), *name});
    if (frame.kind == Origin::Kind::inlined) frame.name.remove_suffix(calls::inlined_mark.size());
    if (!has_sources || frame.kind != Origin::Kind::function || frame.dso == nullptr ||
        !frame.dso->binary)
      continue;
    if (const symbols::SourceFunction* const source = frame.dso->binary->function_at(frame.entry)) {
      frame.file = source->outermost().declared.file;
      frame.line = source->outermost().declared.line;
    }
  }

  // Until a stack's turn comes, its `own` is the sum of its children.
  for (size_t index = stacks_.size() - 1; index != root; --index) {
    Stack& stack = stacks_[index];
    stack.total = {std::max(stack.total.instructions, stack.own.instructions),
                   std::max(stack.total.time, stack.own.time)};
    stack.own = {stack.total.instructions - stack.own.instructions,
                 stack.total.time - stack.own.time};
    stacks_[stack.parent].own.add(stack.total);
  }
  stacks_[root].total = std::exchange(stacks_[root].own, {});
}

}  // namespace iptng::analysis::profiles
