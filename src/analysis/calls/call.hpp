// What the parts of `calls` and `export` pass to each other.
//
//   BranchWriter -> Threads -> Follower -> CallStack -> StepTimer -> CallLog -> Selection -> writer
//
// Each thread has its own Follower, CallStack, StepTimer and CallLog, and so has a log each task
// that runs on a stack of its own. A log is a CallList, which keeps every call, or a PathTree,
// which adds up those that have the same callers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace iptng::analysis::calls {

// Equal names have equal pointers.
using Name = const std::string*;

// The frames that are no functions have names in brackets.
inline constexpr std::string_view off_cpu_name = "[off cpu]";
inline bool is_function(Name name) { return !name->starts_with('[') || !name->ends_with(']'); }
inline bool is_trap(Name name) { return *name == "[syscall]" || *name == "[interrupt]"; }
inline bool is_gap(Name name) { return name->starts_with("[gap: "); }

// A change to a stack.
struct Step {
  enum class Kind : uint8_t {
    enter,
    leave,
    reveal,  // The stack is empty, and `name` turns out to have been under all of this stretch.
    cut,     // The stretch ends, with any calls that are open: what follows may have other callers.
    suspend,  // The thread goes on with another stack. A resume or a cut comes next.
    resume
  };

  uint64_t time = 0;
  Name name = nullptr;
  Kind kind = Kind::enter;
  bool is_call = false;  // If not, the function was not entered at its start.

  // A compiler mixes such a function with its caller. So it is left and entered again, and only
  // the first of those fragments is a call.
  bool is_inlined = false;
};

// Whose calls a log holds.
struct Thread {
  int32_t pid = -1;
  int32_t tid = -1;
  std::string name;
  int32_t cpu = -1;     // Only for the idle task and the unknown thread: each cpu has its own.
  uint32_t number = 0;  // These two tell apart the owners of an id that is used again.
  uint32_t process = 0;
  uint32_t task = 0;  // From 1, for a task of the process. It has no tid, cpu or number.
};

// Takes the steps of one thread, or of tasks that follow each other. The last is a cut.
class CallLog {
 public:
  virtual ~CallLog() = default;
  virtual void add(std::span<const Step> steps) = 0;
};

// The time of a log. It can stand still while the stack is suspended, and it never goes back, not
// even if a task moves to a thread that has counted fewer instructions.
class LogClock {
 public:
  [[nodiscard]] uint64_t at(const Step& step) const { return step.time + shift_; }
  [[nodiscard]] uint64_t at_cut(const Step& step) const { return is_stopped_ ? stop_ : at(step); }

  void suspend(const Step& step) {
    stop_ = at(step);
    is_stopped_ = true;
  }
  void resume(const Step& step, bool has_stood_still) {
    if (is_stopped_) shift_ = has_stood_still || step.time < stop_ ? stop_ - step.time : 0;
    is_stopped_ = false;
  }

 private:
  uint64_t shift_ = 0;  // It wraps.
  uint64_t stop_ = 0;
  bool is_stopped_ = false;
};

struct Call {
  Name name;
  uint32_t depth;  // How many callers it has.
  uint64_t start;
  uint64_t duration;     // Its callees included.
  uint64_t count;        // Of the calls that were added up in it.
  bool is_whole = true;  // Of a single call: the trace has both its start and its end.
};

// Is given calls in order: each comes before its callees, and they before its next sibling.
using Visit = std::function<void(const Call&)>;

enum class TimeUnit : uint8_t { nanoseconds, ticks, instructions };

}  // namespace iptng::analysis::calls
