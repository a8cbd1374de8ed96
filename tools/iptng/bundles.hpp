// iptng extract and iptng archive, which write a recording for another tool or another machine.
#pragma once

#include "iptng/input.hpp"

namespace iptng::tools {

struct ExtractSettings {
  InputSettings input;
  std::string folder = ".";
  bool splits_buffers = false;
  bool omits_code = false;
  bool is_for_lldb = false;
};

struct ArchiveSettings {
  InputSettings input;
  std::string output;  // If it is empty, the name follows that of the input.
};

// Each returns the exit status.
int run_extract(const Program& program, const ExtractSettings& settings);
int run_archive(const Program& program, const ArchiveSettings& settings);

}  // namespace iptng::tools
