#include "recorder/hardware.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>

#include "platform/shell.hpp"

namespace iptng::record {

std::optional<std::string> perf_command(const Settings& settings, const std::string& pmus) {
  if (std::error_code ignored; !std::filesystem::exists(pmus + "/intel_pt", ignored)) return {};

  std::string line = "perf record -e intel_pt/";
  if (settings.cyc) line += "cyc";
  if (!settings.return_compression) line += settings.cyc ? ",noretcomp" : "noretcomp";
  line += "/u";
  if (settings.snapshot != 0) {
    // The ring is the snapshot. It has a power of two of pages, and must span several PSBs.
    const uint64_t size = std::bit_ceil(std::max<uint64_t>(settings.snapshot, 128 << 10));
    line += " --snapshot=e -m," + std::to_string(size >> 10) + "K";
  }
  if (settings.output != Settings{}.output) line += " -o " + quoted_for_shell(settings.output);
  line += " --";
  for (const std::string& word : settings.command) line += " " + quoted_for_shell(word);
  return line;
}

}  // namespace iptng::record
