#include "elf/elf.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "elf/elf_file.hpp"
#include "perf/features.hpp"

namespace iptng::elf {

std::optional<ElfFacts> examine_file(const std::string& path) {
  const ElfFile file(path);
  if (!file.is_open()) return std::nullopt;
  ElfFacts facts;
  facts.file_size = file.size();
  facts.inode = file.status().st_ino;
  facts.modified = file.status().st_mtime;
  if (!file.is_elf()) return facts;

  using enum ElfFacts::Abi;
  const GElf_Ehdr& header = file.header();
  const auto narrow_abi = header.e_machine == EM_X86_64 ? x32 : ia32;
  facts.abi = header.e_ident[EI_CLASS] == ELFCLASS64 ? x64 : narrow_abi;
  const std::span<const uint8_t> id = file.raw_build_id();
  facts.build_id = perf::hex_of(id.first(std::min(id.size(), perf::max_build_id_size)));
  if (header.e_type == ET_DYN) facts.linux_version = perf::Fields(file.note("Linux", 0)).u32();
  for (const LoadSegment& segment : file.segments()) {
    facts.segments.push_back({segment.address, segment.file_size, segment.offset});
  }
  for (const ElfFile::Section& section : file.sections()) {
    facts.has_symbols |= section.header.sh_type == SHT_SYMTAB;
    if (header.e_type == ET_REL && section.name == ".text") {
      facts.text_offset = section.header.sh_offset;
    }
  }
  return facts;
}

std::optional<uint64_t> find_elf_symbol(const std::string& path, std::string_view name) {
  const ElfFile file(path);
  for (const ElfFile::Section& table : file.sections()) {
    if (table.header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* const symbols = elf_getdata(table.handle, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      const char* const text = elf_strptr(file.handle(), table.header.sh_link, symbol.st_name);
      if (text != nullptr && text == name) return symbol.st_value;
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> find_listed_symbol(const std::string& path, std::string_view name) {
  // Opening a device or a pipe can block or have effects.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    return std::nullopt;
  }
  std::ifstream file(path);
  const std::string ending = std::string(" ").append(name);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    line.resize(std::min(line.find('\t'), line.size()));  // The module follows.
    if (!line.ends_with(ending)) continue;
    uint64_t address = 0;  // It stays so if the kernel hid its addresses.
    std::from_chars(line.data(), line.data() + line.size(), address, 16);
    if (address != 0) return address;
  }
  return std::nullopt;
}

}  // namespace iptng::elf
