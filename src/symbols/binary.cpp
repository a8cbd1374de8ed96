#include "symbols/binary.hpp"

#include <algorithm>

#include "symbols/debug_file.hpp"
#include "symbols/debug_info.hpp"
#include "symbols/elf_symbols.hpp"

namespace iptng::symbols {

// No file stays open, since a recording of JIT code can name many thousands.
struct Binary::Parts {
  explicit Parts(Location where) : location(std::move(where)) {}

  const Layout& layout() {
    if (!loaded_layout) loaded_layout = ElfFile(location.path).layout();
    return *loaded_layout;
  }

  DebugInfo& debug_info() {
    if (!loaded_debug_info) loaded_debug_info.emplace(location, layout());
    return *loaded_debug_info;
  }

  const SymbolTable& load(std::optional<SymbolTable>& table, decltype(read_symbols) read) const {
    if (!table) table = read(ElfFile(location.path), ElfFile(find_debug_file(location, ".symtab")));
    return *table;
  }

  Location location;
  std::optional<Layout> loaded_layout;
  std::optional<DebugInfo> loaded_debug_info;
  std::optional<SymbolTable> symbols;
  std::optional<SymbolTable> perf_symbols;
  std::optional<SymbolTable> files;
  std::optional<std::vector<Extent>> function_extents;
};

Binary::Binary(Location location) : parts_(std::make_unique<Parts>(std::move(location))) {}

Binary::~Binary() = default;

const SymbolTable& Binary::symbols() { return parts_->load(parts_->symbols, read_symbols); }

const SymbolTable& Binary::perf_symbols() {
  return parts_->load(parts_->perf_symbols, read_symbols_as_perf);
}

std::optional<uint64_t> Binary::function_start(uint64_t offset) {
  auto& extents = parts_->function_extents;
  if (!extents) extents = read_function_extents(ElfFile(parts_->location.path));
  const auto next = std::ranges::upper_bound(*extents, offset, {}, &Extent::start);
  if (next == extents->begin() || offset - next[-1].start >= next[-1].size) return {};
  return next[-1].start;
}

std::optional<SourceLine> Binary::line_at(uint64_t offset) {
  return parts_->debug_info().line_at(offset);
}

std::optional<std::string_view> Binary::file_at(uint64_t offset) {
  const Symbol* const file = parts_->load(parts_->files, read_source_files).find(offset);
  if (file == nullptr) return {};
  return file->name;
}

std::vector<LineRow> Binary::lines() { return parts_->debug_info().lines(); }

std::vector<SourceFunction> Binary::functions() { return parts_->debug_info().functions(); }

std::optional<uint64_t> Binary::entry_point() { return parts_->layout().entry_point(); }

std::string Binary::build_id() { return ElfFile(parts_->location.path).build_id(); }

std::vector<uint8_t> Binary::bytes(uint64_t offset, uint64_t size) {
  return ElfFile::read(parts_->location.path, offset, size);
}

std::optional<uint64_t> Binary::address_of(uint64_t offset) {
  return parts_->layout().address_of(offset);
}

std::optional<uint64_t> Binary::offset_of(uint64_t address) {
  return parts_->layout().offset_of(address);
}

}  // namespace iptng::symbols
