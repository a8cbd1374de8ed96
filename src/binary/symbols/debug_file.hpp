// Where debug information is kept apart from its binary. Only local files are tried: among them
// what debuginfod's clients have fetched, but no server is asked.
#pragma once

#include <string>
#include <string_view>

#include "symbols/binary.hpp"
#include "symbols/elf_reader.hpp"

namespace iptng::symbols {

// In an archive, a binary has a folder to itself, with its debug files under these names.
namespace packed {
inline constexpr const char* binary = "packed-binary";
inline constexpr const char* debug_file = "debug";
inline constexpr const char* symbol_file = "symbols";  // If that has no symbol table.
inline constexpr const char* supplement = "supplement";
inline constexpr const char* package = "units.dwp";
inline std::string split_file(uint64_t id) { return std::to_string(id) + ".dwo"; }
}  // namespace packed

// The first file with the binary's build id that has the named section, or else the binary itself.
std::string find_debug_file(const Location& location, std::string_view section);

// The ELF file that the binary's .gnu_debugdata holds, whose symbol table has the functions that
// the binary does not export. Empty if there is none, or if it is damaged or too large.
std::vector<uint8_t> unpack_mini_debug_info(const ElfFile& binary);

// Where debuginfod's clients would have put the "debuginfo" or "executable" with a build id in hex.
std::vector<std::string> debuginfod_files(const std::string& build_id, std::string_view kind);

// The places to try, in order, for the files that `debug_file` refers to: what dwz has moved out
// of it, a package of its split units, and the file of one unit that was compiled in `folder`.
std::vector<std::string> supplement_files(const Location& location, const std::string& debug_file,
                                          const std::string& name, const std::string& build_id);
std::vector<std::string> package_files(const Location& location, const std::string& debug_file);
std::vector<std::string> split_files(const Location& location, const std::string& debug_file,
                                     const std::string& folder, const std::string& name,
                                     uint64_t id);

}  // namespace iptng::symbols
