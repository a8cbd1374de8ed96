// Files that are cut short while they are mapped, as when a binary is rebuilt during a long decode.
//
// Reading a page that the file no longer has raises SIGBUS. The handler puts a page in its place
// whose bytes are neither an instruction nor a packet. So the decoders report errors at the right
// addresses, and go on with what is left.
#pragma once

#include "common/program.hpp"

namespace iptng::tools {

// `program` must outlive all reading.
void survive_cut_files(const Program& program);

// Names the first such file in a warning. False if there was none.
bool report_cut_file();

}  // namespace iptng::tools
