// A perf.data file or a raw trace, read and indexed. It never changes, so any number of threads can
// decode it at once, each in its own way.
#pragma once

#include "recording/code.hpp"
#include "recording/contents.hpp"
#include "recording/timeline.hpp"

namespace iptng::recording {

struct PerfInput {
  // A file, a named pipe or a directory.
  static PerfInput open(const std::string& path);

  File file;
  std::string folder = {};  // If it is a directory.
};

// Trace without sideband. It has one queue and no threads, and a TSC tick counts as a nanosecond.
struct RawInput {
  struct Section {
    std::string path;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t address = 0;
  };

  File file;
  pt_config config{};             // Only the processor, the timing and the address filters.
  std::vector<Section> sections;  // Where two overlap, the later one counts.
};

class Recording {
 public:
  // Throws a Failure if there is nothing to decode.
  Recording(PerfInput input, const CodeFolders& folders);
  explicit Recording(RawInput input);

  [[nodiscard]] bool has(iptng_perf_property property) const {
    return ((settings.properties | contents.properties) & property) != 0;
  }
  // Nothing says how a raw trace was configured.
  [[nodiscard]] bool may_have_cyc() const { return is_raw || has(iptng_perf_has_cyc); }
  [[nodiscard]] const std::vector<Queue>& queues() const { return contents.queues.all(); }
  [[nodiscard]] uint64_t trace_size() const;

  // The address of __switch_to, if a timed decoder is to move changes of thread there. Else 0.
  [[nodiscard]] uint64_t switch_to() const { return switch_to_; }

  // Whether a queue belongs to the thread that runs on its cpu, and not to one of its own.
  [[nodiscard]] bool follows_cpu(const Queue& queue) const {
    return queue.tid == -1 || (settings.switch_mode != SwitchMode::none && queue.cpu != -1);
  }

  // Whether an address filter turns tracing off there.
  [[nodiscard]] bool is_filtered_out(const Space& space, uint64_t address) const;

  const bool is_raw;
  std::vector<RawInput::Section> sections;  // Of a raw trace.
  Contents contents;
  Settings settings;
  Binaries binaries;
  Timeline timeline;
  Code code{timeline, binaries};

 private:
  uint64_t switch_to_ = 0;
};

}  // namespace iptng::recording
