// Prints the lines that depend on those before them: on a thread's stack, on the cycles since the
// last sample, on the time of the last line, or on how many there have been.
//
// The decoding threads cannot know those. So they only store each line's values, and also those of
// the branches that are not listed. This class takes them in order, on one thread.
#pragma once

#include "analysis/source_files.hpp"
#include "iptng/script/events.hpp"

namespace iptng::tools::script {

// Nearly all that is stored is a plain branch. It has this short form, if a listing needs neither
// its bytes nor its cycles.
struct BriefBranch {
  uint16_t flags;  // Never 0, which marks the long form.
  uint8_t size;
  int32_t cpu;
  const Event* event;  // Null if it is not listed.
  recording::View view;
  uint64_t time;
  uint64_t from;
  uint64_t to;
};

class Sequence {
 public:
  static bool is_needed(const Settings& settings, const Events& events);

  // Stores lines for a Sequence. Only errors go to `printer`.
  static std::unique_ptr<Printer> defer(std::unique_ptr<Printer> printer);

  static bool takes_brief_branches(const Settings& settings, const Events& events);

  // The arguments must outlive it. Their filter is read at the first print().
  Sequence(const Settings& settings, const Events& events, analysis::Dsos& dsos);

  // Adds what it needs besides the lines.
  void widen(replay::Interest& interest) const;

  // Whether the samples of threads that are not shown matter to those that are.
  [[nodiscard]] bool counts_hidden_samples() const { return has_ipc_ || itrace_.skipped != 0; }

  void print(const replay::Slice& slice, Output& output);

 private:
  struct Queue {
    CycleCounter cycles;
    uint64_t ticks = 0;  // These two are for a trace without CYC packets.
    double estimated_cycles = 0;
    uint64_t skipped_instructions = 0;
    std::optional<std::pair<const Event*, std::string>> skipped_frequency;
  };

  struct Thread {
    std::optional<size_t> graph_depth;  // While it is in a function of --graph-function.
    symbols::SourceLine last_source;
  };

  void take(const BriefBranch& branch, int32_t queue);
  void take_long_form(std::string_view& bytes, const replay::Slice& slice);
  void take(Line& line, int32_t queue_number);
  void count_cycles(const Line& line, Queue& queue) const;
  bool is_skipped(Line& line, Queue& queue);
  bool add_ipc(Line& line, Queue& queue) const;
  bool is_in_graph(const Line& line, bool is_branch);
  void add_history(Line& line, const ThreadStack& stack, bool is_from_trace);
  void add_source_code(Line& line);
  void print(Line& line);

  const Settings& settings_;
  const Itrace& itrace_;
  const recording::Recording& recording_;
  bool has_ipc_;
  bool keeps_stacks_;
  size_t ring_size_;
  analysis::Locator locator_;
  std::optional<LineFilter> filter_;
  std::unique_ptr<Printer> printer_;
  replay::Output text_;

  ThreadStacks stacks_;
  std::vector<Queue> queues_;  // By number, behind one for the sideband.
  std::unordered_map<uint32_t, Thread> threads_;
  uint64_t to_skip_;
  std::optional<uint64_t> origin_of_time_;
  analysis::SourceFiles sources_;

  // These are of the line in hand.
  Line branch_;
  std::vector<uint64_t> callchain_;
  std::vector<TakenBranch> last_branches_;
  std::pair<uint32_t, std::string> source_code_;
};

}  // namespace iptng::tools::script
