#include "symbols/elf_symbols.hpp"

#include <algorithm>
#include <array>

#include "symbols/names.hpp"
#include "symbols/perf_rules.hpp"
#include "symbols/plt.hpp"
#include "symbols/source.hpp"

namespace iptng::symbols {
namespace {

struct Entry {
  Symbol symbol;  // Without names, which are copied only for the entries that are kept.
  const char* text;
  bool in_code;
  uint64_t section_end;
  const char* source_file;  // Only a local symbol has one. Otherwise null.
};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_wanted(const GElf_Sym& entry, const ElfFile::Section& section) {
  if ((section.header.sh_flags & SHF_ALLOC) == 0) return false;
  const int type = GELF_ST_TYPE(entry.st_info);
  if (type != STT_NOTYPE) return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
  const int visibility = GELF_ST_VISIBILITY(entry.st_other);
  return visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
         (contains(section.name, "text") || contains(section.name, "data"));
}

Symbol::Binding binding_of(const GElf_Sym& entry) {
  const int binding = GELF_ST_BIND(entry.st_info);
  if (binding == STB_WEAK) return Symbol::Binding::weak;
  return binding == STB_GLOBAL ? Symbol::Binding::global : Symbol::Binding::local;
}

// The functions, objects and labels in a table of `file`, placed in `binary`.
std::vector<Entry> read_table(const ElfFile& binary, const ElfFile& file, std::string_view name) {
  const ElfFile::Section* const table = file.section(name);
  if (table == nullptr) return {};
  Elf_Data* const data = elf_getdata(table->handle, nullptr);
  const Layout layout = binary.layout();

  std::vector<Entry> entries;
  const char* source_file = nullptr;
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    const char* const text = elf_strptr(file.handle(), table->header.sh_link, entry.st_name);
    if (text == nullptr) continue;
    if (GELF_ST_TYPE(entry.st_info) == STT_FILE) source_file = text;
    if (GELF_ST_BIND(entry.st_info) != STB_LOCAL) source_file = nullptr;
    if (entry.st_name == 0 || entry.st_shndx >= file.sections().size()) continue;
    const ElfFile::Section& section = file.sections()[entry.st_shndx];
    if (!is_wanted(entry, section)) continue;

    // A debug file has the binary's addresses, but offsets of its own.
    const GElf_Shdr* placed = &section.header;
    if (const auto* const twin = binary.section(section.name)) placed = &twin->header;
    const uint64_t inside = entry.st_value - section.header.sh_addr;
    const auto offset =
        binary.header().e_type == ET_REL ? std::nullopt : layout.offset_of(entry.st_value);

    const bool in_code = (section.header.sh_flags & SHF_EXECINSTR) != 0;
    const bool is_object = GELF_ST_TYPE(entry.st_info) == STT_OBJECT;
    Symbol symbol{.start = offset.value_or(placed->sh_offset + inside),
                  .size = entry.st_size,
                  .binding = binding_of(entry),
                  .kind = in_code && !is_object ? Symbol::Kind::function : Symbol::Kind::other};
    const uint64_t section_end = symbol.start - inside + section.header.sh_size;
    entries.push_back({std::move(symbol), text, in_code, section_end, source_file});
  }
  return entries;
}

// The two are often one file, which counts once.
Names names_for(const ElfFile& binary, const ElfFile& debug_file) {
  return Names(std::max(binary.size(), debug_file.size()));
}

// Leaves out versions, as in "free@@GLIBC_2.2.5", but not what tells the parts of a function apart.
std::string plain_name(const std::string& linkage_name, Names& names) {
  std::string name = names.demangled(linkage_name.substr(0, linkage_name.find('@')));
  if (contains(linkage_name, ".cold") && !contains(name, ".cold")) name += ".cold";
  return name;
}

}  // namespace

SymbolTable read_symbols(const ElfFile& binary, const ElfFile& debug_file) {
  std::vector<Entry> entries = read_table(binary, debug_file, ".symtab");
  std::ranges::move(read_table(binary, binary, ".dynsym"), std::back_inserter(entries));
  std::erase_if(entries, [](const Entry& entry) { return !entry.in_code; });
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::pair(entry.symbol.start, ~entry.symbol.size);
  });

  // A label inside a function is left out. One outside reaches to the next symbol of its section.
  std::vector<Symbol> symbols;
  Names names = names_for(binary, debug_file);
  uint64_t covered = 0;
  for (auto& [symbol, text, in_code, section_end, source_file] : entries) {
    covered = std::max(covered, symbol.end());
    if (symbol.size == 0) {
      if (symbol.start < covered || symbol.start >= section_end) continue;
      const auto next = std::ranges::upper_bound(
          entries, symbol.start, {}, [](const Entry& entry) { return entry.symbol.start; });
      const uint64_t end = next != entries.end() ? next->symbol.start : section_end;
      symbol.size = std::min(end, section_end) - symbol.start;
    }
    symbol.linkage_name = names.copy(text);
    symbol.name = plain_name(symbol.linkage_name, names);
    symbols.push_back(std::move(symbol));
  }

  const SymbolTable functions(symbols);
  std::ranges::move(read_stubs(binary, functions, names), std::back_inserter(symbols));
  return SymbolTable(std::move(symbols));
}

SymbolTable read_symbols_as_perf(const ElfFile& binary, const ElfFile& debug_file) {
  PerfRules rules;
  Names names = names_for(binary, debug_file);
  const auto add = [&](std::vector<Entry> entries) {
    for (Entry& entry : entries) {
      entry.symbol.linkage_name = names.copy(entry.text);
      entry.symbol.name = names.demangled(entry.symbol.linkage_name);
      rules.add(std::move(entry.symbol));
    }
    rules.settle();
  };
  add(read_table(binary, debug_file, ".symtab"));
  add(read_table(binary, binary, ".dynsym"));
  if (rules.empty()) return {};
  for (Symbol& stub : read_stubs_as_perf(binary, names)) rules.add(std::move(stub));
  return std::move(rules).finish();
}

SymbolTable read_source_files(const ElfFile& binary, const ElfFile& debug_file) {
  std::vector<Entry> entries = read_table(binary, debug_file, ".symtab");
  if (entries.empty()) entries = read_table(binary, binary, ".dynsym");
  std::vector<Symbol> files;
  Names names = names_for(binary, debug_file);
  for (const auto& [symbol, text, in_code, section_end, source_file] : entries) {
    if (symbol.kind != Symbol::Kind::function || symbol.start >= section_end) continue;
    files.push_back({symbol.start, section_end - symbol.start,
                     source_file != nullptr ? names.copy(source_file) : std::string(unknown_file)});
  }
  return SymbolTable(std::move(files));
}

// The unwinder's index has two numbers for each function: where it starts and where its description
// is, both relative to the index. Of the possible encodings, linkers use only one.
std::vector<Extent> read_function_extents(const ElfFile& binary) {
  constexpr std::array<uint8_t, 4> usual_encoding = {1, 0x1b, 0x03, 0x3b};
  constexpr size_t header_size = 12;
  constexpr size_t size_in_description = 12;
  const ElfFile::Section* const index = binary.section(".eh_frame_hdr");
  const ElfFile::Section* const descriptions = binary.section(".eh_frame");
  if (index == nullptr || descriptions == nullptr) return {};
  const auto pairs = index->bytes();
  if (pairs.size() < header_size || !std::ranges::equal(pairs.first(4), usual_encoding)) return {};

  const Layout layout = binary.layout();
  const uint64_t base = index->header.sh_addr;
  std::vector<Extent> extents;
  for (size_t at = header_size; at + 8 <= pairs.size(); at += 8) {
    const auto start = layout.offset_of_code(base + signed_word(pairs, at));
    const uint64_t description = base + signed_word(pairs, at + 4) - descriptions->header.sh_addr;
    const uint64_t size = signed_word(descriptions->bytes(), description + size_in_description);
    if (start) extents.push_back({*start, size});
  }
  std::ranges::sort(extents, {}, &Extent::start);
  return extents;
}

}  // namespace iptng::symbols
