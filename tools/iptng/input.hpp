// What a subcommand reads: a perf.data file, or a raw trace with a list of its code.
#pragma once

#include "common/program.hpp"
#include "recording/recording.hpp"

namespace iptng::tools {

struct InputSettings {
  std::string file = "perf.data";  // "-" is standard input.
  std::string symfs;
  std::string build_id_dir;

  struct {
    std::string folder;  // Where `file` has been unpacked, if it is an archive.
    std::string damage;
  } archive;

  std::string raw_trace;                   // If there is one, `file` is not read.
  std::vector<std::string> section_lists;  // Files with lines of FILE:OFFSET:SIZE:ADDRESS.
  pt_config recording{};  // Only the processor, the timing parameters and the address filters.

  bool strict = false;  // Errors fail the run.
  bool quiet = false;   // No progress bar.

  [[nodiscard]] bool is_raw() const { return !raw_trace.empty(); }
  [[nodiscard]] const std::string& path() const { return is_raw() ? raw_trace : file; }

  // Where the recording is read from.
  [[nodiscard]] const std::string& opened_path() const {
    return archive.folder.empty() ? file : archive.folder;
  }

  // For messages.
  [[nodiscard]] std::string name() const { return path() == "-" ? "standard input" : path(); }

  [[nodiscard]] recording::CodeFolders folders() const {
    return recording::CodeFolders::with_defaults(symfs, build_id_dir);
  }
};

// Fails if a folder is missing, or if perf.data is to come from a terminal.
void check_perf_input(const InputSettings& input);

// Fails if there is nothing to decode.
std::unique_ptr<recording::Recording> open_recording(const Program& program,
                                                     const InputSettings& input);

// All files that decoding it may read, but for ELF files in caches and folders of debug files.
std::vector<std::string> files_of(const InputSettings& input,
                                  const recording::Recording& recording);

}  // namespace iptng::tools
