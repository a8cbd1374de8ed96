// The forms that a recording takes: a file, the stream of a pipe, or a directory.
#pragma once

#include "recording/contents.hpp"

namespace iptng::recording {

// Reads every record once, and skips the trace itself. `folder` is empty unless the main file is
// the `data` of a directory. Notes damage and goes on where it can. Throws a Failure if this is no
// recording at all.
void read_container(Contents& contents, const std::string& folder);

}  // namespace iptng::recording
