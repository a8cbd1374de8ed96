// How a record is made to fit the rules of lcov 2.
#include "analysis/counts/tracefile.hpp"

#include <sstream>

#include "support/catch.hpp"
#include "support/text.hpp"

namespace iptng::test {
namespace {

using analysis::counts::SourceFile;

// Without its frame and its totals.
std::string record_of(const SourceFile& file) {
  std::string text;
  append_record(text, "a.c", file);
  std::istringstream lines(text);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(',') != std::string::npos) append(kept, line);
  }
  return kept;
}

void add(SourceFile& file, const std::string& name, const SourceFile::Function& function) {
  file.functions[{name, function.line}] = function;
}

TEST_CASE("branches are left out where they contradict their line") {
  SourceFile file;
  file.lines = {{1, 5}, {2, 5}, {3, 0}, {4, 0}};
  file.branches = {{{1, 0}, {2, 3}}, {{1, 1}, {}}, {{2, 0}, {}}, {{3, 0}, {1, 0}}, {{4, 0}, {}}};
  CHECK(record_of(file) ==
        "BRDA:1,0,0,2 BRDA:1,0,1,3 BRDA:1,0,2,- BRDA:1,0,3,- BRDA:4,0,0,- BRDA:4,0,1,- "
        "DA:1,5 DA:2,5 DA:3,0 DA:4,0");
}

TEST_CASE("lambdas that were not called are listed with the function around them") {
  SourceFile file;
  add(file, "main", {1, 1, true});
  add(file, "one", {2, 0, false});
  add(file, "two", {3, 0, false});
  add(file, "unused", {6, 0, false});
  file.lines = {{1, 1}, {2, 0}, {3, 0}, {4, 1}, {6, 0}};
  CHECK(record_of(file) ==
        "FN:1,main FN:1,one FN:1,two FN:6,unused FNDA:1,main FNDA:0,one FNDA:0,two FNDA:0,unused "
        "DA:1,1 DA:2,0 DA:3,0 DA:4,1 DA:6,0");
}

TEST_CASE("a function in which the trace starts has been called") {
  SourceFile file;
  add(file, "main", {1, 0, true});
  add(file, "hoisted", {5, 0, true});
  file.lines = {{1, 0}, {2, 9}, {6, 0}};
  CHECK(record_of(file) ==
        "FN:5,hoisted FN:1,main FNDA:0,hoisted FNDA:1,main DA:1,0 DA:2,9 DA:5,0 DA:6,0");
}

TEST_CASE("a function that was called has a line that ran") {
  SourceFile file;
  add(file, "empty", {1, 3, true});
  add(file, "vanished", {4, 2, true});
  file.lines = {{4, 0}, {5, 0}};
  CHECK(record_of(file) ==
        "FN:1,empty FN:4,vanished FNDA:3,empty FNDA:2,vanished DA:1,3 DA:4,2 DA:5,0");
}

TEST_CASE("the names in a record are distinct, and have no comma") {
  SourceFile file;
  add(file, "f<int, long>", {1, 1, true});
  add(file, "f<int, long>", {2, 2, true});
  CHECK(record_of(file) ==
        "FN:1,f<int; long> FN:2,f<int; long>:2 FNDA:1,f<int; long> FNDA:2,f<int; long>:2 "
        "DA:1,1 DA:2,2");
}

}  // namespace
}  // namespace iptng::test
