// DWARF that no compiler writes, put into a copy of the sample.
#include <fmt/core.h>
#include <sys/stat.h>

#include <map>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"
#include "symbols/binary.hpp"

namespace iptng::test {
namespace {

using namespace symbols;
using namespace std::string_literals;
using Sections = std::map<std::string, std::string>;

const char* const stripped = IPTNG_SAMPLES "stripped.so";
const char* const another_library = IPTNG_SAMPLES "sample-ibt.so";

// The forms of a string: in place, by its offset in another section, or by the index of that
// offset.
const char* const in_place = "08";
const char* const in_debug_str = "0e";
const char* const in_debug_line_str = "1f";
const char* const by_index = "25";
const char* const in_supplement = "a13e";

std::string raw(const std::string& digits) {
  const Bytes bytes = hex(digits);
  return {bytes.begin(), bytes.end()};
}

template <class Number>
std::string raw_number(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// A unit with one function, whose name comes last.
Sections function_named(const std::string& form, const std::string& name) {
  Binary binary({stripped});
  const uint64_t address = binary.address_of(binary.symbols().all().front().start).value_or(0);
  const std::string range = raw_number(address) + raw_number(uint64_t{1});
  const std::string version_4 = raw("0400 00000000 08");
  const std::string unit = version_4 + raw("01") + range + raw("02") + range + name;
  return {{".debug_abbrev", raw("01 11 01  1101 1207 0000"  // 1: a unit, with low and high pc.
                                "02 2e 00  1101 1207 03" +  // 2: a function, also with a name.
                                form +
                                "0000 00")},
          {".debug_info", raw_number(static_cast<uint32_t>(unit.size())) + unit}};
}

std::string write_library(Scratch& scratch, const std::string& name, const char* original,
                          const Sections& sections, const std::string& compression = "none") {
  const std::string path = scratch.path(name);
  std::vector<std::string> command = {IPTNG_OBJCOPY, "--strip-debug", original, path};
  for (const auto& [section, bytes] : sections) {
    command.push_back("--add-section=" + section + '=' + scratch.write(section, bytes));
  }
  REQUIRE(run(command).status == 0);
  REQUIRE(run({IPTNG_OBJCOPY, "--compress-debug-sections=" + compression, path}).status == 0);
  return path;
}

std::string name_of_function(const std::string& path) {
  Binary binary({path});
  const auto functions = binary.functions();
  return std::string(functions.empty() ? "-" : functions.front()->linkage_name);
}

// A unit of 16 bytes of code, and its line program with one file.
Sections lines_from(uint64_t address, const std::string& program) {
  const std::string unit = raw("0400 00000000 08  01") + raw_number(address) +
                           raw_number(uint64_t{16}) + raw("00000000");
  const std::string header =
      raw("01 01 01 fb 0e 0d  000101010100000001000001  00") + "a.c" + raw("00 000000  00");
  const std::string table =
      raw("0400") + raw_number(static_cast<uint32_t>(header.size())) + header + program;
  return {{".debug_abbrev", raw("01 11 00  1101 1207 1017 0000 00")},
          {".debug_info", raw_number(static_cast<uint32_t>(unit.size())) + unit},
          {".debug_line", raw_number(static_cast<uint32_t>(table.size())) + table}};
}

// A row for each of the addresses but the last, which is the end. Lines count up from `line`.
std::string sequence(uint8_t line, const std::vector<uint64_t>& addresses) {
  std::string program = raw("03") + raw_number(static_cast<uint8_t>(line - 1));
  for (const uint64_t address : addresses) {
    program += raw("00 09 02") + raw_number(address) + raw("01  03 01");
  }
  return program + raw("00 01 01");
}

}  // namespace

TEST_CASE("a string without an end stops where its section does") {
  Scratch scratch;
  const std::string name(200, 'x');  // Long enough to be worth compressing.
  const std::string compression = GENERATE("none", "zlib", "zlib-gnu");
  const auto [form, section] = GENERATE(table<std::string, std::string>({
      {in_place, ".debug_str"},
      {in_debug_str, ".debug_str"},
      {in_debug_line_str, ".debug_line_str"},
  }));
  CAPTURE(compression, form);

  Sections sections = function_named(form, form == in_place ? name : raw("00000000"));
  sections[section] = name;
  CHECK(name_of_function(write_library(scratch, "lib.so", stripped, sections, compression)) ==
        name);
}

TEST_CASE("a string that starts where its section ends is no name") {
  Scratch scratch;
  Sections sections = function_named(by_index, raw("00  00"));  // Index 0, and an end mark.
  sections[".debug_str"] = "price\0"s;
  const auto [offset, name] =
      GENERATE(table<std::string, std::string>({{"02", "ice"}, {"06", "-"}}));
  sections[".debug_str_offsets"] = raw(offset + "000000");
  CHECK(name_of_function(write_library(scratch, "lib.so", stripped, sections)) == name);
}

TEST_CASE("the lines of discarded code are dropped, though they reach into real code") {
  Scratch scratch;
  Binary original({stripped});
  const uint64_t offset = original.symbols().all().front().start;
  const uint64_t start = original.address_of(offset).value_or(0);
  const std::string kept = sequence(10, {start, start + 8, start + 16});
  const std::string other = GENERATE_COPY(
      sequence(50, {0, start + 4, start + 12, start + 99}),  // As GNU's linkers leave it,
      sequence(50, {UINT64_MAX, start + 4, start + 12}),     // and LLVM's.
      sequence(50, {start + 6, start + 2, start + 12}),      // Damaged.
      sequence(50, {start - 8, start}));                     // Its last row has no code.

  for (const std::string& program : {kept + other, other + kept}) {
    Binary binary({write_library(scratch, "lib.so", stripped, lines_from(start, program))});
    std::string rows;
    for (const LineRow& row : binary.lines()) {
      append(rows, fmt::format("{}-{} {}:{}", row.start - offset, row.end - offset, row.source.file,
                               row.source.line));
    }
    CHECK(rows == "0-8 a.c:10 8-16 a.c:11");
    CHECK(binary.line_at(offset + 5).value_or(SourceLine{}).line == 10);
  }
}

TEST_CASE("a discriminator holds for one row") {
  Scratch scratch;
  Binary original({stripped});
  const uint64_t offset = original.symbols().all().front().start;
  const uint64_t start = original.address_of(offset).value_or(0);
  const std::string program = raw("00 02 04 07") + sequence(10, {start, start + 8, start + 16});
  Binary binary({write_library(scratch, "lib.so", stripped, lines_from(start, program))});
  CHECK(binary.line_at(offset).value_or(SourceLine{}).discriminator == 7);
  CHECK(binary.line_at(offset + 8).value_or(SourceLine{}).discriminator == 0);
}

TEST_CASE("a supplement is read only if it is the right file") {
  Scratch scratch;
  Sections sections = function_named(in_supplement, raw("00000000"));
  sections[".gnu_debugaltlink"] =
      scratch.path("shared") + '\0' + raw(Binary({another_library}).build_id());
  const std::string library = write_library(scratch, "lib.so", stripped, sections);
  Sections shared = function_named(in_place, "\0"s);
  shared[".debug_str"] = "price";

  SECTION("with the build id of the link") {
    write_library(scratch, "shared", another_library, shared);
    CHECK(name_of_function(library) == "price");
  }
  SECTION("not with another") {
    write_library(scratch, "shared", stripped, shared);
    CHECK(name_of_function(library) == "-");
  }
  SECTION("and not from a pipe, which would block") {
    REQUIRE(mkfifo(scratch.path("shared").c_str(), 0600) == 0);
    CHECK(name_of_function(library) == "-");
  }
}

}  // namespace iptng::test
