// The units that -gsplit-dwarf keeps out of a binary.
//
// The binary has a skeleton of each, with its lines, its addresses and an id. Its functions are in
// a .dwo file, or in a package (.dwp) of all those files. libdw would look for a .dwo by itself,
// but not under --symfs, and even in a pipe. It reads packages only from version 0.191.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "symbols/binary.hpp"
#include "symbols/dwarf/byte_reader.hpp"
#include "symbols/dwarf/dwarf_file.hpp"

namespace iptng::symbols {

// The file that a skeleton names. Null for a unit that is whole.
const char* split_file_name(Dwarf_Die& unit);

class SplitUnits {
 public:
  struct Unit {
    Dwarf_Die entry;
    std::span<const uint8_t> range_lists;
    uint64_t new_bytes;  // The size of its file, or 0 if that has been given for an earlier unit.
  };

  // `debug_file` has the skeletons.
  SplitUnits(Location location, std::string debug_file);

  // The unit with the skeleton's id, which lasts until the next call. Each is given only once.
  std::optional<Unit> find(Dwarf_Die& skeleton);

  // Those that have given a unit, as in Binary::debug_files().
  [[nodiscard]] const std::map<std::string, std::string>& files() const { return files_; }

 private:
  // A package joins the sections of its files, and has an index of each unit's parts.
  struct Package {
    explicit Package(std::string its_path);
    std::optional<Unit> find(uint64_t id);

    std::string path;
    DwarfFile file;
    uint64_t unreported_size;
    bool is_gnu = false;                          // Its index has version 2, and not 5.
    std::unordered_map<uint64_t, uint64_t> rows;  // By id. They count from 1.
    std::span<const uint8_t> columns;             // Which section each is.
    std::span<const uint8_t> offsets;
    std::span<const uint8_t> sizes;
  };

  std::optional<Unit> find_in_file(const std::string& path, uint64_t id);

  Location location_;
  std::string debug_file_;
  std::vector<std::unique_ptr<Package>> packages_;
  std::optional<DwarfFile> file_;
  std::map<std::string, std::string> files_;
  std::unordered_set<uint64_t> asked_for_;
  std::unordered_map<std::string, uint64_t> ids_;  // Of the files that have been opened.
};

}  // namespace iptng::symbols
