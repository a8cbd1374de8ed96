// A recording as the bundle that LLDB's `trace load` reads: a description in JSON, the trace of
// each thread or cpu, and a copy of the code.
#pragma once

#include "bundle/new_files.hpp"
#include "recording/recording.hpp"

namespace iptng::bundle {

struct LldbBundle {
  std::string path;  // Of the description.
  std::vector<std::string> warnings;
};

// `folder` is a name among `files`. Throws a Failure.
LldbBundle write_lldb_bundle(const recording::Recording& recording, const std::string& folder,
                             NewFiles& files);

}  // namespace iptng::bundle
