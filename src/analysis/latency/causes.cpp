#include "analysis/latency/causes.hpp"

#include <algorithm>

namespace iptng::analysis::latency {
namespace {

using calls::Call;
using calls::Name;
using Kind = Cause::Kind;

uint64_t excess(uint64_t value, uint64_t over) { return value - std::min(value, over); }

// The paths of the slow call, each with what the typical one has of it.
class Comparison {
 public:
  Comparison(const Specimen& slow, const Specimen& typical, const calls::PathTree& reach) {
    visit(*slow.paths, true, [](Node& node, Node& caller, const Call& call) {
      node.slow = {call.duration, call.count};
      caller.slow_callees += call.duration;
    });
    visit(*typical.paths, false, [](Node& node, Node& caller, const Call& call) {
      node.typical = {call.duration, call.count};
      node.is_typical = true;
      caller.typical_callees += call.duration;
    });
    visit(reach, false,
          [](Node& node, Node& /*caller*/, const Call& call) { node.reach = call.count; });
  }

  std::vector<Cause> causes() {
    for (const uint32_t root : nodes_[top].callees) explain(root, true);
    std::ranges::stable_sort(found_, std::greater(), &Finding::extra);
    found_.resize(std::min(found_.size(), max_causes));
    std::vector<Cause> causes;
    causes.reserve(found_.size());
    for (const Finding& finding : found_) causes.push_back(describe(finding));
    return causes;
  }

 private:
  static constexpr uint32_t elsewhere = 0;  // Stands for the paths that the slow call lacks.
  static constexpr uint32_t top = 1;
  static constexpr uint32_t max_depth = 1000;  // Deeper calls are part of their callers.
  static constexpr size_t max_causes = 100;

  struct Node {
    [[nodiscard]] uint64_t extra() const { return excess(slow.duration, typical.duration); }
    [[nodiscard]] uint64_t own_slow() const { return excess(slow.duration, slow_callees); }
    [[nodiscard]] uint64_t own_typical() const { return excess(typical.duration, typical_callees); }

    Name name = nullptr;
    uint32_t caller = top;
    std::vector<uint32_t> callees{};
    Cause::Sum slow{};
    Cause::Sum typical{};
    uint64_t slow_callees = 0;
    uint64_t typical_callees = 0;
    uint64_t reach = 0;
    bool is_typical = false;
  };

  struct Finding {
    uint32_t node;
    Kind kind;
    uint64_t extra;
  };

  template <class Take>
  void visit(const calls::PathTree& tree, bool adds, Take take) {
    std::vector<uint32_t> path = {top};
    tree.replay([&](const Call& call) {
      if (call.depth >= max_depth) return;
      path.resize(call.depth + 1);
      const uint32_t caller = path.back();
      if (adds) {
        numbers_[{caller, call.name}] = static_cast<uint32_t>(nodes_.size());
        nodes_[caller].callees.push_back(static_cast<uint32_t>(nodes_.size()));
        nodes_.push_back({call.name, caller});
      }
      const auto known = numbers_.find({caller, call.name});
      path.push_back(known != numbers_.end() ? known->second : elsewhere);
      take(nodes_[path.back()], nodes_[caller], call);
    });
  }

  // Whether more calls account for half of the extra time. If they are several times as many, a
  // fifth will do: the rest is then that each has grown, by a smaller factor.
  static bool runs_more_often(const Node& node) {
    if (node.typical.count == 0 || 2 * node.slow.count < 3 * node.typical.count) return false;
    const double more = static_cast<double>(node.slow.count - node.typical.count) /
                        static_cast<double>(node.typical.count);
    return (more >= 4 ? 5 : 2) * more * static_cast<double>(node.typical.duration) >=
           static_cast<double>(node.extra());
  }

  [[nodiscard]] std::optional<uint32_t> callee_with(const Node& node, uint64_t least) const {
    for (const uint32_t callee : node.callees) {
      if (nodes_[callee].extra() > least) return callee;
    }
    return std::nullopt;
  }

  // NOLINTBEGIN(misc-no-recursion): max_depth bounds it.
  void explain(uint32_t number, bool is_root) {
    const Node& node = nodes_[number];
    const uint64_t extra = node.extra();
    if (extra == 0) return;
    if (*node.name == calls::off_cpu_name) return found_.push_back({number, Kind::off_cpu, extra});
    if (!node.is_typical) return explain_new(number);
    if (!is_root && runs_more_often(node) && !is_mostly_waiting(node)) {
      return found_.push_back({number, Kind::more_often, extra});
    }

    const auto first = std::ssize(found_);
    if (const uint64_t own = excess(node.own_slow(), node.own_typical()); own != 0) {
      found_.push_back(
          {number, calls::is_trap(node.name) ? Kind::in_kernel : Kind::slower_itself, own});
    }
    for (const uint32_t callee : node.callees) explain(callee, false);
    const auto stands_out = [&](const Finding& each) { return each.extra >= extra / 5; };
    if (!is_root && std::none_of(found_.begin() + first, found_.end(), stands_out)) {
      found_.erase(found_.begin() + first, found_.end());
      found_.push_back({number, Kind::slower_within, extra});
    }
  }
  // NOLINTEND(misc-no-recursion)

  // A wait is a cause of its own, however the thread got there.
  [[nodiscard]] bool is_mostly_waiting(const Node& start) const {
    const Node* node = &start;
    while (const auto callee = callee_with(*node, start.extra() / 2)) node = &nodes_[*callee];
    return *node->name == calls::off_cpu_name;
  }

  // The cause is not a wrapper, nor a helper that is called in a loop, but the function between.
  void explain_new(uint32_t first) {
    const Node& start = nodes_[first];
    const bool waits = is_mostly_waiting(start);
    uint32_t number = first;
    while (const auto callee =
               callee_with(nodes_[number], waits ? start.extra() / 2 : start.extra() / 5 * 4)) {
      if (!waits &&
          nodes_[*callee].slow.count > 2 * std::max<uint64_t>(nodes_[number].slow.count, 1))
        break;
      number = *callee;
    }
    const Node& last = nodes_[number];
    const bool is_in_kernel = calls::is_trap(last.name) && last.callees.empty();
    found_.push_back({number,
                      waits          ? Kind::off_cpu
                      : is_in_kernel ? Kind::in_kernel
                                     : Kind::only_this_time,
                      last.extra()});
    if (start.extra() > last.extra())
      found_.push_back({first, Kind::only_this_time, start.extra() - last.extra()});
  }

  [[nodiscard]] Cause describe(const Finding& finding) const {
    const Node& node = nodes_[finding.node];
    Cause cause{finding.kind, {}, finding.extra, node.slow, node.typical, node.reach};
    for (uint32_t each = finding.node; each != top; each = nodes_[each].caller)
      cause.path.push_back(nodes_[each].name);
    std::ranges::reverse(cause.path);
    if (finding.kind == Kind::slower_itself || finding.kind == Kind::in_kernel) {
      cause.slow.duration = node.own_slow();
      cause.typical.duration = node.own_typical();
    } else if (finding.extra == node.extra()) {
      for (const Node* each = &node; const auto callee = callee_with(*each, finding.extra / 2);) {
        each = &nodes_[*callee];
        cause.mostly = each->name;
      }
    }
    return cause;
  }

  std::vector<Node> nodes_{2};
  std::map<std::pair<uint32_t, Name>, uint32_t> numbers_;  // By caller and name.
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Cause> find_causes(const Specimen& slow, const Specimen& typical,
                               const calls::PathTree& reach) {
  return Comparison(slow, typical, reach).causes();
}

}  // namespace iptng::analysis::latency
