// A subcommand has its options and a line in main.cpp, and does its work in files that know
// nothing of CLI11, which is slow to compile.
#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "common/program.hpp"

namespace iptng::tools {

struct Subcommand {
  const CLI::App* options;
  std::function<int(const Program&)> run;  // Returns the exit status.
};

Subcommand add_record(CLI::App& app);

}  // namespace iptng::tools
