// Holds one window of a trace that is in pieces in its file, so that memory does not grow with the
// trace.
//
// What the counter makes of a segment depends a little on its neighbours: it ends where the next
// header says execution was, and an error before it can make the decoder skip it. So a window has a
// margin of several PSBs on each side, and the counts do not depend on where windows begin.
#pragma once

#include "iptng/counts/recording.hpp"

namespace iptng::tools::counts {

class WindowBuffer {
 public:
  explicit WindowBuffer(const Recording& recording) : recording_(recording) {}

  // As Recording::load(), but without switches.
  Recording::Window fill(const Recording::Stretch& stretch, uint64_t offset, uint64_t size,
                         uint32_t threads, pt_config config);

 private:
  void read(const Recording::Stretch& stretch, uint64_t offset, uint32_t threads);

  const Recording& recording_;
  std::vector<uint8_t> bytes_;
};

}  // namespace iptng::tools::counts
