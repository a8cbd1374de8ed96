// An estimate of the cycles that each annotated instruction has taken.
//
// A CYC packet says how many cycles have passed since the last, and at best there is one for each
// TNT or TIP. So the cycles are shared evenly among the instructions between two of them.
#pragma once

#include "analysis/counts/annotation.hpp"
#include "replay/replay.hpp"

namespace iptng::analysis::counts {

class CycleShares {
 public:
  static replay::Interest interest() { return {.calls = true, .returns = true, .jumps = true}; }
  static std::unique_ptr<replay::Formatter> make_formatter(Dsos& dsos);

  explicit CycleShares(std::vector<Annotation>& functions) : functions_(functions) {}

  void follow(const replay::Slice& slice);

  // Adds the cycles to the instructions. Returns whether the trace had any.
  bool finish();

 private:
  // Adjacent instructions that ran in a row, by their offsets.
  using Run = std::tuple<const Dso*, uint64_t, uint64_t>;

  struct Queue {
    const Dso* dso = nullptr;  // These two are where the last branch has led.
    uint64_t offset = 0;
    uint64_t instructions = 0;  // These two are as of the last CYC.
    uint64_t cycles = 0;
    std::map<Run, uint64_t> runs;  // Since then, with how often.
  };

  bool is_annotated(const Dso* dso, uint64_t first, uint64_t last);

  std::vector<Annotation>& functions_;
  std::map<const Dso*, std::vector<AnnotatedInstruction*>> by_dso_;  // In order of offset.
  std::map<int32_t, Queue> queues_;
  std::map<Run, double> shares_;  // Of each instruction in it.
  bool has_cycles_ = false;
};

}  // namespace iptng::analysis::counts
