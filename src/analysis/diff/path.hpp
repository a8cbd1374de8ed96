// The path of each thread through its code, in terms that are the same in every run.
//
// A path is the branches that instructions have taken, with both ends as offsets in their builds.
// Interrupts are no part of it. Nor, unless it is asked for, is the inside of the C library and the
// dynamic linker, whose way depends on how strings and pages happen to be aligned.
#pragma once

#include "analysis/dsos.hpp"
#include "analysis/listing/thread_stack.hpp"
#include "replay/replay.hpp"

namespace iptng::analysis::diff {

struct Scope {
  std::vector<std::string> functions;  // A thread's path starts at the first call of one.
  bool has_runtime = false;
};

struct Turn {
  static constexpr uint64_t outside = 0;  // For an end that is not compared.
  static constexpr uint64_t gap = 1;      // Both ends of a decode error.

  [[nodiscard]] bool is_same(const Turn& other) const {
    return source == other.source && target == other.target;
  }

  recording::View view;
  uint64_t time;
  listing::TakenBranch branch;
  uint64_t source;  // These two are what is compared.
  uint64_t target;
  uint8_t size;
  bool starts_path;
};

class Paths {
 public:
  // Is given each turn of a thread's path, with the thread's stack ahead of it.
  using Visit = std::function<void(const Turn&, const listing::ThreadStack&)>;

  static replay::Interest interest() { return {.calls = true, .returns = true, .jumps = true}; }
  static std::unique_ptr<replay::Formatter> make_formatter(Dsos& dsos, const Scope& scope);

  Paths(const Scope& scope, Visit visit)
      : waits_for_call_(!scope.functions.empty()), visit_(std::move(visit)) {}

  void follow(const replay::Slice& slice);

 private:
  struct Thread {
    listing::ThreadStack stack;
    bool has_started = false;
    uint64_t interrupted_at = 0;  // While an interrupt is traced.
  };

  bool waits_for_call_;
  Visit visit_;
  std::unordered_map<uint32_t, Thread> threads_;  // By NamedThread::number.
};

}  // namespace iptng::analysis::diff
