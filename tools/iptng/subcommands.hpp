// A subcommand has its options in one file, and does its work in others that know nothing of CLI11,
// which is slow to compile.
#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "common/program.hpp"

namespace iptng::tools {

struct Subcommand {
  const CLI::App* options;
  std::function<int(const Program&)> run;  // Returns the exit status.
};

// Makes a Failure of `parse` a complaint about the command line.
template <class Parse>
auto checked(Parse parse) {
  return [parse](const std::string& text) {
    try {
      parse(text);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(failure.what());
    }
  };
}

Subcommand add_record(CLI::App& app);
Subcommand add_script(CLI::App& app);
std::vector<Subcommand> add_call_subcommands(CLI::App& app);
std::vector<Subcommand> add_count_subcommands(CLI::App& app);

}  // namespace iptng::tools
