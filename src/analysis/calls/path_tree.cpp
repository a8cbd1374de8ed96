#include "analysis/calls/path_tree.hpp"

#include <algorithm>
#include <utility>

namespace iptng::analysis::calls {

// The sums of `none` are never read.
void PathTree::enter(Name name, uint64_t time, uint64_t count) {
  const uint32_t parent = path_.empty() ? root_ : path_.back();
  const uint32_t node = parent != none ? child(parent, name) : none;
  path_.push_back(node);
  nodes_[node].duration -= time;
  nodes_[node].count += count;
}

void PathTree::leave(uint64_t time) {
  nodes_[path_.back()].duration += time;
  path_.pop_back();
}

inline uint32_t PathTree::child(uint32_t parent, Name name) {
  for (uint32_t node = bucket_of(parent, name); node != none; node = nodes_[node].next_in_bucket) {
    if (nodes_[node].name == name && nodes_[node].parent == parent) return node;
  }
  return add_child(parent, name);
}

[[gnu::noinline]] uint32_t PathTree::add_child(uint32_t parent, Name name) {
  const uint32_t added = add_node();
  if (added != none) link(added, parent, name);
  return added;
}

uint32_t PathTree::add_node() {
  if (budget_->left == 0) {
    budget_->ran_out = true;
    return none;
  }
  --budget_->left;
  if (2 * nodes_.size() > buckets_.size()) {
    buckets_.assign(4 * buckets_.size(), none);
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      if (node != root_) link(node, nodes_[node].parent, nodes_[node].name);
    }
  }
  nodes_.emplace_back();
  return static_cast<uint32_t>(nodes_.size() - 1);
}

void PathTree::link(uint32_t node, uint32_t parent, Name name) {
  nodes_[node].name = name;
  nodes_[node].parent = parent;
  nodes_[node].next_in_bucket = std::exchange(bucket_of(parent, name), node);
}

inline uint32_t& PathTree::bucket_of(uint32_t parent, Name name) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  const uint64_t hash = (reinterpret_cast<uintptr_t>(name) * odd + parent) * odd;
  return buckets_[(hash >> 32) & (buckets_.size() - 1)];
}

// The root becomes that caller, so that its children need not change.
void PathTree::enter_above(Name name, uint64_t time, uint64_t count) {
  const uint32_t new_root = add_node();
  if (new_root == none) return path_.push_back(none);
  path_.push_back(root_);
  nodes_[root_].duration -= time;
  nodes_[root_].count += count;
  link(std::exchange(root_, new_root), new_root, name);
}

void PathTree::add(const Call& call) {
  path_.resize(call.depth);
  enter(call.name, -call.duration, call.count);
}

// A node comes after its parent.
void PathTree::count_paths_of(const PathTree& other) {
  counterparts_.assign({none, root_});
  for (const Node& node : std::span(other.nodes_).subspan(first_nodes)) {
    const uint32_t parent = counterparts_[node.parent];
    ++nodes_[counterparts_.emplace_back(parent != none ? child(parent, node.name) : none)].count;
  }
}

// It takes time for the paths that there were, and not for the room that there is.
void PathTree::clear() {
  for (const Node& node : nodes_) bucket_of(node.parent, node.name) = none;
  budget_->left += nodes_.size() - first_nodes;
  nodes_.assign(first_nodes, {});
  root_ = 1;
}

std::vector<Name> PathTree::roots() const {
  std::vector<Name> names;
  for (const Node& node : nodes_) {
    if (node.parent == root_) names.push_back(node.name);
  }
  return names;
}

bool PathTree::move_to(PathBudget& budget) {
  const size_t size = nodes_.size() - first_nodes;
  if (size > budget.left) return false;
  budget.left -= size;
  std::exchange(budget_, &budget)->left += size;
  return true;
}

void PathTree::replay(const Visit& visit) const {
  struct Links {
    uint32_t child = none;  // The first.
    uint32_t sibling = none;
  };
  std::vector<Links> links(nodes_.size());
  for (auto node = static_cast<uint32_t>(nodes_.size() - 1); node != none; --node) {
    links[node].sibling = std::exchange(links[nodes_[node].parent].child, node);
  }

  uint32_t depth = 0;
  for (uint32_t node = links[root_].child; node != none;) {
    visit({nodes_[node].name, depth, 0, nodes_[node].duration, nodes_[node].count});
    if (links[node].child != none) {
      node = links[node].child;
      ++depth;
      continue;
    }
    for (; links[node].sibling == none && depth != 0; --depth) node = nodes_[node].parent;
    node = links[node].sibling;
  }
}

void PathSum::add(std::unique_ptr<PathTree> stretch) {
  const std::vector<Name> roots = stretch->roots();
  const bool is_apart =
      std::ranges::none_of(roots, [&](Name name) { return by_root_.contains(name); });
  if (!is_apart || !stretch->move_to(budget_)) {
    return stretch->replay([&](const Call& call) { add(call); });
  }
  for (const Name name : roots) by_root_.emplace(name, stretch.get());
  trees_.push_back(std::move(stretch));
}

// A new outermost call comes after all others.
void PathSum::add(const Call& call) {
  if (call.depth == 0) {
    if (trees_.empty()) trees_.push_back(std::make_unique<PathTree>(budget_));
    open_ = by_root_.try_emplace(call.name, trees_.back().get()).first->second;
  }
  open_->add(call);
}

void PathSum::replay(const Visit& visit) const {
  for (const auto& tree : trees_) tree->replay(visit);
}

[[gnu::flatten]] void PathLog::add(std::span<const Step> steps) {
  for (const Step& step : steps) {
    const uint64_t time = clock_.at(step);
    if (step.kind == Step::Kind::leave) {
      stretch_->leave(time);
    } else if (step.kind == Step::Kind::enter) [[likely]] {
      if (!stretch_) [[unlikely]] {
        stretch_ = std::make_unique<PathTree>(budget_);
        stretch_start_ = time;
      }
      stretch_->enter(step.name, time, step.is_call ? 1 : 0);
    } else if (step.kind == Step::Kind::reveal) {
      stretch_->enter_above(step.name, stretch_start_, step.is_call ? 1 : 0);
    } else if (step.kind == Step::Kind::cut) {
      while (stretch_->has_open_call()) stretch_->leave(clock_.at_cut(step));
      deliver_(std::exchange(stretch_, nullptr));
    } else if (step.kind == Step::Kind::suspend) {
      clock_.suspend(step);
    } else {
      clock_.resume(step, true);
    }
  }
}

}  // namespace iptng::analysis::calls
