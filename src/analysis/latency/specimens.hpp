// The paths of those few calls that an explanation may need, kept in one pass over the trace.
//
// Which call is the slowest and which is typical is known only at the end. So this keeps the
// slowest so far, and one of each duration to within 3%. Of the rest it counts the paths they
// reach.
#pragma once

#include <map>

#include "analysis/calls/path_tree.hpp"
#include "analysis/latency/selected_calls.hpp"

namespace iptng::analysis::latency {

struct Specimen {
  TimedCall call;
  std::shared_ptr<const calls::PathTree> paths;
};

class Specimens {
 public:
  // With `wanted`, that call is the subject, in place of the slowest.
  explicit Specimens(std::optional<CallId> wanted = {}) : wanted_(wanted) {}

  // For SelectedCalls.
  std::unique_ptr<CallObserver> observe();

  // Nothing if there is none. Unless it is wanted, it is whole.
  [[nodiscard]] const std::optional<Specimen>& subject() const { return subject_; }

  // Another whole call, whose duration is nearest to this one.
  [[nodiscard]] std::optional<Specimen> nearest(uint64_t duration) const;

  // Its counts are of the whole calls that reach each path.
  [[nodiscard]] const calls::PathTree& reach() const { return reach_; }

  [[nodiscard]] bool has_run_out() const { return for_calls_.ran_out || for_reach_.ran_out; }

 private:
  class Observer;

  // Takes the tree if it keeps it.
  void consider(const TimedCall& call, std::unique_ptr<calls::PathTree>& paths);
  void keep_as_example(const Specimen& specimen);

  std::optional<CallId> wanted_;
  calls::PathBudget for_calls_;
  calls::PathBudget for_reach_;
  calls::PathTree reach_{for_reach_};
  std::optional<Specimen> subject_;
  std::map<uint32_t, Specimen> examples_;  // By the buckets of their durations.
  unsigned bits_ = 5;                      // Of those buckets.
};

}  // namespace iptng::analysis::latency
