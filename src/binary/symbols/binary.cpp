#include "symbols/binary.hpp"

#include <mutex>

#include "symbols/debug_file.hpp"
#include "symbols/dwarf/debug_info.hpp"
#include "symbols/elf_symbols.hpp"
#include "symbols/unwind_tables.hpp"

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
    if (table) return *table;
    const ElfFile binary(location.path);
    const ElfFile debug_file(find_debug_file(location, ".symtab"));
    if (debug_file.section(".symtab") != nullptr) return table.emplace(read(binary, debug_file));
    return table.emplace(read(binary, ElfFile(unpack_mini_debug_info(binary))));
  }

  std::mutex mutex;
  Location location;
  std::optional<Layout> loaded_layout;
  std::optional<DebugInfo> loaded_debug_info;
  std::optional<SymbolTable> symbols;
  std::optional<SymbolTable> perf_symbols;
  std::optional<SymbolTable> files;
  std::optional<std::vector<Extent>> function_extents;
  std::optional<bool> is_32_bit;
};

Binary::Binary(Location location) : parts_(std::make_unique<Parts>(std::move(location))) {}

Binary::~Binary() = default;

const SymbolTable& Binary::symbols() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->load(parts_->symbols, read_symbols);
}

const SymbolTable& Binary::perf_symbols() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->load(parts_->perf_symbols, read_symbols_as_perf);
}

bool Binary::is_stripped() {
  const ElfFile file(find_debug_file(parts_->location, ".symtab"));
  return file.section(".symtab") == nullptr && file.section(".gnu_debugdata") == nullptr;
}

std::span<const Extent> Binary::extents() {
  const std::lock_guard lock(parts_->mutex);
  auto& extents = parts_->function_extents;
  if (!extents) extents = read_function_extents(ElfFile(parts_->location.path));
  return *extents;
}

std::optional<SourceLine> Binary::line_at(uint64_t offset) {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().line_at(offset);
}

const SourceFunction* Binary::function_at(uint64_t offset) {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().function_at(offset);
}

std::vector<SourceFrame> Binary::frames_at(uint64_t offset) {
  std::vector<SourceFrame> frames;
  SourceLine source = line_at(offset).value_or(SourceLine{});
  for (const auto* function = function_at(offset); function != nullptr;
       function = function->caller) {
    frames.push_back({function, source});
    source = function->call_site;
  }
  return frames;
}

std::string Binary::name_of(const SourceFunction& function) {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().name_of(function);
}

std::optional<std::string_view> Binary::file_at(uint64_t offset) {
  const std::lock_guard lock(parts_->mutex);
  const Symbol* const file = parts_->load(parts_->files, read_source_files).find(offset);
  if (file == nullptr) return {};
  return file->name();
}

std::vector<LineRow> Binary::lines() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().lines();
}

std::vector<const SourceFunction*> Binary::functions() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().functions();
}

std::vector<std::string> Binary::missing_debug_files() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->debug_info().missing_files();
}

std::map<std::string, std::string> Binary::debug_files() {
  const std::lock_guard lock(parts_->mutex);
  std::map<std::string, std::string> files = parts_->debug_info().files();
  const std::string table = find_debug_file(parts_->location, ".symtab");
  if (table != files[packed::debug_file]) files[packed::symbol_file] = table;
  std::erase_if(files, [&](const auto& file) { return file.second == parts_->location.path; });
  return files;
}

std::optional<uint64_t> Binary::entry_point() {
  const std::lock_guard lock(parts_->mutex);
  return parts_->layout().entry_point();
}

bool Binary::is_32_bit() {
  const std::lock_guard lock(parts_->mutex);
  if (!parts_->is_32_bit) {
    const auto target = elf::read_target(parts_->location.path);
    parts_->is_32_bit = target && target->machine == EM_386;
  }
  return *parts_->is_32_bit;
}

std::string Binary::build_id() { return ElfFile(parts_->location.path).build_id(); }

std::vector<uint8_t> Binary::bytes(uint64_t offset, uint64_t size) {
  return elf::read_bytes(parts_->location.path, offset, size);
}

std::optional<uint64_t> Binary::address_of(uint64_t offset) {
  const std::lock_guard lock(parts_->mutex);
  return parts_->layout().address_of(offset);
}

std::optional<uint64_t> Binary::offset_of(uint64_t address) {
  const std::lock_guard lock(parts_->mutex);
  return parts_->layout().offset_of(address);
}

}  // namespace iptng::symbols
