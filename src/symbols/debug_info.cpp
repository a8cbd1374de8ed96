#include "symbols/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "symbols/debug_file.hpp"
#include "symbols/unique.hpp"

namespace iptng::symbols {
namespace {

// Of namespaces, classes and functions, among which functions are looked for.
constexpr size_t max_nesting = 256;

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

const char* linkage_name_of(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* const text = text_of(function, name)) return text;
  }
  return nullptr;
}

// A function in several parts lists the one with its entry first.
std::optional<uint64_t> entry_of(Dwarf_Die& function) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  if (dwarf_ranges(&function, 0, &base, &start, &end) <= 0 || start == 0) return {};
  return start;
}

// Unlike dwarf_decl_file, it knows that DWARF 5 counts files from 0, which Clang makes use of.
const char* file_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_decl_file, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return nullptr;
  }
  return dwarf_filesrc(files, index, nullptr, nullptr);
}

uint64_t address_of(Dwarf_Line* row) {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(row, &address);
  return address;
}

// libdw has sorted the rows by address.
size_t first_row_from(uint64_t address, Dwarf_Lines* rows, size_t count) {
  size_t first = 0;
  for (size_t last = count; first < last;) {
    const size_t middle = std::midpoint(first, last);
    if (address_of(dwarf_onesrcline(rows, middle)) < address) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

bool flag_of(Dwarf_Line* row, int (*get)(Dwarf_Line*, bool*)) {
  bool flag = false;
  get(row, &flag);
  return flag;
}

}  // namespace

DebugInfo::DebugInfo(const Location& location, Layout layout) : layout_(std::move(layout)) {
  const std::string path = find_debug_file(location, ".debug_line");
  Dwarf* const dwarf = file_.emplace(path).handle();
  // In an object file, such as a kernel module, addresses and names still await relocation.
  if (dwarf == nullptr || file_->header().e_type == ET_REL) return;
  if (const auto& link = file_->supplement()) open_supplement(location, path, *link);

  Dwarf_CU* handle = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(dwarf, handle, &handle, nullptr, nullptr, &unit, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Range range{0, 0, units_.size()};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &range.start, &range.end)) > 0;) {
      // The linker moves code that it has discarded to address 0.
      if (range.start != 0 && range.start < range.end) ranges_.push_back(range);
    }
    if (!ranges_.empty() && ranges_.back().unit == range.unit) units_.push_back(unit);
  }
  // Each unit that uses an inline function claims the one copy. It is that of the first.
  std::ranges::sort(ranges_, {},
                    [](const Range& range) { return std::pair(range.start, range.unit); });
  keep_first_of_each(ranges_, &Range::start);
}

void DebugInfo::open_supplement(const Location& location, const std::string& path,
                                const DwarfFile::Link& link) {
  std::error_code error;
  const std::string beside = std::filesystem::canonical(path, error).parent_path() / link.name;
  for (const auto& candidate :
       {installed_debug_file(location, link.build_id), location.symfs + link.name, beside}) {
    if (ElfFile(candidate).build_id() != link.build_id) continue;
    dwarf_setalt(file_->handle(), supplement_.emplace(candidate).handle());
    return;
  }
}

const DebugInfo::Range* DebugInfo::range_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
  return next != ranges_.begin() && address < next[-1].end ? &next[-1] : nullptr;
}

std::string_view DebugInfo::full_path(Dwarf_Die& unit, const char* name) {
  if (name == nullptr) return {};
  const auto [known, is_new] = paths_.try_emplace(name);
  if (is_new) {
    const char* const folder = text_of(unit, DW_AT_comp_dir);
    // If the folder is relative too, libdw may have put it in front already.
    const bool complete = folder == nullptr || std::string_view(name).starts_with(folder);
    known->second = (std::filesystem::path(complete ? "" : folder) / name).lexically_normal();
  }
  return known->second;
}

SourceLine DebugInfo::source_of(Dwarf_Die& unit, Dwarf_Line* row) {
  int line = 0;
  dwarf_lineno(row, &line);
  return {full_path(unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

std::optional<SourceLine> DebugInfo::line_at(uint64_t offset) {
  const auto address = layout_.address_of(offset);
  const Range* const range = address ? range_at(*address) : nullptr;
  if (range == nullptr) return {};
  Dwarf_Line* const row = dwarf_getsrc_die(&units_[range->unit], *address);
  if (row == nullptr) return {};
  return source_of(units_[range->unit], row);
}

std::vector<LineRow> DebugInfo::lines() {
  std::vector<LineRow> lines;
  for (const Range& range : ranges_) {
    Dwarf_Die& unit = units_[range.unit];
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    const auto start = layout_.offset_of_code(range.start);
    if (!start || dwarf_getsrclines(&unit, &rows, &count) != 0) continue;

    for (size_t index = first_row_from(range.start, rows, count); index + 1 < count; ++index) {
      Dwarf_Line* const row = dwarf_onesrcline(rows, index);
      const uint64_t address = address_of(row);
      if (range_at(address) != &range) break;
      if (flag_of(row, dwarf_lineendsequence)) continue;

      const uint64_t end = std::min(address_of(dwarf_onesrcline(rows, index + 1)), range.end);
      lines.push_back({*start + (address - range.start), *start + (end - range.start),
                       source_of(unit, row), flag_of(row, dwarf_linebeginstatement)});
    }
  }
  return lines;
}

void DebugInfo::add_functions(Dwarf_Die& unit, Names& names,
                              std::vector<SourceFunction>& functions) {
  std::vector<Dwarf_Die> path(1);  // The entry to look at next, at each depth.
  if (dwarf_child(&unit, path.data()) != 0) return;
  while (!path.empty()) {
    Dwarf_Die entry = path.back();
    const bool may_descend = path.size() < max_nesting;
    if (dwarf_siblingof(&entry, &path.back()) != 0) path.pop_back();
    if (Dwarf_Die child; may_descend && dwarf_child(&entry, &child) == 0) path.push_back(child);
    if (dwarf_tag(&entry) != DW_TAG_subprogram) continue;

    const auto address = entry_of(entry);
    const auto offset = address ? layout_.offset_of_code(*address) : std::nullopt;
    const char* const name = offset ? linkage_name_of(entry) : nullptr;
    if (name == nullptr) continue;
    int line = 0;
    dwarf_decl_line(&entry, &line);
    functions.push_back({names.copy(name),
                         *offset,
                         {full_path(unit, file_of(entry)), static_cast<uint32_t>(line)}});
  }
}

std::vector<SourceFunction> DebugInfo::functions() {
  std::vector<SourceFunction> functions;
  Names names((file_ ? file_->size() : 0) + (supplement_ ? supplement_->size() : 0));
  for (Dwarf_Die& unit : units_) add_functions(unit, names, functions);
  std::ranges::sort(functions, {}, &SourceFunction::entry);
  keep_first_of_each(functions, &SourceFunction::entry);
  return functions;
}

}  // namespace iptng::symbols
