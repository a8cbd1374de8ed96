// The symbols and DWARF of a binary, with its split units or its .gnu_debugdata, and lists of
// symbols in text.
#include <elf.h>
#include <lzma.h>

#include <filesystem>

#include "folder.hpp"
#include "symbols/demangle.hpp"
#include "symbols/elf_reader.hpp"
#include "symbols/function_map.hpp"

namespace iptng::fuzz {
namespace {

using namespace symbols;

void append(Bytes& to, std::span<const uint8_t> more) {
  to.insert(to.end(), more.begin(), more.end());
}

// An ELF file comes in parts: its header, its segments, and each section's header and contents.
// Offsets and sizes count from their true values, so that a section can grow, and can still lie.
std::vector<Bytes> taken_apart(const std::string& path) {
  const ElfFile file(path);
  Elf64_Ehdr header = file.header();
  header.e_shoff = header.e_shnum = 0;
  std::vector<Bytes> parts = {
      bytes_of(header), elf::read_bytes(path, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))};
  for (ElfFile::Section section : file.sections()) {
    section.header.sh_offset = section.header.sh_size = 0;
    parts.push_back(bytes_of(section.header));
    append(parts.emplace_back(), section.bytes());
  }
  return parts;
}

// A second file may follow, behind a section header of this type. It serves as the binary's .dwo
// and its .dwp, and is packed into any section that says so, since no mutation would pass xz's
// check.
constexpr uint32_t second_file_follows = 0x32323232;
constexpr std::string_view packs_second_file = "the second file";

Bytes packed(const Bytes& file) {
  Bytes bytes(lzma_stream_buffer_bound(file.size()));
  size_t size = 0;
  require(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, file.data(), file.size(),
                                  bytes.data(), &size, bytes.size()) == LZMA_OK,
          "xz packs a file");
  bytes.resize(size);
  return bytes;
}

// Stops behind the mark of a second file.
Bytes put_together(Input& input, const Bytes& second = {}) {
  auto header = input.value<Elf64_Ehdr>();
  Bytes file(sizeof header);
  append(file, input.part());

  Bytes sections;
  for (; !input.empty(); ++header.e_shnum) {
    auto section = input.value<Elf64_Shdr>();
    if (section.sh_type == second_file_follows) break;
    Bytes contents = input.part();
    if (as_text(contents) == packs_second_file && !second.empty()) contents = packed(second);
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
  FunctionMap functions(binary.symbols(), &binary);
  const auto check_place = [&](uint64_t place) {
    const FunctionMap::Span span = functions.at(place);
    require(span.start <= place && (place < span.end || place == UINT64_MAX),
            "a span holds its place");
    if (span.symbol != nullptr) functions.name(*span.symbol);
    binary.file_at(place);
    binary.frames_at(place);
  };
  for (const Symbol& symbol : binary.symbols().all()) check_place(symbol.start);
  for (const Extent& extent : binary.extents()) check_place(extent.start);
  for (const LineRow& row : binary.lines())
    require(row.start <= row.end, "a row ends behind its start");
  require(std::ranges::is_sorted(binary.functions(), {}, &SourceFunction::entry),
          "functions are in order");
}

void check_files(Input input) {
  Input first = input;
  put_together(input);
  const Bytes second = input.empty() ? Bytes() : put_together(input);
  for (const char* const name : {"lib.so.dwp", "split-4-first.dwo", "split-5-first.dwo"}) {
    put_file(name, second);
  }
  check_binary(put_file("lib.so", put_together(first, second)));
}

Bytes two_files(std::vector<Bytes> parts, const std::string& second) {
  Elf64_Shdr mark{};
  mark.sh_type = second_file_follows;
  parts.push_back(bytes_of(mark));
  for (const Bytes& part : taken_apart(second)) parts.push_back(part);
  return join(parts);
}

// The stripped sample, with its debug link turned into a .gnu_debugdata that has these contents.
std::vector<Bytes> with_debug_data(const Bytes& contents) {
  const char* const path = IPTNG_SAMPLES "stripped.so";
  const ElfFile file(path);
  const auto place_of = [&](std::string_view name) {
    return 3 + 2 * static_cast<size_t>(file.section(name) - file.sections().data());
  };
  std::vector<Bytes> parts = taken_apart(path);
  parts[place_of(".gnu_debuglink")] = contents;
  Bytes& names = parts[place_of(".shstrtab")];
  std::memcpy(&names.at(as_text(names).find(".gnu_debuglink")), ".gnu_debugdata",
              sizeof ".gnu_debugdata");
  return parts;
}

void check_text(const Bytes& text) {
  const std::string path = put_file("list", text);
  check_table(read_kallsyms(path));
  check_table(read_perf_map(path));
  without_template_arguments(demangle(as_text(text)));
  demangle(as_text(text), Detail::signature);
}

}  // namespace

std::vector<Bytes> seeds() {
  std::vector<Bytes> seeds;
  for (const std::string name :
       {"sample.so", "sample-ibt.so", "sample.debug", "stripped.so", "whole-4.so", "whole-5.so"}) {
    seeds.push_back(join(taken_apart(IPTNG_SAMPLES + name)));
  }
  for (const std::string version : {"4", "5"}) {
    const std::string split = IPTNG_SAMPLES "split-" + version;
    for (const std::string& units :
         {split + "-first.dwo", IPTNG_SAMPLES "package-" + version + ".dwp"}) {
      if (std::filesystem::exists(units))
        seeds.push_back(two_files(taken_apart(split + ".so"), units));
    }
  }
  const char* const debug_file = IPTNG_SAMPLES "sample.debug";
  seeds.push_back(two_files(with_debug_data(bytes_of(std::string(packs_second_file))), debug_file));
  seeds.push_back(join(with_debug_data(packed(elf::read_bytes(debug_file, 0, UINT64_MAX)))));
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
    check_files(input);
  } else {
    check_text(first);
  }
}

}  // namespace iptng::fuzz
