#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"
#include "symbols/function_map.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;
using namespace symbols;

const char* const sample = IPTNG_SAMPLES "sample.so";

std::string name_at(const SymbolTable& table, uint64_t place) {
  const Symbol* const symbol = table.find(place);
  return symbol != nullptr ? fmt::format("{}+{:x}", symbol->name(), place - symbol->start) : "-";
}

uint64_t start_of(const SymbolTable& table, const std::string& name) {
  const auto found = std::ranges::find(table.all(), name, &Symbol::name);
  INFO(name);
  REQUIRE(found != table.all().end());
  return found->start;
}

// The name at the middle of each line of the sample's assembly.
std::string assembly_names(const SymbolTable& table) {
  std::string names;
  for (uint64_t line = 0; line < 8; ++line) {
    append(names, name_at(table, start_of(table, "sizeless") - 32 + 16 * line + 8));
  }
  return names;
}

std::string line_of(Binary& binary, const std::string& function) {
  const auto source = binary.line_at(start_of(binary.symbols(), function));
  return source ? fmt::format("{}:{}", fs::path(source->file).filename().c_str(), source->line)
                : "-";
}

// Asks for everything, and returns how many answers there were.
size_t use(Binary& binary) {
  return binary.symbols().all().size() + binary.perf_symbols().all().size() +
         binary.lines().size() + binary.functions().size() +
         size_t{binary.line_at(0x1120).has_value()} + size_t{binary.file_at(0x1120).has_value()} +
         binary.extents().size() + binary.build_id().size();
}

void install(const std::string& source, const fs::path& target) {
  fs::create_directories(target.parent_path());
  fs::copy_file(IPTNG_SAMPLES + source, target);
}

}  // namespace

TEST_CASE("aliases, labels and nested symbols have the names that a programmer expects") {
  Binary binary({sample});
  CHECK(assembly_names(binary.symbols()) ==
        "put+8 take+8 sizeless+8 outer+8 outer+18 outer+28 - last.cold+8");
  CHECK(name_at(binary.symbols(), start_of(binary.symbols(), "outer") + 36) == "inner+4");
}

TEST_CASE("the same symbols have perf's names") {
  CHECK(assembly_names(Binary({sample}).perf_symbols()) ==
        "first+8 take_alias+8 sizeless+8 outer+8 outer+18 - - last+8");
}

TEST_CASE("a PLT entry is named after the slot that it jumps through") {
  const bool is_ibt = GENERATE(false, true);
  Binary binary({is_ibt ? IPTNG_SAMPLES "sample-ibt.so" : sample});
  const uint64_t call = start_of(binary.symbols(), "calls_puts");
  const Bytes code = binary.bytes(call, 5);
  REQUIRE(code.size() == 5);
  int32_t distance = 0;
  std::copy_n(&code[1], 4, reinterpret_cast<uint8_t*>(&distance));
  const uint64_t target = call + 5 + static_cast<uint64_t>(distance);

  for (const SymbolTable* const table : {&binary.symbols(), &binary.perf_symbols()}) {
    CHECK(name_at(*table, target) == "puts@plt+0");
    CHECK(table->find(target)->kind == Symbol::Kind::stub);
    // It has the code for lazy binding, and for IBT that is all of it.
    const Symbol& plt = *table->find(start_of(*table, ".plt"));
    CHECK(plt.size == (is_ibt ? 48 : 16));
    CHECK(name_at(*table, plt.start + 15) == ".plt+f");
    CHECK(start_of(*table, "__cxa_finalize@plt") >= plt.end());
    CHECK(table->find(start_of(*table, "_init"))->end() <= plt.start);
  }
}

TEST_CASE("functions and lines come from the debug information") {
  Binary binary({sample});
  const uint64_t unused = start_of(binary.symbols(), "shop::unused");
  CHECK(line_of(binary, "shop::price") == "sample.cpp:6");
  CHECK(line_of(binary, "frame_dummy") == "-");
  CHECK(binary.file_at(start_of(binary.symbols(), "frame_dummy")) == "crtstuff.c");
  CHECK_FALSE(binary.file_at(start_of(binary.symbols(), "puts@plt")));
  CHECK(binary.offset_of(binary.address_of(unused).value_or(0)) == unused);

  const std::vector<const SourceFunction*> functions = binary.functions();
  REQUIRE(functions.size() == 2);
  CHECK(functions[1]->linkage_name == "_ZN4shop6unusedEi");
  CHECK(functions[1]->entry == unused);
  CHECK(functions[1]->declared.line == 8);
  CHECK(functions[1]->declared.file == "/source/sample.cpp");

  std::vector<uint32_t> lines;
  uint64_t end = unused;
  for (const LineRow& row : binary.lines()) {
    if (row.start < unused) continue;
    CHECK(row.start == std::exchange(end, row.end));
    if (lines.empty() || lines.back() != row.source.line) lines.push_back(row.source.line);
  }
  std::erase(lines, 11);  // GCC gives the closing brace a row, and Clang does not.
  CHECK(lines == std::vector<uint32_t>{8, 9, 10});
  CHECK(end >= binary.symbols().find(unused)->end());
}

TEST_CASE("a stripped library has its exported names, and the extents of its functions") {
  Scratch scratch;
  install("stripped.so", scratch.path("lib.so"));
  Binary binary({scratch.path("lib.so")});
  const uint64_t unused = start_of(binary.symbols(), "shop::unused");
  CHECK(assembly_names(binary.symbols()) == "put+8 - sizeless+8 outer+8 outer+18 outer+28 - -");
  const SymbolTable no_symbols;
  FunctionMap functions(no_symbols, &binary);
  CHECK(functions.at(unused + 5).entry == unused);
  CHECK_FALSE(functions.at(0).entry);
  CHECK_FALSE(functions.at(start_of(binary.symbols(), "outer")).entry);
  CHECK(binary.lines().empty());
}

TEST_CASE("a separate debug file is found by its link or its build id") {
  Scratch scratch;
  const std::string id = Binary({sample}).build_id();
  REQUIRE(id.size() >= 16);
  const std::string by_id = ".build-id/" + id.substr(0, 2) + '/' + id.substr(2);
  const std::string place = GENERATE_COPY(
      values<std::string>({"root/opt/sample.debug", "root/opt/.debug/sample.debug",
                           "root/usr/lib/debug/opt/sample.debug", "cache/" + by_id + "/debug",
                           "root/usr/lib/debug/" + by_id + ".debug"}));
  install("stripped.so", scratch.path("code"));
  const Location location{scratch.path("code"), "/opt/lib.so", scratch.path("root"),
                          scratch.path("cache")};
  INFO(place);

  SECTION("with the same build id") {
    install("sample.debug", scratch.path(place));
    Binary binary(location);
    CHECK(line_of(binary, "shop::price") == "sample.cpp:6");
    CHECK(assembly_names(binary.symbols()) == assembly_names(Binary({sample}).symbols()));
  }
  SECTION("but not with another") {
    install("sample-ibt.so", scratch.path(place));
    Binary binary(location);
    CHECK(line_of(binary, "shop::price") == "-");
  }
}

TEST_CASE("what is not an ELF file has no symbols") {
  Scratch scratch;
  REQUIRE(mkfifo(scratch.path("pipe").c_str(), 0600) == 0);
  Binary raw({scratch.write("raw", hex("90 90 c3"))});
  CHECK(use(raw) == 0);
  CHECK(raw.bytes(1, UINT64_MAX) == hex("90 c3"));
  CHECK(raw.bytes(3, 1).empty());
  for (const char* const name : {"missing", "pipe", ""}) {
    Binary binary({scratch.path(name)});
    CHECK(use(binary) == 0);
    CHECK(binary.bytes(0, 1).empty());
  }
}

TEST_CASE("a file that is cut short while in use keeps what has been read") {
  Scratch scratch;
  install("sample.so", scratch.path("lib.so"));
  Binary binary({scratch.path("lib.so")});
  CHECK(line_of(binary, "shop::price") == "sample.cpp:6");
  fs::resize_file(scratch.path("lib.so"), 100);
  CHECK(line_of(binary, "shop::unused") == "sample.cpp:8");
  CHECK(binary.perf_symbols().all().empty());
}

TEST_CASE("a damaged file gives fewer answers and no crash") {
  Scratch scratch;
  const std::string whole = read_file(sample);
  Binary intact({sample});
  const size_t all = use(intact);
  size_t harmed = 0;
  for (size_t at = 0; at + 8 <= whole.size(); at += 52) {
    if (whole.compare(at, 8, std::string(8, '\0')) == 0) continue;
    Binary binary({scratch.write("lib.so", std::string(whole).replace(at, 8, 8, '\xff'))});
    harmed += size_t{use(binary) < all};
  }
  CHECK(harmed > 10);
}

TEST_CASE("kallsyms lists the kernel and its modules") {
  Scratch scratch;
  const SymbolTable table = read_kallsyms(scratch.write("kallsyms",
                                                        "0000000000000000 T hidden\n"
                                                        "ffffffff81000000 T _text\n"
                                                        "ffffffff81000000 T startup_64\n"
                                                        "ffffffff81000040 r constant\n"
                                                        "nonsense\n"
                                                        "ffffffff81000080 W weak\n"
                                                        "ffffffffc0000000 t probe\t[driver]\n"));
  CHECK(name_at(table, 0) == "-");
  CHECK(name_at(table, 0xffffffff81000050) == "startup_64+50");
  CHECK(name_at(table, 0xffffffff81000080) == "weak+0");
  CHECK(name_at(table, 0xffffffffc0000fff) == "probe+fff");
  CHECK(name_at(table, 0xffffffffc0001000) == "-");
  CHECK(read_kallsyms(scratch.path("missing")).all().empty());
}

TEST_CASE("a JIT compiler's map may be saved in any way") {
  Scratch scratch;
  const std::string text =
      "\xef\xbb\xbf"
      "1000 10 JS:*f a.js:1\r\n\r\n\n0x20A0 0x8 g\n3000\n4000 1 " +
      std::string(100'000, 'x') + "\n5000 1 end";
  const SymbolTable table = read_perf_map(scratch.write("perf-1.map", text));
  CHECK(name_at(table, 0x100f) == "JS:*f a.js:1+f");
  CHECK(name_at(table, 0x1010) == "-");
  CHECK(name_at(table, 0x20a4) == "g+4");
  CHECK(name_at(table, 0x5000) == "end+0");
  CHECK(table.all().size() == 4);
}

}  // namespace iptng::test
