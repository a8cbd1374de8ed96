// Source lines and functions from DWARF, through libdw.
#pragma once

#include <unordered_map>

#include "symbols/binary.hpp"
#include "symbols/dwarf_file.hpp"
#include "symbols/names.hpp"

namespace iptng::symbols {

// It keeps no descriptor open. See Binary for its functions.
class DebugInfo {
 public:
  DebugInfo(const Location& location, Layout layout);

  std::optional<SourceLine> line_at(uint64_t offset);
  std::vector<LineRow> lines();
  std::vector<SourceFunction> functions();

 private:
  // Addresses whose code comes from one compilation unit.
  struct Range {
    uint64_t start;
    uint64_t end;
    size_t unit;
  };

  void open_supplement(const Location& location, const std::string& path,
                       const DwarfFile::Link& link);
  [[nodiscard]] const Range* range_at(uint64_t address) const;
  SourceLine source_of(Dwarf_Die& unit, Dwarf_Line* row);
  std::string_view full_path(Dwarf_Die& unit, const char* name);
  void add_functions(Dwarf_Die& unit, Names& names, std::vector<SourceFunction>& functions);

  Layout layout_;
  std::optional<DwarfFile> supplement_;
  std::optional<DwarfFile> file_;
  std::vector<Dwarf_Die> units_;
  std::vector<Range> ranges_;                           // In order.
  std::unordered_map<const char*, std::string> paths_;  // By libdw's name.
};

}  // namespace iptng::symbols
