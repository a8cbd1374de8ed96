#include "symbols/debug_file.hpp"

#include <elfutils/libdwelf.h>

#include <filesystem>

#include "symbols/elf_file.hpp"

namespace iptng::symbols {
namespace {

const char* const debug_folder = "/usr/lib/debug";

std::string below_build_id(const std::string& id) {
  return "/.build-id/" + id.substr(0, 2) + '/' + id.substr(std::min<size_t>(2, id.size()));
}

// In perf's order.
std::vector<std::string> candidates(const Location& location, const ElfFile& binary) {
  const std::string& name = location.recorded_path.empty() ? location.path : location.recorded_path;
  const std::string installed = location.symfs + debug_folder;
  const std::string id = binary.build_id();
  std::vector<std::string> paths;

  GElf_Word checksum = 0;
  if (const char* const link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum)) {
    std::error_code error;
    const std::string folder = std::filesystem::absolute(name, error).remove_filename();
    paths = {location.symfs + folder + link, location.symfs + folder + ".debug/" + link,
             installed + folder + link};
  }
  if (!id.empty() && !location.build_id_cache.empty()) {
    paths.push_back(location.build_id_cache + below_build_id(id) + "/elf");
    paths.push_back(location.build_id_cache + below_build_id(id) + "/debug");
  }
  paths.push_back(installed + name + ".debug");
  paths.push_back(installed + name);
  if (!id.empty()) paths.push_back(installed_debug_file(location, id));
  paths.push_back(location.symfs + name);
  return paths;
}

}  // namespace

std::string find_debug_file(const Location& location, std::string_view section) {
  const ElfFile binary(location.path);
  if (binary.sections().empty() || binary.section(section) != nullptr) return location.path;

  for (const std::string& path : candidates(location, binary)) {
    const ElfFile file(path);
    if (file.section(section) != nullptr && file.build_id() == binary.build_id()) return path;
  }
  return location.path;
}

std::string installed_debug_file(const Location& location, const std::string& build_id) {
  return location.symfs + debug_folder + below_build_id(build_id) + ".debug";
}

}  // namespace iptng::symbols
