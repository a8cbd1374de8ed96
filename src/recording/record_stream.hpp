// Divides a run of bytes into records.
#pragma once

#include "recording/contents.hpp"

namespace iptng::recording {

using perf::Section;

struct RecordSource {
  const File& file;
  Section records;
  std::string name = {};            // Empty for the main file, which alone can hold trace.
  Section trace_index = {};         // Lists the AUXTRACE records, to go on at after damage.
  bool is_whole = false;            // The recorder stated where the records end.
  bool is_known_to_be_cut = false;  // That needs no second note.
};

// Adds the records to `contents`, with a note on any damage.
void read_records(const RecordSource& source, Contents& contents);

}  // namespace iptng::recording
