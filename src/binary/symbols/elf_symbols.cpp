#include "symbols/elf_symbols.hpp"

#include <algorithm>

#include "symbols/names.hpp"
#include "symbols/perf_rules.hpp"
#include "symbols/plt.hpp"
#include "symbols/source.hpp"

namespace iptng::symbols {
namespace {

constexpr size_t room_for_stubs = 1024;

struct Entry {
  Symbol symbol;  // Without a name, which is measured only for the entries that are kept.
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
std::vector<Entry> read_table(const ElfFile& binary, const ElfFile& file, std::string_view name,
                              Names& names) {
  const ElfFile::Section* const table = file.section(name);
  if (table == nullptr || table->header.sh_link >= file.sections().size()) return {};
  const ElfFile::Section& strings = file.sections()[table->header.sh_link];
  if (strings.header.sh_type != SHT_STRTAB) return {};
  const std::string_view texts =
      names.keep({reinterpret_cast<const char*>(strings.bytes().data()), strings.bytes().size()});
  Elf_Data* const data = elf_getdata(table->handle, nullptr);
  const Layout layout = binary.layout();

  // A debug file has the binary's addresses, but offsets of its own.
  std::vector<std::optional<uint64_t>> section_offsets(file.sections().size());
  const auto offset_of_section = [&](size_t index) {
    if (!section_offsets[index]) {
      const ElfFile::Section* const twin = binary.section(file.sections()[index].name);
      section_offsets[index] = (twin != nullptr ? *twin : file.sections()[index]).header.sh_offset;
    }
    return *section_offsets[index];
  };

  std::vector<Entry> entries;
  entries.reserve(data != nullptr ? data->d_size / sizeof(GElf_Sym) : 0);
  const char* source_file = nullptr;
  uint32_t unit = 0;
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    if (entry.st_name >= texts.size()) continue;
    const char* const text = &texts[entry.st_name];
    if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
      source_file = text;
      ++unit;
    }
    if (GELF_ST_BIND(entry.st_info) != STB_LOCAL) source_file = nullptr;
    if (entry.st_name == 0 || entry.st_shndx >= file.sections().size()) continue;
    const ElfFile::Section& section = file.sections()[entry.st_shndx];
    if (!is_wanted(entry, section)) continue;

    const uint64_t inside = entry.st_value - section.header.sh_addr;
    const auto offset =
        binary.header().e_type == ET_REL ? std::nullopt : layout.offset_of(entry.st_value);

    const bool in_code = (section.header.sh_flags & SHF_EXECINSTR) != 0;
    const bool is_object = GELF_ST_TYPE(entry.st_info) == STT_OBJECT;
    Symbol symbol{.start = offset ? *offset : offset_of_section(entry.st_shndx) + inside,
                  .size = entry.st_size,
                  .binding = binding_of(entry),
                  .kind = in_code && !is_object ? Symbol::Kind::function : Symbol::Kind::other,
                  .is_chooser = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
                  .unit = source_file != nullptr && *source_file != '\0' ? unit : 0};
    const uint64_t section_end = symbol.start - inside + section.header.sh_size;
    entries.push_back({symbol, text, in_code, section_end, source_file});
  }
  return entries;
}

// The two are often one file, which counts once.
std::shared_ptr<Names> names_for(const ElfFile& binary, const ElfFile& debug_file) {
  return std::make_shared<Names>(std::max(binary.size(), debug_file.size()));
}

// Entries are too large to be moved about in a sort.
struct Rank {
  uint64_t start;
  Entry* entry;
};

// By their starts, and the longest first.
std::vector<Rank> code_in_order(std::span<Entry> first, std::span<Entry> second) {
  std::vector<Rank> order;
  order.reserve(first.size() + second.size());
  for (const std::span<Entry> entries : {first, second}) {
    for (Entry& entry : entries) {
      if (entry.in_code) order.push_back({entry.symbol.start, &entry});
    }
  }
  std::ranges::stable_sort(order, [](const Rank& a, const Rank& b) {
    return a.start != b.start ? a.start < b.start : a.entry->symbol.size > b.entry->symbol.size;
  });
  return order;
}

Symbol named(Symbol symbol, const char* text, Names& names, Names::Style style) {
  symbol.linkage_name = names.measure(text);
  symbol.style = style;
  symbol.names = &names;
  return symbol;
}

}  // namespace

SymbolTable read_symbols(const ElfFile& binary, const ElfFile& debug_file) {
  const auto names = names_for(binary, debug_file);
  std::vector<Entry> named_in_full = read_table(binary, debug_file, ".symtab", *names);
  std::vector<Entry> exported = read_table(binary, binary, ".dynsym", *names);
  const std::vector<Rank> order = code_in_order(named_in_full, exported);

  // A label inside a function is left out. One outside reaches to the next symbol of its section.
  std::vector<Symbol> symbols;
  symbols.reserve(order.size() + room_for_stubs);
  uint64_t covered = 0;
  for (const Rank& rank : order) {
    auto& [symbol, text, in_code, section_end, source_file] = *rank.entry;
    covered = std::max(covered, symbol.end());
    if (symbol.size == 0) {
      if (symbol.start < covered || symbol.start >= section_end) continue;
      const auto next = std::ranges::upper_bound(order, symbol.start, {}, &Rank::start);
      const uint64_t end = next != order.end() ? next->start : section_end;
      symbol.size = std::min(end, section_end) - symbol.start;
    }
    symbols.push_back(named(symbol, text, *names, Names::Style::plain));
  }

  const auto function_at = [&](uint64_t offset) {
    const auto first = std::ranges::lower_bound(symbols, offset, {}, &Symbol::start);
    const auto beyond = std::ranges::upper_bound(symbols, offset, {}, &Symbol::start);
    return first != beyond ? &*std::min_element(first, beyond, is_plainer) : nullptr;
  };
  const std::vector<Symbol> stubs = read_stubs(binary, function_at, *names);
  symbols.insert(symbols.end(), stubs.begin(), stubs.end());
  return {std::move(symbols), names};
}

SymbolTable read_symbols_as_perf(const ElfFile& binary, const ElfFile& debug_file) {
  const auto names = names_for(binary, debug_file);
  PerfRules rules;
  const auto add = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      rules.add(named(entry.symbol, entry.text, *names, Names::Style::as_perf));
    }
    rules.settle();
  };
  add(read_table(binary, debug_file, ".symtab", *names));
  add(read_table(binary, binary, ".dynsym", *names));
  const auto function_at = [&](uint64_t offset) { return rules.starting_at(offset); };
  for (const Symbol& stub : read_stubs(binary, function_at, *names)) {
    rules.end_symbol_before(stub.start);
    rules.add(stub);
  }
  return std::move(rules).finish(names);
}

SymbolTable read_source_files(const ElfFile& binary, const ElfFile& debug_file) {
  const auto names = names_for(binary, debug_file);
  std::vector<Entry> entries = read_table(binary, debug_file, ".symtab", *names);
  if (entries.empty()) entries = read_table(binary, binary, ".dynsym", *names);
  std::vector<Symbol> files;
  for (const auto& [symbol, text, in_code, section_end, source_file] : entries) {
    if (symbol.kind != Symbol::Kind::function || symbol.start >= section_end) continue;
    files.push_back({symbol.start, section_end - symbol.start,
                     source_file != nullptr ? names->measure(source_file) : unknown_file});
  }
  return {std::move(files), names};
}

}  // namespace iptng::symbols
