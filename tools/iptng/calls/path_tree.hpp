// Calls added up by their path, which is their name and those of their callers. Memory grows with
// the number of paths, and not with the length of the trace.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "iptng/calls/call.hpp"

namespace iptng::tools::calls {

// How many more paths some trees may hold between them. The calls of other paths count as part of
// their callers.
struct PathBudget {
  static constexpr size_t max_paths = 2'000'000;  // 64 MB.

  size_t left = max_paths;
  bool ran_out = false;
};

class PathTree {
 public:
  explicit PathTree(PathBudget& budget) : budget_(budget) {}
  PathTree(const PathTree&) = delete;
  ~PathTree() { budget_.left += nodes_.size() - 1; }

  void enter(Name name);
  void leave(uint64_t duration, uint64_t count);

  // Enters a new caller of all that there is. No call may be open.
  void enter_above(Name name);

  // Adds a whole call. They must come as they do from replay().
  void add(const Call& call);

  // Siblings come in the order of their first calls.
  void replay(const Visit& visit) const;

 private:
  static constexpr uint32_t none = 0;  // The number of the root, which is nobody's child.

  struct Node {
    Name name = nullptr;
    uint64_t duration = 0;
    uint64_t count = 0;
    uint32_t child = none;  // The one that was entered last, since that is likely to come again.
    uint32_t sibling = none;
  };

  uint32_t add_node(const Node& node);

  PathBudget& budget_;
  std::deque<Node> nodes_{1};
  std::vector<uint32_t> path_;  // From the root's child on. A call that found no room is `none`.
};

// Adds up a thread's steps, and hands over the tree of each stretch when that is complete.
class PathLog : public CallLog {
 public:
  using Deliver = std::function<void(const PathTree&)>;

  PathLog(PathBudget& budget, Deliver deliver) : budget_(budget), deliver_(std::move(deliver)) {}

  void add(const Step& step) override;

 private:
  PathBudget& budget_;
  Deliver deliver_;
  std::optional<PathTree> stretch_;
  uint64_t stretch_start_ = 0;
  std::vector<uint64_t> starts_;  // Of the open calls.
};

}  // namespace iptng::tools::calls
