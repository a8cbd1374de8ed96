#include "recording/packed_code.hpp"

#include <lzma.h>

#include <filesystem>

#include "elf/elf_file.hpp"
#include "platform/failure.hpp"

namespace iptng::recording {
namespace {

// A recorded name can hold anything, and a file's name cannot.
std::string folder_prefix(std::string_view name) {
  constexpr size_t max_size = 100;
  std::string prefix(name.substr(name.rfind('/') + 1, max_size));
  for (char& letter : prefix) {
    if (letter <= ' ' || letter > '~') letter = '_';
  }
  return prefix + '-';
}

}  // namespace

std::string PackedCode::perf_map_file(int32_t pid) {
  return "code/perf-" + std::to_string(pid) + ".map";
}

std::string PackedCode::binary_folder(std::string_view name, std::string_view build_id) {
  const std::string identity = std::string(name).append(1, '\0').append(build_id);
  const uint64_t checksum =
      lzma_crc64(reinterpret_cast<const uint8_t*>(identity.data()), identity.size(), 0);
  return "code/" + folder_prefix(name) + std::to_string(checksum) + '/';
}

PackedCode::PackedCode(const std::string& directory) {
  const std::string found = directory.empty() ? "" : first_line_of(directory + '/' + version_file);
  if (found.empty()) return;
  if (found != std::to_string(version)) {
    throw Failure("it has version " + found.substr(0, 20) +
                  " of the archive format, and this release reads version " +
                  std::to_string(version));
  }
  directory_ = directory + '/';
}

std::string PackedCode::path_of(const std::string& file) const {
  return exists() ? directory_ + file : "";
}

std::vector<std::string> PackedCode::builds_of(std::string_view name) const {
  const std::string prefix = folder_prefix(name);
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator folder(path_of("code"), error);
       !error && folder != std::filesystem::directory_iterator(); folder.increment(error)) {
    if (folder->path().filename().native().starts_with(prefix))
      paths.push_back(folder->path() / binary_file);
  }
  return paths;
}

std::string first_line_of(const std::string& path) {
  const std::vector<uint8_t> bytes = elf::read_bytes(path, 0, 1024);
  const std::string text(bytes.begin(), bytes.end());
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace iptng::recording
