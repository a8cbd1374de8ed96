// What perf keeps of each thread: the return addresses of its open calls, and its last branches.
//
// It is far plainer than calls::CallStack, and knows nothing of functions. Jumps change nothing,
// and the frames that a longjmp has left stay until a return matches one below them.
#pragma once

#include <map>
#include <vector>

#include "analysis/listing/flags.hpp"
#include "recording/timeline.hpp"

namespace iptng::analysis::listing {

struct TakenBranch {
  uint64_t from = 0;
  uint64_t to = 0;
  uint32_t flags = 0;
};

class ThreadStack {
 public:
  // `size` is that of the instruction.
  void follow(const TakenBranch& branch, uint8_t size) {
    if ((branch.flags & flag::call) != 0) {
      push(branch, branch.from + ((branch.flags & flag::async) != 0 ? 0 : size));
    } else if ((branch.flags & flag::trace_begin) != 0) {
      unwind_to(branch.to);
      while (!frames_.empty() && frames_.back().has_ended_trace) frames_.pop_back();
    } else if ((branch.flags & flag::ret) != 0 && branch.from != 0) {
      unwind_to(branch.to);
    }
  }

  // Keeps the last `count`.
  void remember(const TakenBranch& branch, size_t count);

  void clear();

  [[nodiscard]] size_t depth() const { return frames_.size(); }

  // `ip` and then the return addresses, innermost first. As in perf, a change between the kernel
  // and user space counts as one of `count`.
  void get_chain(uint64_t ip, size_t count, std::vector<uint64_t>& chain) const;

  // The newest first.
  void get_branches(size_t count, std::vector<TakenBranch>& branches) const;

  // The same two for a sample of another event, without the interrupt that has taken it.
  void get_chain_before_interrupt(uint64_t ip, size_t count, std::vector<uint64_t>& chain) const;
  void get_branches_before_interrupt(uint64_t ip, size_t count,
                                     std::vector<TakenBranch>& branches) const;

 private:
  static constexpr size_t max_depth = 100'000;  // A deeper stack loses its outer half.

  struct Frame {
    uint64_t return_address;
    bool has_ended_trace;
  };

  void push(const TakenBranch& call, uint64_t return_address);
  void unwind_to(uint64_t address) {
    for (size_t index = frames_.size(); index-- != 0;) {
      if (frames_[index].return_address == address) return frames_.resize(index);
    }
  }
  void extend_chain(size_t depth, size_t count, std::vector<uint64_t>& chain) const;

  std::vector<Frame> frames_;
  std::vector<TakenBranch> ring_;
  size_t oldest_ = 0;
};

// A stack is emptied if its thread may have run where the trace does not show it.
class ThreadStacks {
 public:
  // With `sees_every_cpu`, a thread takes its stack along when it moves to another.
  explicit ThreadStacks(bool sees_every_cpu) : sees_every_cpu_(sees_every_cpu) {}

  // Trace of this queue is missing.
  void note_gap(int32_t queue);

  // The thread runs in this queue. That is -1 for a sample of another event.
  ThreadStack& of(const recording::NamedThread& thread, int32_t cpu, int32_t queue) {
    if (&thread != last_thread_ || queue != last_queue_) [[unlikely]]
      change_to(thread, cpu, queue);
    return *last_;
  }

 private:
  struct Known {
    ThreadStack stack;
    int32_t queue = -1;
    uint64_t gaps = 0;  // Their total when it was last seen.
  };

  void change_to(const recording::NamedThread& thread, int32_t cpu, int32_t queue);

  bool sees_every_cpu_;
  std::map<std::pair<uint32_t, int32_t>, Known>
      threads_;  // Each cpu has an idle thread of its own.
  uint64_t gaps_ = 0;
  std::map<int32_t, uint64_t> last_gaps_;  // By queue.

  const recording::NamedThread* last_thread_ = nullptr;
  int32_t last_queue_ = -1;
  ThreadStack* last_ = nullptr;
};

}  // namespace iptng::analysis::listing
