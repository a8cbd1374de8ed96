// Each subcommand has a file of its own, a function here and a line in main.cpp.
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
