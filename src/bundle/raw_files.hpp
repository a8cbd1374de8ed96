// A recording as the files that ptdump and ptxed read: raw trace, raw sideband, and a copy of the
// code. The first two have the names that the scripts of Intel's libipt give them.
#pragma once

#include "bundle/new_files.hpp"
#include "recording/recording.hpp"

namespace iptng::bundle {

// Calls `visit` with a range of the trace, in parts of a bounded size.
template <class Visit>
void for_each_part(const recording::TraceBytes& trace, uint64_t position, uint64_t size,
                   Visit visit) {
  constexpr uint64_t step = 1 << 20;
  std::vector<uint8_t> bytes;
  for (uint64_t done = 0; done < size; done += step) {
    bytes.resize(std::min(step, size - done));
    trace.read(position + done, bytes);
    visit(ByteSpan(bytes));
  }
}

// The text of a command, one word each.
using Words = std::vector<std::string>;

struct RawFiles {
  struct Trace {
    uint32_t idx;         // Of its queue.
    std::string path;     // With one file for each buffer, that of the first.
    std::string primary;  // Of the sideband files. Empty if its cpu or thread has none.
  };

  // Those of ptdump and ptxed, but for the trace's own name.
  [[nodiscard]] Words options_for(const Trace& trace) const;

  std::vector<Trace> traces;
  Words settings;  // The options that all traces share.
  Words sideband;  // Each record is in one of these files.
  Words code;      // Options that only ptxed takes.
  std::vector<std::string> warnings;
};

struct RawSettings {
  std::string base;             // With which the names start.
  bool splits_buffers = false;  // One file for each, and not for each queue.
  bool copies_code = true;
};

// Throws a Failure.
RawFiles write_raw_files(const recording::Recording& recording, const RawSettings& settings,
                         NewFiles& files);

}  // namespace iptng::bundle
