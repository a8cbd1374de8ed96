#include "symbols/dwarf/split_units.hpp"

#include <dwarf.h>

#include <filesystem>
#include <utility>

#include "symbols/debug_file.hpp"
#include "symbols/dwarf/code_ranges.hpp"

namespace iptng::symbols {
namespace {

uint64_t id_of(Dwarf_Die& unit) {
  uint64_t id = 0;
  dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

// Units of types may come before it.
std::optional<Dwarf_Die> compile_unit_in(const DwarfFile& file) {
  Dwarf_CU* handle = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(file.handle(), handle, &handle, nullptr, nullptr, &unit, nullptr) == 0) {
    if (dwarf_tag(&unit) == DW_TAG_compile_unit) return unit;
  }
  return {};
}

}  // namespace

const char* split_file_name(Dwarf_Die& unit) {
  const char* const name = text_of(unit, DW_AT_dwo_name);
  return name != nullptr ? name : text_of(unit, DW_AT_GNU_dwo_name);
}

SplitUnits::Package::Package(std::string its_path)
    : path(std::move(its_path)), file(path), unreported_size(file.size()) {
  ByteReader index(file.section("cu_index"));
  is_gnu = index.number(4) == 2;
  const uint64_t column_count = index.number(4);
  const uint64_t row_count = index.number(4);
  const uint64_t slot_count = index.number(4);
  ByteReader ids(index.bytes(8 * slot_count));
  for (ByteReader numbers(index.bytes(4 * slot_count)); !numbers.empty();) {
    const uint64_t id = ids.number(8);
    if (const uint64_t row = numbers.number(4); row != 0) rows.emplace(id, row);
  }
  constexpr uint64_t max_columns = 16;  // DWARF has 8.
  columns = index.bytes(4 * std::min(column_count, max_columns));
  offsets = index.bytes(columns.size() * row_count);
  sizes = index.bytes(columns.size() * row_count);
}

std::optional<SplitUnits::Unit> SplitUnits::Package::find(uint64_t id) {
  const auto row = rows.find(id);
  if (row == rows.end()) return {};
  const auto part = [&](uint64_t kind, std::string_view name) {
    ByteReader section(file.section(name));
    for (uint64_t column = 0; column < columns.size(); column += 4) {
      if (ByteReader(columns, column).number(4) != kind) continue;
      const uint64_t cell = (row->second - 1) * columns.size() + column;
      section.skip(ByteReader(offsets, cell).number(4));
      return section.bytes(ByteReader(sizes, cell).number(4));
    }
    return section.bytes(0);
  };

  const auto entries = part(DW_SECT_INFO, "info");
  file.narrow({{"info", entries},
               {"abbrev", part(DW_SECT_ABBREV, "abbrev")},
               {"str_offsets", part(DW_SECT_STR_OFFSETS, "str_offsets")}});
  auto unit = compile_unit_in(file);
  if (!unit || id_of(*unit) != id) return {};
  return Unit{*unit, is_gnu ? entries.first(0) : part(DW_SECT_RNGLISTS, "rnglists"),
              std::exchange(unreported_size, 0)};
}

SplitUnits::SplitUnits(Location location, std::string debug_file)
    : location_(std::move(location)), debug_file_(std::move(debug_file)) {
  for (const std::string& path : package_files(location_, debug_file_)) {
    auto package = std::make_unique<Package>(path);
    if (!package->rows.empty()) packages_.push_back(std::move(package));
  }
}

std::optional<SplitUnits::Unit> SplitUnits::find(Dwarf_Die& skeleton) {
  const uint64_t id = id_of(skeleton);
  if (!asked_for_.insert(id).second) return {};
  for (const auto& package : packages_) {
    if (const auto unit = package->find(id)) {
      files_.emplace(packed::package, package->path);
      return unit;
    }
  }
  const char* const folder = text_of(skeleton, DW_AT_comp_dir);
  for (const std::string& path :
       split_files(location_, debug_file_, folder != nullptr ? folder : "",
                   split_file_name(skeleton), id)) {
    if (const auto unit = find_in_file(path, id)) {
      files_.emplace(packed::split_file(id), path);
      return unit;
    }
  }
  return {};
}

std::optional<SplitUnits::Unit> SplitUnits::find_in_file(const std::string& path, uint64_t id) {
  std::error_code error;
  const std::string real_path = std::filesystem::canonical(path, error);
  if (error) return {};
  const auto [known, is_new] = ids_.try_emplace(real_path);
  if (!is_new && known->second != id) return {};

  auto unit = compile_unit_in(file_.emplace(real_path));
  if (!unit || (known->second = id_of(*unit)) != id) return {};
  return Unit{*unit, file_->section("rnglists"), file_->size()};
}

}  // namespace iptng::symbols
