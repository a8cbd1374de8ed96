// The symbols and DWARF of a binary, and lists of symbols in text.
#include <elf.h>

#include "folder.hpp"
#include "symbols/binary.hpp"
#include "symbols/demangle.hpp"
#include "symbols/elf_file.hpp"

namespace iptng::fuzz {
namespace {

using namespace symbols;

void append(Bytes& to, std::span<const uint8_t> more) {
  to.insert(to.end(), more.begin(), more.end());
}

// An ELF file comes in parts: its header, its segments, and each section's header and contents.
// Offsets and sizes count from their true values, so that a section can grow, and can still lie.
Bytes taken_apart(const std::string& path) {
  const ElfFile file(path);
  Elf64_Ehdr header = file.header();
  header.e_shoff = header.e_shnum = 0;
  std::vector<Bytes> parts = {
      bytes_of(header), ElfFile::read(path, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))};
  for (ElfFile::Section section : file.sections()) {
    section.header.sh_offset = section.header.sh_size = 0;
    parts.push_back(bytes_of(section.header));
    append(parts.emplace_back(), section.bytes());
  }
  return join(parts);
}

Bytes put_together(Input input) {
  auto header = input.value<Elf64_Ehdr>();
  Bytes file(sizeof header);
  append(file, input.part());

  Bytes sections;
  for (; !input.empty(); ++header.e_shnum) {
    auto section = input.value<Elf64_Shdr>();
    const Bytes contents = input.part();
    section.sh_offset += file.size();
    section.sh_size += contents.size();
    append(file, contents);
    append(sections, bytes_of(section));
  }
  header.e_shoff += file.size();
  append(file, sections);
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

void check_table(const SymbolTable& table) {
  require(std::ranges::is_sorted(table.all(), {}, &Symbol::start), "symbols are in order");
  for (const Symbol& symbol : table.all()) {
    for (const uint64_t place : {symbol.start, symbol.end()}) {
      const Symbol* const found = table.find(place);
      require(found == nullptr || found->start <= place, "a symbol starts before its code");
    }
  }
}

void check_binary(const std::string& path) {
  Binary binary({path});
  check_table(binary.symbols());
  check_table(binary.perf_symbols());
  for (const Symbol& symbol : binary.symbols().all()) {
    require(binary.function_start(symbol.start).value_or(0) <= symbol.start,
            "a function starts before its code");
    binary.file_at(symbol.start);
    binary.line_at(symbol.start);
  }
  binary.lines();
  require(std::ranges::is_sorted(binary.functions(), {}, &SourceFunction::entry),
          "functions are in order");
}

void check_text(const Bytes& text) {
  const std::string path = put_file("list", text);
  check_table(read_kallsyms(path));
  check_table(read_perf_map(path));
  demangle(as_text(text));
}

}  // namespace

std::vector<Bytes> seeds() {
  std::vector<Bytes> seeds;
  for (const std::string name : {"sample.so", "sample-ibt.so", "sample.debug", "stripped.so"}) {
    seeds.push_back(taken_apart(IPTNG_SAMPLES + name));
  }
  for (const std::string text :
       {"ffffffff81000000 T _text\nffffffffc0201000 t probe\t[module]\n",
        "7f0000001000 1a0 a method\r\n0x7f0000001100 0 another\n", "_ZZ4mainENKUliE_clEi",
        "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "_RNvCs1_4shop5price"}) {
    seeds.push_back(bytes_of(text));
  }
  return seeds;
}

void check(Input input) {
  const Bytes first = Input(input).part();
  if (as_text(first).starts_with(ELFMAG)) {
    check_binary(put_file("lib.so", put_together(input)));
  } else {
    check_text(first);
  }
}

}  // namespace iptng::fuzz
