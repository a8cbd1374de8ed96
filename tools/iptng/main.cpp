// iptng: records Intel PT traces.
#include <CLI/CLI.hpp>

#include "iptng/subcommands.hpp"

namespace iptng::tools {
namespace {

int exit_status = 0;

void dispatch(const Program& program) {
  CLI::App app("Work with Intel Processor Trace recordings.", "iptng");
  app.set_version_flag("--version", "iptng " IPTNG_VERSION);
  app.require_subcommand(1);
  const std::array subcommands = {add_record(app)};

  try {
    app.parse(std::vector<std::string>(program.arguments.rbegin(), program.arguments.rend()));
  } catch (const CLI::ParseError& error) {
    exit_status = app.exit(error) == 0 ? 0 : 2;
    return;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (subcommand.options->parsed()) exit_status = subcommand.run(program);
  }
}

}  // namespace
}  // namespace iptng::tools

int main(int argc, char** argv) {
  const int failure = iptng::tools::run_program(argc, argv, iptng::tools::dispatch);
  return failure != 0 ? failure : iptng::tools::exit_status;
}
