#pragma once

#include <intel-pt.h>

#include <filesystem>
#include <string>
#include <vector>

#include "pttc/assembler.hpp"
#include "pttc/files.hpp"

namespace iptng::pttc {

struct Compilation {
  std::vector<File> files;
  std::string report;  // The names of the expected output and the sideband, for a test runner.
};

// Writes nothing. `cpu` only goes into the names of the expected output.
Compilation compile(const std::filesystem::path& path, const pt_cpu& cpu);

// The same, once `text` has been read from `path` and assembled.
Compilation compile(const std::filesystem::path& path, std::string_view text, Assembly assembly,
                    const pt_cpu& cpu);

}  // namespace iptng::pttc
