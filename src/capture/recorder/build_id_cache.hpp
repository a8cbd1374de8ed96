// perf's build-id cache, which keeps the binaries of a recording after they change or go.
//
//     CACHE/usr/bin/ls/15dfff.../elf       the file
//     CACHE/.build-id/15/dfff...           a relative link to its folder
#pragma once

#include "recorder/code_file.hpp"

namespace iptng::record {

class BuildIdCache {
 public:
  // With no folder, it does nothing.
  explicit BuildIdCache(std::string folder) : folder_(std::move(folder)) {}

  // A file without a build id is left out. A failure is kept for the end: the recording goes on.
  void add(const CodeFile& file);

  [[nodiscard]] const std::string& first_failure() const { return first_failure_; }

 private:
  std::string folder_;
  std::string first_failure_;
};

}  // namespace iptng::record
