// pttc: compiles assembly with packets in its comments into code, a trace and expected output.
#include <optional>

#include "common/options.hpp"
#include "common/trace.hpp"
#include "pttc/compiler.hpp"
#include "pttc/source.hpp"

namespace iptng::pttc {
namespace {

using tools::fail;

pt_cpu known_cpu(std::string_view text) {
  const auto cpu = tools::parse_cpu(text);
  if (!cpu) fail("--cpu {}: cpu must be specified as f/m[/s]", text);
  pt_config config{};
  config.cpu = *cpu;
  const int status = tools::find_errata(config);
  if (status < 0) fail("--cpu {}: {}", text, tools::error_text(status));
  return config.cpu;
}

void pttc(const tools::Program& program) {
  pt_cpu cpu{};
  std::optional<std::filesystem::path> source;
  tools::Options options(
      program, "[OPTIONS] FILE.ptt",
      "Assembles FILE.ptt with yasm, and writes the code, the Intel PT trace, the sideband and\n"
      "the expected output that it describes into the current directory.");
  options.value("--cpu F/M[/S]", "a processor to name in the .exp files' names; or none",
                [&](std::string_view text) { cpu = known_cpu(text); });
  const auto take_source = [&](std::string_view word) {
    if (source) fail("only one file can be compiled, not also {}", word);
    source = word;
  };
  if (!options.parse(take_source)) return;
  if (!source) fail("no .ptt file specified");

  const Compilation compilation = compile(*source, cpu);
  for (const File& file : compilation.files) {
    if (std::error_code ignored; std::filesystem::equivalent(file.name, *source, ignored)) {
      fail("writing {} would destroy the source; give that the extension .ptt", file.name);
    }
  }
  write_files(compilation.files);
  std::fputs(compilation.report.c_str(), stdout);
}

}  // namespace
}  // namespace iptng::pttc

int main(int argc, char** argv) {
  try {
    return iptng::tools::run_program(argc, argv, iptng::pttc::pttc);
  } catch (const iptng::pttc::Diagnostic& diagnostic) {
    std::fputs(diagnostic.text.c_str(), stderr);
    return 1;
  }
}
