#include "recording/code_folders.hpp"

#include <strings.h>

#include <cstdlib>
#include <sstream>

#include "elf/elf_file.hpp"

namespace iptng::recording {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string without_blanks(const std::string& text) {
  constexpr const char* blanks = " \t\r";
  const size_t first = text.find_first_not_of(blanks);
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

// A comment starts at a # or ; that is not in quotes.
std::string value_of(const std::string& text) {
  std::string value;
  bool is_quoted = false;
  for (const char letter : text) {
    if (!is_quoted && (letter == '#' || letter == ';')) break;
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else {
      value += letter;
    }
  }
  return without_blanks(value);
}

// Sets `folder` if the file has a line `dir = FOLDER` in its section `[buildid]`.
void read_configuration(const std::string& path, std::string& folder) {
  const auto is = [](const std::string& text, const char* word) {
    return strcasecmp(without_blanks(text).c_str(), word) == 0;
  };
  const std::vector<uint8_t> bytes = elf::read_bytes(path, 0, 1 << 20);
  std::istringstream lines(std::string(bytes.begin(), bytes.end()));
  bool is_in_section = false;
  for (std::string line; std::getline(lines, line);) {
    line = without_blanks(line.starts_with("\xef\xbb\xbf") ? line.substr(3) : line);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      is_in_section = is(line.substr(1, line.find(']') - 1), "buildid");
    } else if (is_in_section && equals != std::string::npos && is(line.substr(0, equals), "dir")) {
      folder = value_of(line.substr(equals + 1));
    }
  }
}

std::string perfs_cache() {
  const std::string home = variable("HOME");
  std::string folder;
  if (const std::string only = variable("PERF_CONFIG"); !only.empty()) {
    read_configuration(only, folder);
  } else {
    read_configuration("/etc/perfconfig", folder);
    if (!home.empty()) read_configuration(home + "/.perfconfig", folder);
  }
  if (folder.empty()) folder = "~/.debug";
  if (!folder.starts_with("~/")) return folder;
  return home.empty() ? "" : home + folder.substr(1);
}

}  // namespace

CodeFolders CodeFolders::with_defaults(std::string symfs, std::string build_id_cache) {
  if (build_id_cache.empty()) build_id_cache = symfs.empty() ? perfs_cache() : symfs + "/.debug";
  while (symfs.ends_with('/')) symfs.pop_back();
  return {std::move(symfs), std::move(build_id_cache)};
}

}  // namespace iptng::recording
