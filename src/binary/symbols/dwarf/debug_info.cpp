#include "symbols/dwarf/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

#include "symbols/debug_file.hpp"
#include "symbols/unique.hpp"

namespace iptng::symbols {

DebugInfo::DebugInfo(Location location, Layout layout)
    : location_(std::move(location)),
      layout_(std::move(layout)),
      path_(find_debug_file(location_, ".debug_line")),
      file_(path_) {
  // In an object file, such as a kernel module, addresses and names still await relocation.
  if (file_.handle() == nullptr || file_.header().e_type == ET_REL) return;
  allow_for(file_.size());
  if (const auto& link = file_.supplement()) open_supplement(*link);

  Dwarf_CU* handle = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(file_.handle(), handle, &handle, nullptr, nullptr, &unit, nullptr) == 0) {
    for (const auto [start, end] : CodeRanges().of(unit, budget_)) {
      if (start < end) ranges_.push_back({start, end, units_.size()});
    }
    if (!ranges_.empty() && ranges_.back().unit == units_.size()) units_.push_back({unit});
  }
  // Each unit that uses an inline function claims the one copy. It is that of the first.
  std::ranges::sort(ranges_, {},
                    [](const Range& range) { return std::pair(range.start, range.unit); });
  keep_first_of_each(ranges_, &Range::start);
}

void DebugInfo::allow_for(uint64_t bytes) {
  names_.allow_for(bytes);
  budget_.allow_for(bytes);
}

void DebugInfo::open_supplement(const DwarfFile::Link& link) {
  for (const std::string& path : supplement_files(location_, path_, link.name, link.build_id)) {
    if (ElfFile(path).build_id() != link.build_id) continue;
    dwarf_setalt(file_.handle(), supplement_.emplace(path).handle());
    allow_for(supplement_->size());
    supplement_path_ = path;
    return;
  }
  missing_files_.push_back(link.name);
}

const DebugInfo::Range* DebugInfo::range_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
  return next != ranges_.begin() && address < next[-1].end ? &next[-1] : nullptr;
}

DebugInfo::Unit* DebugInfo::unit_at(std::optional<uint64_t> address) {
  const Range* const range = address ? range_at(*address) : nullptr;
  return range != nullptr ? &units_[range->unit] : nullptr;
}

DebugInfo::LineTable& DebugInfo::line_table(Dwarf_CU* unit) {
  Dwarf_Die entry{};
  dwarf_cu_die(unit, &entry, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  const DwarfFile* const supplement = supplement_ ? &*supplement_ : nullptr;
  const bool is_shared = supplement != nullptr && dwarf_cu_getdwarf(unit) == supplement->handle();
  const std::pair key(is_shared ? supplement : &file_,
                      number_of(entry, DW_AT_stmt_list).value_or(UINT64_MAX));
  if (const auto known = tables_.find(key); known != tables_.end()) return known->second;

  LineTable table{
      {*key.first, supplement, key.second, budget_}, text_of(entry, DW_AT_comp_dir), {}};
  table.paths.resize(table.program.files().size());
  return tables_.emplace(key, std::move(table)).first->second;
}

std::span<const LineProgram::Row> DebugInfo::rows_of(Unit& unit) {
  if (unit.lines == nullptr) unit.lines = &line_table(unit.entry.cu);
  auto& rows = unit.lines->rows;
  if (!rows) rows = unit.lines->program.rows(budget_);
  return *rows;
}

std::string_view DebugInfo::path_of(LineTable& table, uint64_t file) {
  if (file >= table.paths.size()) return {};
  std::optional<std::string_view>& known = table.paths[file];
  if (known) return *known;
  const auto [its_folder, name] = table.program.files()[file];
  if (*name == '\0') return known.emplace();

  auto path = std::filesystem::path(names_.measure(its_folder)) / names_.measure(name);
  // If the unit's folder is relative too, the compiler may have put it in front already.
  const std::string_view folder = table.folder != nullptr ? names_.measure(table.folder) : "";
  if (!path.native().starts_with(folder)) path = folder / path;
  return known.emplace(*paths_.insert(path.lexically_normal()).first);
}

SourceLine DebugInfo::source_of(Unit& unit, const LineProgram::Row& row) {
  return {path_of(*unit.lines, row.file), row.line, row.discriminator};
}

std::optional<SourceLine> DebugInfo::line_at(uint64_t offset) {
  const auto address = layout_.address_of(offset);
  Unit* const unit = unit_at(address);
  if (unit == nullptr) return {};
  const auto rows = rows_of(*unit);
  const auto next = std::ranges::upper_bound(rows, *address, {}, &LineProgram::Row::address);
  if (next == rows.begin() || next[-1].ends_sequence) return {};
  return source_of(*unit, next[-1]);
}

std::vector<LineRow> DebugInfo::lines() {
  std::vector<LineRow> lines;
  for (const Range& range : ranges_) {
    const auto start = layout_.offset_of_code(range.start);
    if (!start) continue;
    Unit& unit = units_[range.unit];
    const auto rows = rows_of(unit);
    const Range* const next = &range + 1;
    const uint64_t end =
        next != ranges_.data() + ranges_.size() ? std::min(range.end, next->start) : range.end;
    for (auto row = std::ranges::lower_bound(rows, range.start, {}, &LineProgram::Row::address);
         row != rows.end() && row->address < end; ++row) {
      if (row->ends_sequence) continue;
      lines.push_back({*start + (row->address - range.start),
                       *start + (std::min(row[1].address, range.end) - range.start),
                       source_of(unit, *row), row->is_statement});
    }
  }
  return lines;
}

const UnitFunctions& DebugInfo::functions_of(Unit& unit) {
  if (!unit.functions && split_file_name(unit.entry) != nullptr) {
    unit.functions = read_split_functions(unit);
  }
  // A skeleton whose file is missing may still have the functions that others are inlined in.
  if (!unit.functions) {
    const auto path = [&](Dwarf_CU* owner, uint64_t file) {
      return path_of(line_table(owner), file);
    };
    unit.functions = std::make_unique<UnitFunctions>(
        unit.entry, UnitFunctions::Context{layout_, {}, false, names_, budget_, path});
  }
  return *unit.functions;
}

// A split unit numbers its source files as the skeleton's line table does.
std::unique_ptr<UnitFunctions> DebugInfo::read_split_functions(Unit& skeleton) {
  if (!split_units_) split_units_.emplace(location_, path_);
  auto split = split_units_->find(skeleton.entry);
  if (!split) {
    missing_files_.emplace_back(names_.measure(split_file_name(skeleton.entry)));
    return nullptr;
  }
  allow_for(split->new_bytes);
  LineTable& table = line_table(skeleton.entry.cu);
  const auto path = [&](Dwarf_CU* /*owner*/, uint64_t file) { return path_of(table, file); };
  const CodeRanges ranges(file_, skeleton.entry, split->range_lists);
  return std::make_unique<UnitFunctions>(
      split->entry, UnitFunctions::Context{layout_, ranges, true, names_, budget_, path});
}

std::map<std::string, std::string> DebugInfo::files() {
  for (Unit& unit : units_) {
    if (split_file_name(unit.entry) != nullptr) functions_of(unit);
  }
  std::map<std::string, std::string> files = {{packed::debug_file, path_}};
  if (supplement_) files[packed::supplement] = supplement_path_;
  if (split_units_) files.insert(split_units_->files().begin(), split_units_->files().end());
  return files;
}

const SourceFunction* DebugInfo::function_at(uint64_t offset) {
  const auto address = layout_.address_of(offset);
  Unit* const unit = unit_at(address);
  return unit != nullptr ? functions_of(*unit).at(*address) : nullptr;
}

std::vector<const SourceFunction*> DebugInfo::functions() {
  std::vector<const SourceFunction*> functions;
  for (Unit& unit : units_) {
    for (const SourceFunction& function : functions_of(unit).all()) {
      // Several units, or several functions that the linker has folded, may claim the same code.
      const SourceFunction* const outermost = &function.outermost();
      const SourceFunction* const owner = function_at(outermost->entry);
      if (owner != nullptr && &owner->outermost() == outermost) functions.push_back(&function);
    }
  }
  std::ranges::stable_sort(functions, {}, &SourceFunction::entry);
  return functions;
}

}  // namespace iptng::symbols
