#include "iptng/calls/path_tree.hpp"

#include <algorithm>
#include <utility>

namespace iptng::tools::calls {

uint32_t PathTree::add_node(const Node& node) {
  if (budget_.left == 0) {
    budget_.ran_out = true;
    return none;
  }
  --budget_.left;
  nodes_.push_back(node);
  return static_cast<uint32_t>(nodes_.size() - 1);
}

void PathTree::enter(Name name) {
  if (!path_.empty() && path_.back() == none) return path_.push_back(none);
  Node& parent = nodes_[path_.empty() ? 0 : path_.back()];

  uint32_t* link = &parent.child;
  while (*link != none && nodes_[*link].name != name) link = &nodes_[*link].sibling;
  const uint32_t found =
      *link != none ? std::exchange(*link, nodes_[*link].sibling) : add_node({name});
  if (found != none) nodes_[found].sibling = std::exchange(parent.child, found);
  path_.push_back(found);
}

void PathTree::leave(uint64_t duration, uint64_t count) {
  Node& node = nodes_[path_.back()];  // The root's sums are never read.
  node.duration += duration;
  node.count += count;
  path_.pop_back();
}

void PathTree::enter_above(Name name) {
  const uint32_t caller = add_node({.name = name, .child = nodes_[0].child});
  if (caller != none) nodes_[0].child = caller;
  path_.push_back(caller);
}

void PathTree::add(const Call& call) {
  path_.resize(call.depth);
  enter(call.name);
  const uint32_t node = path_.back();
  leave(call.duration, call.count);
  path_.push_back(node);
}

void PathTree::replay(const Visit& visit) const {
  std::vector<std::pair<uint32_t, uint32_t>> waiting;  // Nodes and their depths, the next one last.
  const auto add_children = [&](uint32_t parent, uint32_t depth) {
    const auto before = std::ssize(waiting);
    for (uint32_t child = nodes_[parent].child; child != none; child = nodes_[child].sibling) {
      waiting.emplace_back(child, depth);
    }
    std::sort(waiting.begin() + before, waiting.end(), std::greater());
  };

  for (add_children(0, 0); !waiting.empty();) {
    const auto [index, depth] = waiting.back();
    waiting.pop_back();
    const Node& node = nodes_[index];
    visit({node.name, depth, 0, node.duration, node.count});
    add_children(index, depth + 1);
  }
}

void PathLog::add(const Step& step) {
  switch (step.kind) {
    case Step::Kind::enter:
      if (!stretch_) {
        stretch_.emplace(budget_);
        stretch_start_ = step.time;
      }
      stretch_->enter(step.name);
      starts_.push_back(step.time);
      break;
    case Step::Kind::leave:
      stretch_->leave(step.time - starts_.back(), 1);
      starts_.pop_back();
      break;
    case Step::Kind::reveal:
      stretch_->enter_above(step.name);
      starts_.push_back(stretch_start_);
      break;
    case Step::Kind::cut:
      deliver_(*stretch_);
      stretch_.reset();
      break;
  }
}

}  // namespace iptng::tools::calls
