// What a subcommand reads: a perf.data file, or a raw trace with a list of its code.
#pragma once

#include <intel-pt.h>

#include <string>
#include <vector>

namespace iptng::tools {

struct InputSettings {
  std::string file = "perf.data";  // "-" is standard input.
  std::string symfs;
  std::string build_id_dir;

  std::string raw_trace;                   // If there is one, `file` is not read.
  std::vector<std::string> section_lists;  // Files with lines of FILE:OFFSET:SIZE:ADDRESS.
  pt_config recording{};                   // Only the processor and the timing parameters.

  bool strict = false;  // Errors fail the run.
  bool quiet = false;   // No progress bar.

  [[nodiscard]] bool is_raw() const { return !raw_trace.empty(); }
  [[nodiscard]] const std::string& path() const { return is_raw() ? raw_trace : file; }

  // For messages.
  [[nodiscard]] std::string name() const { return path() == "-" ? "standard input" : path(); }
};

}  // namespace iptng::tools
