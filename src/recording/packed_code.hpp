// The code that an archive holds beside its recording. Unpacked, an archive is the directory of a
// recording with these files added. iptng-archive(1) describes the format.
#pragma once

#include <string>
#include <vector>

namespace iptng::recording {

class PackedCode {
 public:
  static constexpr int version = 1;

  // Names in the directory.
  static constexpr const char* version_file = "iptng-archive";
  static constexpr const char* kallsyms_file = "code/kallsyms";
  static std::string perf_map_file(int32_t pid);
  static std::string binary_folder(std::string_view name, std::string_view build_id);

  // Names in the folder of a binary. Its debug files are there too: see symbols/debug_file.hpp.
  static constexpr const char* binary_file = "packed-binary";
  static constexpr const char* doubt_file = "doubt";

  // `directory` need not be an archive's, and may be "". Throws a Failure for a later version.
  explicit PackedCode(const std::string& directory);

  [[nodiscard]] bool exists() const { return !directory_.empty(); }

  // The path for a name in the directory, or "" if that is no archive.
  [[nodiscard]] std::string path_of(const std::string& file) const;

  // The paths of all builds of a binary.
  [[nodiscard]] std::vector<std::string> builds_of(std::string_view name) const;

 private:
  std::string directory_;
};

// The first line of a short text file, or "".
std::string first_line_of(const std::string& path);

}  // namespace iptng::recording
