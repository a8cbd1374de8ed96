// How names are demangled, and the bounds on their length.
#include <elf.h>
#include <fmt/core.h>

#include <cstring>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "symbols/binary.hpp"
#include "symbols/demangle.hpp"

namespace iptng::test {
namespace {

using namespace symbols;

constexpr size_t function_count = 2000;

// f<A, B<A, A>, B<B<A, A>, B<A, A>>, ...>: each argument holds the one before it twice.
std::string doubled(std::string_view earlier_arguments) {
  std::string name = "_Z1fI1A1BIS0_S0_E";
  for (const char argument : earlier_arguments) name += fmt::format("S1_IS{0}_S{0}_E", argument);
  return name + "Evv";
}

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

TEST_CASE("names are demangled without return type and parameters") {
  const auto [linkage_name, name] = GENERATE(table<std::string, std::string>({
      {"main", "main"},
      {"_Znonsense", "_Znonsense"},
      {"_ZNK3foo3barEv.isra.0", "foo::bar"},
      {"_ZN3foo3barIiEEvT_@@V1", "foo::bar<int>"},
      {"_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f"},
      {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
      {"_ZZ1fiE5count", "f(int)::count"},
      {"_ZltIiEbT_S0_", "operator< <int>"},
      {"_Z1fIXadL_Zls1AiEEEvv", "f<&(operator<<(A, int))>"},
      {"_Z1fIiEPFivEv", "f<int>"},
      {"_Z1fIiERA3_iv", "f<int>"},
      {"_ZThn8_N3foo3barEv", "non-virtual thunk to foo::bar()"},
      {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place<u8>"},
      {"_ZN26_$LT$a..B$u20$as$u20$C$GT$1f17h0123456789abcdefE.llvm.1", "<a::B as C>::f"},
      {"_RNvCs1_4shop5price", "shop::price"},
  }));
  CHECK(demangle(linkage_name) == name);
}

TEST_CASE("a name that would be gigabytes long stays mangled") {
  CHECK(demangle(doubled("2")) == "f<A, B<A, A>, B<B<A, A>, B<A, A> > >");
  const std::string huge = doubled("23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  CHECK(demangle(huge) == huge);
}

TEST_CASE("a name that would keep the demangler busy without end stays mangled") {
  // A pack expansion of B<B<B<A, A>, B<A, A>>, ...>, in which it searches for the pack.
  std::string type = "1A";
  for (const char before : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    type = fmt::format("{}I{}S{}_E", before == 'Y' ? "1B" : "S0_", type, before);
  }
  // A conversion operator, in which it tries two readings of each "T_I".
  std::string conversion = "i";
  for (int level = 0; level < 60; ++level) conversion = fmt::format("T_I{}E", conversion);

  // The last is Rust's, with a function type that has 62^10 lifetimes.
  for (const std::string& name : {"_Z1fIDp" + type + "Evv", "_ZN1Acv" + conversion + "Ev",
                                  std::string("_RNvMINtC1a1bFGzzzzzzzzzz_EuEu1f")}) {
    CHECK(demangle(name) == name);
    CHECK(demangle(name, Detail::signature) == name);
  }
  CHECK(demangle("_RNvMINtC1a1bFG_EuEu1f") == "<()>::f");

  // After a few of them, a file has spent its time.
  Scratch scratch;
  Binary binary({scratch.write("lib.so", library_of_namesakes("_ZN1Acv" + conversion + "Ev"))});
  const auto is_cut = [](const Symbol& symbol) { return symbol.name().size() == 64; };
  CHECK(std::ranges::count_if(binary.symbols().all(), is_cut) > 1900);
}

TEST_CASE("a name can be had with parameters, or without template arguments") {
  CHECK(demangle("_ZNK3foo3barIiEEvT_.isra.0", Detail::signature) == "foo::bar<int>(int) const");
  CHECK(without_template_arguments("a<b<c>, d>::get[abi:cxx11]<int>") == "a::get");
  CHECK(without_template_arguments("a<int>::operator<< <int>") == "a::operator<<");
  CHECK(without_template_arguments("a<int>::operator->") == "a::operator->");
  CHECK(without_template_arguments("<a::B as C>::f::<u8>") == "<a::B as C>::f");
}

TEST_CASE("symbols that share a long name take memory in proportion to their file") {
  // The first is 53 KB long once it is demangled.
  const std::string name = GENERATE(doubled("23456789ABC"), std::string(100'000, 'x'));

  Scratch scratch;
  Binary binary({scratch.write("lib.so", library_of_namesakes(name))});
  for (const SymbolTable* const table : {&binary.symbols(), &binary.perf_symbols()}) {
    size_t bytes = 0;
    for (const Symbol& symbol : table->all()) {
      bytes += symbol.name().size() + symbol.linkage_name.size();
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
