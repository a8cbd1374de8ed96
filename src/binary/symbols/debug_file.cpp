#include "symbols/debug_file.hpp"

#include <elfutils/libdwelf.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "elf/unpack.hpp"

namespace iptng::symbols {
namespace {

const char* const debug_folder = "/usr/lib/debug";

std::string below_build_id(const std::string& id) {
  return "/.build-id/" + id.substr(0, 2) + '/' + id.substr(std::min<size_t>(2, id.size()));
}

// Where distributions install the debug file with this build id.
std::string installed_debug_file(const Location& location, const std::string& build_id) {
  return location.symfs + debug_folder + below_build_id(build_id) + ".debug";
}

const std::string& recorded_name(const Location& location) {
  return location.recorded_path.empty() ? location.path : location.recorded_path;
}

void append(std::vector<std::string>& paths, const std::vector<std::string>& more) {
  for (const std::string& path : more) {
    if (std::ranges::find(paths, path) == paths.end()) paths.push_back(path);
  }
}

// Nothing unless the binary is in an archive.
std::vector<std::string> packed_files(const Location& location,
                                      std::initializer_list<std::string> names) {
  const std::filesystem::path binary = location.path;
  if (binary.filename() != packed::binary) return {};
  std::vector<std::string> paths;
  for (const std::string& name : names) paths.push_back(binary.parent_path() / name);
  return paths;
}

// In perf's order.
std::vector<std::string> candidates(const Location& location, const ElfFile& binary) {
  const std::string& name = recorded_name(location);
  const std::string installed = location.symfs + debug_folder;
  const std::string id = binary.build_id();
  std::vector<std::string> paths =
      packed_files(location, {packed::debug_file, packed::symbol_file});

  GElf_Word checksum = 0;
  if (const char* const link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum)) {
    std::error_code error;
    const std::string folder = std::filesystem::absolute(name, error).remove_filename();
    append(paths, {location.symfs + folder + link, location.symfs + folder + ".debug/" + link,
                   installed + folder + link});
  }
  if (!id.empty() && !location.build_id_cache.empty()) {
    paths.push_back(location.build_id_cache + below_build_id(id) + "/elf");
    paths.push_back(location.build_id_cache + below_build_id(id) + "/debug");
  }
  paths.push_back(installed + name + ".debug");
  paths.push_back(installed + name);
  if (!id.empty()) paths.push_back(installed_debug_file(location, id));
  paths.push_back(location.symfs + name);
  append(paths, debuginfod_files(id, "debuginfo"));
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

std::vector<uint8_t> unpack_mini_debug_info(const ElfFile& binary) {
  // Symbol tables shrink to a tenth or so.
  constexpr size_t room_for_any = 1 << 20;
  constexpr size_t room_per_byte = 64;

  const ElfFile::Section* const section = binary.section(".gnu_debugdata");
  if (section == nullptr) return {};
  const auto packed = section->bytes();
  const size_t room = room_for_any + room_per_byte * packed.size();

  return elf::unpack(packed, room);
}

std::vector<std::string> debuginfod_files(const std::string& build_id, std::string_view kind) {
  std::vector<std::string> paths;
  for (const auto& [variable, below] : {std::pair("DEBUGINFOD_CACHE_PATH", "/"),
                                        {"XDG_CACHE_HOME", "/debuginfod_client/"},
                                        {"HOME", "/.cache/debuginfod_client/"},
                                        {"HOME", "/.debuginfod_client_cache/"}}) {
    const char* const folder = std::getenv(variable);
    if (folder == nullptr || *folder == '\0' || build_id.empty()) continue;
    paths.push_back(std::string(folder).append(below).append(build_id).append("/").append(kind));
  }
  return paths;
}

std::vector<std::string> supplement_files(const Location& location, const std::string& debug_file,
                                          const std::string& name, const std::string& build_id) {
  std::error_code error;
  std::vector<std::string> paths = packed_files(location, {packed::supplement});
  append(paths, {installed_debug_file(location, build_id), location.symfs + name,
                 std::filesystem::canonical(debug_file, error).parent_path() / name});
  append(paths, debuginfod_files(build_id, "debuginfo"));
  return paths;
}

std::vector<std::string> package_files(const Location& location, const std::string& debug_file) {
  const std::string name = recorded_name(location) + ".dwp";
  std::vector<std::string> paths = packed_files(location, {packed::package});
  append(paths, {location.symfs + name, location.path + ".dwp", debug_file + ".dwp",
                 location.symfs + debug_folder + name});
  return paths;
}

// Where it was built, or else beside the binary, as when a folder has been moved.
std::vector<std::string> split_files(const Location& location, const std::string& debug_file,
                                     const std::string& folder, const std::string& name,
                                     uint64_t id) {
  using Path = std::filesystem::path;
  const std::string as_built = Path(folder) / name;
  std::vector<std::string> paths = packed_files(location, {packed::split_file(id)});
  append(paths, {location.symfs + as_built, as_built});
  for (const Path file : {location.symfs + recorded_name(location), location.path, debug_file}) {
    append(paths, {file.parent_path() / name, file.parent_path() / Path(name).filename()});
  }
  return paths;
}

}  // namespace iptng::symbols
