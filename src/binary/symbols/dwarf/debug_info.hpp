// Source lines and functions from DWARF.
//
// Only the ranges of the units are read at first. A unit's lines, and apart from them its
// functions, are read into sorted arrays when they are first asked for. From then on a question
// takes two binary searches.
#pragma once

#include "symbols/binary.hpp"
#include "symbols/dwarf/line_program.hpp"
#include "symbols/dwarf/split_units.hpp"
#include "symbols/dwarf/unit_functions.hpp"

namespace iptng::symbols {

// It keeps no descriptor open. See Binary for its functions.
class DebugInfo {
 public:
  DebugInfo(Location location, Layout layout);

  std::optional<SourceLine> line_at(uint64_t offset);
  const SourceFunction* function_at(uint64_t offset);
  std::string name_of(const SourceFunction& function) {
    return names_.demangle(function.linkage_name, Detail::name);
  }
  std::vector<LineRow> lines();
  std::vector<const SourceFunction*> functions();
  [[nodiscard]] const std::vector<std::string>& missing_files() const { return missing_files_; }
  std::map<std::string, std::string> files();

 private:
  struct LineTable {
    LineProgram program;
    const char* folder;                                  // Of the unit. It may be null.
    std::vector<std::optional<std::string_view>> paths;  // Of the program's files.
    std::optional<std::vector<LineProgram::Row>> rows{};
  };

  struct Unit {
    Dwarf_Die entry;
    LineTable* lines = nullptr;
    std::unique_ptr<UnitFunctions> functions{};
  };

  // Addresses whose code comes from one compilation unit.
  struct Range {
    uint64_t start;
    uint64_t end;
    size_t unit;
  };

  void open_supplement(const DwarfFile::Link& link);
  [[nodiscard]] const Range* range_at(uint64_t address) const;
  Unit* unit_at(std::optional<uint64_t> address);

  LineTable& line_table(Dwarf_CU* unit);
  std::span<const LineProgram::Row> rows_of(Unit& unit);
  std::string_view path_of(LineTable& table, uint64_t file);
  SourceLine source_of(Unit& unit, const LineProgram::Row& row);
  const UnitFunctions& functions_of(Unit& unit);
  std::unique_ptr<UnitFunctions> read_split_functions(Unit& skeleton);
  void allow_for(uint64_t bytes);

  Location location_;
  Layout layout_;
  std::string path_;  // Of the file with the DWARF.
  std::string supplement_path_;
  std::optional<DwarfFile> supplement_;
  DwarfFile file_;
  std::optional<SplitUnits> split_units_;
  std::vector<std::string> missing_files_;

  Names names_;
  StepBudget budget_;
  std::vector<Unit> units_;
  std::vector<Range> ranges_;                                          // In order.
  std::map<std::pair<const DwarfFile*, uint64_t>, LineTable> tables_;  // By their offsets.
  std::unordered_set<std::string> paths_;
};

}  // namespace iptng::symbols
