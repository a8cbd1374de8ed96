#include "iptng/perf_input.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>

namespace iptng::tools {
namespace {

// Null if the option is not given. A misspelt folder would only show as code that is missing.
const char* folder(std::string_view option, const std::string& path) {
  if (path.empty()) return nullptr;
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) fail("{} {}: no such directory", option, path);
  return path.c_str();
}

}  // namespace

PerfData open_perf_data(const InputSettings& input, iptng_perf_options options) {
  options.size = sizeof options;
  options.symfs = folder("--symfs", input.symfs);
  options.buildid_dir = folder("--buildid-dir", input.build_id_dir);

  const bool is_piped = input.file == "-";
  if (is_piped && isatty(STDIN_FILENO) != 0) fail("-i - needs a pipe or a file, not a terminal");
  std::array<char, 8192> message{};
  iptng_perf* const perf =
      is_piped ? iptng_perf_open_fd(STDIN_FILENO, &options, message.data(), message.size())
               : iptng_perf_open(input.file.c_str(), &options, message.data(), message.size());
  if (perf == nullptr) fail("{}: {}", input.name(), message.data());
  return PerfData(perf);
}

}  // namespace iptng::tools
