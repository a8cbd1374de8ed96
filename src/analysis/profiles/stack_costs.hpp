// The instructions and the time that each stack has cost, summed over all threads.
#pragma once

#include <deque>

#include "analysis/calls/functions.hpp"
#include "analysis/calls/path_tree.hpp"

namespace iptng::analysis::profiles {

using calls::Origin;

struct Spent {
  uint64_t instructions = 0;
  uint64_t time = 0;

  void add(const Spent& more) {
    instructions += more.instructions;
    time += more.time;
  }
  [[nodiscard]] bool empty() const { return instructions == 0 && time == 0; }
};

// A function, an inlined function or a source line.
struct Frame : Origin {
  std::string_view name;  // Without the mark of inlining. A line has none.

  [[nodiscard]] std::string_view library() const {
    return dso != nullptr ? std::string_view(dso->name) : "";
  }
};

class StackCosts {
 public:
  static constexpr size_t max_stacks = 6'000'000;  // Further ones count as part of their callers.
  static constexpr uint32_t root = 0;              // It has no frame.

  // A frame, on top of the stack that `parent` stands for.
  struct Stack {
    uint32_t frame = 0;
    uint32_t parent = root;
    uint64_t calls = 0;
    Spent total{};  // With all that is on top of it.
    Spent own{};
  };

  // A trace is followed twice at once: with instructions for durations, and with time.
  calls::CallLog& open_log(uint64_t Spent::*measure);

  // Call it when all logs have ended. `has_sources` says whether frames need their source files.
  void finish(const calls::Functions& functions, bool has_sources);

  // Each comes after its parent.
  [[nodiscard]] const std::deque<Stack>& stacks() const { return stacks_; }
  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }
  [[nodiscard]] const Frame& frame_of(const Stack& stack) const { return frames_[stack.frame]; }
  [[nodiscard]] const Spent& total() const { return stacks_[root].total; }
  [[nodiscard]] bool has_run_out() const {
    return budgets_[0].ran_out || budgets_[1].ran_out || stacks_.size() == max_stacks;
  }

 private:
  void add(const calls::PathTree& stretch, uint64_t Spent::*measure);

  std::array<calls::PathBudget, 2> budgets_{{{max_stacks}, {max_stacks}}};
  std::deque<calls::PathLog> logs_;
  std::deque<Stack> stacks_{1};
  replay::PairTable<uint64_t, uint64_t, uint32_t> children_;  // By frame plus 1, and parent.
  std::vector<calls::Name> names_;
  replay::PairTable<calls::Name, uint64_t, uint32_t> numbers_;  // In names_, plus 1.
  std::vector<Frame> frames_;
};

}  // namespace iptng::analysis::profiles
