// iptng script and iptng info on recordings of real programs, with perf as the judge.
#include <filesystem>
#include <functional>
#include <regex>

#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

Outcome iptng(const Recording& recording, Words arguments) {
  arguments.insert(arguments.begin(), {"/usr/bin/env", "HOME=/nonexistent", IPTNG_TOOL});
  arguments.insert(arguments.end(), {"-i", recording.file()});
  return run(arguments);
}

// The line in which the two first differ, from each. Whole listings are too long for a report.
std::pair<std::string, std::string> first_difference(const std::string& left,
                                                     const std::string& right) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
  const size_t start = same == 0 ? 0 : left.rfind('\n', same - 1) + 1;
  const auto line = [&](const std::string& text) {
    return text.substr(start, text.find('\n', start) - start + 1);
  };
  return {line(left), line(right)};
}

// perf asks addr2line, which in DWARF 5 names the main file for the first lines of an included one.
// The C library has such lines.
std::string without_source_names(const std::string& listing) {
  static const std::regex source_line("\n  [^ \n]+(:[1-9][0-9]*)\\b");
  return std::regex_replace(listing, source_line, "\n  FILE$1");
}

// perf 6.1 knows only a part of the PLT, and names that by the order of relocations. Where we name
// a stub, and perf a stub, `_init` or nothing, this puts our name into perf's listing.
std::string with_our_stubs(std::string theirs, const std::string& ours) {
  static const std::regex our_name(R"((\S+@plt|\.plt(\.got)?)\+0x\w+)");
  static const std::regex their_name(R"((\S*@plt|_init)\+0x\w+|\[unknown\])");
  const auto word_at = [](const std::string& text, size_t start) {
    return text.substr(start, text.find_first_of(" \n", start) - start);
  };
  std::string result;
  size_t at = 0;  // In `theirs`. In `ours` it is the size of the result.
  while (at < theirs.size() && result.size() < ours.size()) {
    const std::string their_word = word_at(theirs, at);
    const std::string our_word = word_at(ours, result.size());
    if (our_word != their_word &&
        !(std::regex_match(our_word, our_name) && std::regex_match(their_word, their_name))) {
      break;
    }
    at += their_word.size();
    result += our_word;
    if (at < theirs.size()) result += theirs[at++];
  }
  return result + theirs.erase(0, at);
}

template <class Filter = std::identity>
void check_as_perf(const Recording& recording, const Words& arguments, Filter filter = {}) {
  const std::string expected = filter(recording.perf(arguments));
  CAPTURE(arguments);
  REQUIRE_FALSE(expected.empty());
  const std::string actual = filter(iptng(recording, arguments).out);
  const auto [ours, theirs] = first_difference(actual, with_our_stubs(expected, actual));
  CHECK(ours == theirs);
}

bool has_line(const std::string& text, const std::string& pattern) {
  UNSCOPED_INFO(text);
  return std::regex_search(text, std::regex("(^|\n)" + pattern + "\n"));
}

TEST_CASE("script prints what perf prints of processes on several cpus") {
  const Recording recording({program("fork-exec")}, {"--per-cpu"});
  check_as_perf(recording, {"script"});
  check_as_perf(recording, {"script", "--itrace=be", "--ns", "-F", "+pid,+flags,+addr,+insn"});
  check_as_perf(recording, {"script", "--itrace=i10us", "-F", "+srcline,+insnlen"},
                without_source_names);

  const Outcome info = iptng(recording, {"info", "--strict", "--buffers"});
  CHECK(info.status == 0);
  CHECK(has_line(info.out, "Mode: +full, per cpu, with context switches"));
  CHECK(has_line(info.out, "Queues: 2"));
  CHECK(has_line(info.out, "Buffers of queue 1:"));
  CHECK(has_line(info.out, "  found +/.*/fork-exec"));
}

TEST_CASE("script finds the source lines that perf finds, in the files they stand in") {
  const Recording recording({program("includes")});
  const Words arguments = {"script", "--itrace=cr", "-F", "ip,srcline"};
  const std::string listing = iptng(recording, arguments).out;
  CHECK(listing.find("\n  included.h:4\n") != std::string::npos);
  CHECK(listing.find("\n  includes.c:4\n") != std::string::npos);
  check_as_perf(recording, arguments, without_source_names);
}

TEST_CASE("a binary that is gone or has changed is named, with what to do") {
  Scratch folder;
  const std::string copy = folder.path("mine");
  std::filesystem::copy_file(program("recursion"), copy);
  const Recording recording({copy});
  CHECK(iptng(recording, {"script", "--itrace=e", "--strict"}).status == 0);

  std::filesystem::remove(copy);
  check_as_perf(recording, {"script", "--itrace=cre", "-F", "tid,time,flags,ip,addr,dso"});
  const Outcome gone = iptng(recording, {"script", "--itrace=e", "--strict"});
  CHECK(gone.status == 1);
  CHECK(has_line(gone.err, ".*: [0-9]+ errors? in mine: not found; try --symfs."));
  CHECK(has_line(iptng(recording, {"info"}).out, "  missing +/.*/mine \\(build id [0-9a-f]+\\)"));

  std::filesystem::copy_file(program("signals"), copy);
  const Outcome changed = iptng(recording, {"script", "--itrace=e"});
  CHECK(changed.status == 0);
  CHECK(has_line(changed.err, ".* errors? in mine: it has changed since the recording .*"));
  const Outcome info = iptng(recording, {"info", "--strict"});
  CHECK(info.status == 1);
  CHECK(has_line(info.out, "  changed +/.*/mine \\(build id .* was recorded, but .*\\)"));
}

TEST_CASE("script decodes a file that is cut short as far as it goes") {
  const Recording recording({program("recursion")}, {"--psb-period", "256"});
  const Words arguments = {"script", "--itrace=b", "-F", "ip", "--strict"};
  const std::string whole = iptng(recording, arguments).out;
  std::filesystem::resize_file(recording.file(), std::filesystem::file_size(recording.file()) / 2);

  const Outcome cut = iptng(recording, arguments);
  CHECK(cut.status == 1);
  CHECK(has_line(cut.err, ".*cut short.*"));
  CHECK(cut.out.size() > 1000);
  CHECK(cut.out.size() < whole.size());
  CHECK(whole.starts_with(cut.out.substr(0, 1000)));
}

}  // namespace
}  // namespace iptng::test
