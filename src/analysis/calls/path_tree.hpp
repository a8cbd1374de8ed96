// Calls added up by their path, which is their name and those of their callers. Memory grows with
// the number of paths, and not with the length of the trace.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/calls/call.hpp"

namespace iptng::analysis::calls {

// How many more paths some trees may hold between them. The calls of other paths count as part of
// their callers.
struct PathBudget {
  static constexpr size_t max_paths = 2'000'000;  // At most 130 MB.

  size_t left = max_paths;
  bool ran_out = false;
};

class PathTree {
 public:
  explicit PathTree(PathBudget& budget) : budget_(&budget) {}
  PathTree(const PathTree&) = delete;
  ~PathTree() { budget_->left += nodes_.size() - first_nodes; }

  // A call adds the difference of its two times to its path.
  void enter(Name name, uint64_t time, uint64_t count);
  void leave(uint64_t time);
  [[nodiscard]] bool has_open_call() const { return !path_.empty(); }

  // Enters a new caller of all that there is. No call may be open.
  void enter_above(Name name, uint64_t time, uint64_t count);

  // Adds a whole call. They must come as they do from replay().
  void add(const Call& call);

  // Adds 1 to the count of each path that the other has. Neither may have had enter_above().
  void count_paths_of(const PathTree& other);

  // Forgets all paths.
  void clear();

  // The names of the outermost calls.
  [[nodiscard]] std::vector<Name> roots() const;

  // Counts its paths against another budget from now on. False if that has no room.
  bool move_to(PathBudget& budget);

  // Siblings come in the order of their first calls.
  void replay(const Visit& visit) const;

 private:
  static constexpr uint32_t none = 0;       // The node of that number is in no tree.
  static constexpr size_t first_nodes = 2;  // That one, and the root.

  struct Node {
    Name name = nullptr;
    uint64_t duration = 0;
    uint64_t count = 0;
    uint32_t parent = none;
    uint32_t next_in_bucket = none;
  };

  uint32_t child(uint32_t parent, Name name);
  uint32_t add_child(uint32_t parent, Name name);
  uint32_t add_node();
  void link(uint32_t node, uint32_t parent, Name name);
  uint32_t& bucket_of(uint32_t parent, Name name);

  PathBudget* budget_;
  std::vector<Node> nodes_{first_nodes};
  std::vector<uint32_t> buckets_ = std::vector<uint32_t>(4);  // By parent and name.
  uint32_t root_ = 1;
  std::vector<uint32_t> path_;  // From the root's child on. A call that found no room is `none`.
  std::vector<uint32_t> counterparts_;  // Only for count_paths_of().
};

// The sum of stretches. One that has no outermost call in common with those before it stays the
// tree that it is, which saves copying nearly all paths of most recordings.
class PathSum {
 public:
  explicit PathSum(PathBudget& budget) : budget_(budget) {}

  void add(std::unique_ptr<PathTree> stretch);
  void add(const Call& call);  // As in PathTree.
  void replay(const Visit& visit) const;

 private:
  PathBudget& budget_;
  std::vector<std::unique_ptr<PathTree>> trees_;
  std::unordered_map<Name, PathTree*> by_root_;
  PathTree* open_ = nullptr;  // That of the last outermost call.
};

// Adds up a thread's steps, and hands over the tree of each stretch when that is complete.
class PathLog : public CallLog {
 public:
  using Deliver = std::function<void(std::unique_ptr<PathTree>)>;

  PathLog(PathBudget& budget, Deliver deliver) : budget_(budget), deliver_(std::move(deliver)) {}

  void add(std::span<const Step> steps) override;

 private:
  PathBudget& budget_;
  Deliver deliver_;
  std::unique_ptr<PathTree> stretch_;
  uint64_t stretch_start_ = 0;
  LogClock clock_;
};

}  // namespace iptng::analysis::calls
