// iptng calls and iptng export.
#pragma once

#include "common/program.hpp"
#include "iptng/input.hpp"

namespace iptng::tools::calls {

// What both take.
struct Settings {
  InputSettings input;
  std::vector<int32_t> tids;           // Empty means all.
  std::vector<std::string> functions;  // Shell patterns for those that trees start at.
  uint32_t depth = UINT32_MAX;         // How many levels are kept.
  uint64_t min_duration = 0;
  bool instructions = false;  // Count them even if there is time.
};

struct TreeSettings : Settings {
  bool merge = false;
};

struct ExportSettings : Settings {
  enum class Format : uint8_t { json, folded };

  Format format = Format::json;
  std::string output = "-";
};

// Both return the exit status.
int print_tree(const Program& program, const TreeSettings& settings);
int export_calls(const Program& program, const ExportSettings& settings);

}  // namespace iptng::tools::calls
