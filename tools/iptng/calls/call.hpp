// What the parts of `calls` and `export` pass to each other.
//
//   Samples -> CallStack -> Clock -> CallLog -> Selection -> a writer
//
// Each thread has its own CallStack, Clock and CallLog. A log is a Timeline, which keeps every
// call, or a PathTree, which adds up those that have the same callers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace iptng::tools::calls {

// Equal names have equal pointers.
using Name = const std::string*;

// A change to a thread's stack.
struct Step {
  enum class Kind : uint8_t {
    enter,
    leave,
    reveal,  // The stack is empty, and `name` turns out to have been under all of this stretch.
    cut      // The stack is empty, and the stretch ends: what follows may have other callers.
  };

  Kind kind;
  Name name = nullptr;
  uint64_t time = 0;
};

struct Thread {
  int32_t pid = -1;
  int32_t tid = -1;
  std::string name;
};

// Takes the steps of one thread. The last is a cut.
class CallLog {
 public:
  virtual ~CallLog() = default;
  virtual void add(const Step& step) = 0;
};

struct Call {
  Name name;
  uint32_t depth;  // How many callers it has.
  uint64_t start;
  uint64_t duration;  // Its callees included.
  uint64_t count;     // Of the calls that were added up in it.
};

// Is given calls in order: each comes before its callees, and they before its next sibling.
using Visit = std::function<void(const Call&)>;

enum class TimeUnit : uint8_t { nanoseconds, ticks, instructions };

}  // namespace iptng::tools::calls
