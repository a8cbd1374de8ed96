#include "analysis/calls/tasks.hpp"

namespace iptng::analysis::calls {

void Tasks::suspend(Task task) {
  if (suspended_.size() == max_suspended) give_up_oldest();
  const uint64_t number = next_number_++;
  Suspended& added = suspended_.emplace(number, Suspended{std::move(task), {}}).first->second;
  for (Returns& returns : added.task.stack.ways_back()) {
    const auto [entry, is_new] = index_.emplace(std::move(returns), number);
    if (is_new) added.entries.push_back(entry);
  }
}

// Thousands of tasks may wait in one place, so it looks at only a few.
std::vector<uint64_t> Tasks::find(const Returns& returns, uint64_t before, size_t most) const {
  std::vector<uint64_t> numbers;
  auto entry = index_.lower_bound({returns, 0});
  while (entry != index_.end() && numbers.size() < most &&
         std::ranges::mismatch(returns, entry->first).in1 == returns.end()) {
    // Among equal stacks the oldest is first, and two are enough to show that there is a choice.
    const Returns& stack = entry->first;
    for (int left = 2; left != 0 && entry != index_.end() && entry->first == stack;
         --left, ++entry) {
      if (entry->second < before) numbers.push_back(entry->second);
    }
    entry = index_.upper_bound({stack, UINT64_MAX});
  }
  return numbers;
}

size_t Tasks::count(const Returns& returns, uint64_t before) const {
  return std::min<size_t>(find(returns, before, 2).size(), 2);
}

std::optional<Task> Tasks::take(Returns returns, uint64_t before) {
  constexpr size_t most_compared = 32;
  for (; !returns.empty(); returns.pop_back()) {
    const std::vector<uint64_t> numbers = find(returns, before, most_compared);
    if (!numbers.empty()) return take(std::ranges::min(numbers));
  }
  return std::nullopt;
}

std::optional<Task> Tasks::take_if_in(uint64_t number, const Function* function) {
  const auto found = suspended_.find(number);
  if (found == suspended_.end() || !found->second.task.stack.has(function)) return std::nullopt;
  return take(number);
}

Task Tasks::take(uint64_t number) {
  auto node = suspended_.extract(number);
  for (const auto& entry : node.mapped().entries) index_.erase(entry);
  return std::move(node.mapped().task);
}

Task Tasks::start() {
  if (ended_.empty()) return {.log = &open_log_(++log_count_)};
  Task task = std::move(ended_.back());
  ended_.pop_back();
  return task;
}

void Tasks::give_up_oldest() {
  Task task = take(suspended_.begin()->first);
  task.timer->flush_until(task.step_count);
  if (!task.stack.is_cut) task.log->add(std::array{Step{.kind = Step::Kind::cut}});
  end({.log = task.log});
}

void Tasks::finish() {
  while (!suspended_.empty()) give_up_oldest();
}

}  // namespace iptng::analysis::calls
