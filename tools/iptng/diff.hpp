// iptng diff.
#pragma once

#include "analysis/diff/path.hpp"
#include "iptng/session.hpp"

namespace iptng::tools {

// All but the file apply to both runs.
struct DiffSettings : SessionSettings {
  std::string second_file;
  analysis::diff::Scope scope;
  bool compares_profiles = false;
  bool json = false;
};

// Returns the exit status, which does not say whether the runs differ.
int run_diff(const Program& program, const DiffSettings& settings);

}  // namespace iptng::tools
