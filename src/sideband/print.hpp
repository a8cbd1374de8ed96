#pragma once

#include <cstdio>

#include "sideband/record_reader.hpp"

namespace iptng::sideband {

// Prints a record of the file `filename` as `flags`, a set of pt_sb_print_flag, ask. Scripts parse
// this text. A failure to write shows in the stream's error flag.
void print_record(FILE* stream, uint32_t flags, const char* filename, const TimedRecord& record);

}  // namespace iptng::sideband
