// Symbol tables that no linker writes, put into a copy of the sample.
#include <elf.h>
#include <fmt/core.h>

#include <cstring>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "symbols/binary.hpp"

namespace iptng::test {
namespace {

using namespace symbols;

constexpr size_t function_count = 2000;

template <class Record>
Record record_at(const std::string& file, size_t offset) {
  Record record;
  std::memcpy(&record, &file.at(offset), sizeof record);
  return record;
}

// The sample, with a section of one-byte functions. They and their source file share one name.
std::string library_of_namesakes(const std::string& name) {
  std::string file = read_file(IPTNG_SAMPLES "sample.so");
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  const auto place = [&](size_t index) { return header.e_shoff + index * sizeof(Elf64_Shdr); };
  const auto section = [&](size_t index) { return record_at<Elf64_Shdr>(file, place(index)); };
  const auto replace = [&](size_t index, const void* bytes, size_t size) {
    Elf64_Shdr moved = section(index);
    moved.sh_offset = file.size();
    moved.sh_size = size;
    std::memcpy(&file[place(index)], &moved, sizeof moved);
    file.append(static_cast<const char*>(bytes), size);
  };

  Elf64_Section code = 0;
  while ((section(code).sh_flags & SHF_EXECINSTR) == 0) ++code;
  size_t table = 0;
  while (section(table).sh_type != SHT_SYMTAB) ++table;

  constexpr uint64_t address = 1 << 20;  // Past everything else.
  std::vector<Elf64_Sym> entries = {{1, STT_FILE, 0, SHN_ABS, 0, 0}};
  for (size_t index = 0; index < function_count; ++index) {
    entries.push_back({1, STT_FUNC, 0, code, address + index, 1});
  }
  const std::string instructions(address + function_count, '\xc3');
  const std::string strings = '\0' + name + '\0';
  replace(table, entries.data(), entries.size() * sizeof(Elf64_Sym));
  replace(section(table).sh_link, strings.data(), strings.size());
  replace(code, instructions.data(), instructions.size());
  return file;
}

}  // namespace

TEST_CASE("symbols that share a long name take memory in proportion to their file") {
  // f<A, B<A, A>, B<B<A, A>, B<A, A>>, ...> is 53 KB long.
  std::string mangled = "_Z1fI1A1BIS0_S0_E";
  for (const char part : std::string("23456789ABC"))
    mangled += fmt::format("S1_IS{0}_S{0}_E", part);
  const std::string name = GENERATE_COPY(mangled + "Evv", std::string(100'000, 'x'));

  Scratch scratch;
  Binary binary({scratch.write("lib.so", library_of_namesakes(name))});
  for (const SymbolTable* const table : {&binary.symbols(), &binary.perf_symbols()}) {
    size_t bytes = 0;
    for (const Symbol& symbol : table->all()) {
      bytes += symbol.name.size() + symbol.linkage_name.size();
    }
    CHECK(table->all().size() >= function_count);
    CHECK(bytes > 16 << 20);
    CHECK(bytes < 40 << 20);
  }
}

TEST_CASE("functions that share a long file name have it cut once the budget is spent") {
  Scratch scratch;
  const std::string name(100'000, 'x');
  Binary binary({scratch.write("lib.so", library_of_namesakes(name))});
  CHECK(binary.file_at(binary.symbols().all().back().start).value_or("").size() == 64);
}

}  // namespace iptng::test
