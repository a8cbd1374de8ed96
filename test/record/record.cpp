#include <algorithm>

#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

// Between them, these have every option both on and off, with both kinds of queue.
std::vector<Words> modes() {
  return {{},
          {"--per-cpu", "--cyc", "--no-return-compression", "--psb-period", "256"},
#ifdef IPTNG_SLOW_TESTS
          {"--snapshot", "4K", "--cyc"},
          {"--snapshot", "4K", "--per-cpu"}
#endif
  };
}

bool is_snapshot(const Words& mode) { return std::ranges::count(mode, "--snapshot") != 0; }

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

bool ends_with(const Path& whole, const Path& end) {
  return end.size() <= whole.size() && std::equal(end.rbegin(), end.rend(), whole.rbegin());
}

void check_exact(const std::string& name) {
  const Path expected = engine_paths(program(name)).begin()->second;
  for (const Words& mode : modes()) {
    CAPTURE(name, mode);
    const Recording recording({program(name)}, mode);
    CHECK(recording.outcome.status == 0);
    CHECK(recording.outcome.err.empty());
    const auto paths = recording.paths();
    REQUIRE(paths.size() == 1);
    const Path& path = paths.begin()->second;
    const bool matches = ends_with(expected, path);
    CHECK(matches);
    CHECK(path.size() > 1000);
    CHECK((path.size() < expected.size()) == is_snapshot(mode));
  }
}

TEST_CASE("perf decodes the exact path through recursion") { check_exact("recursion"); }

TEST_CASE("perf decodes the exact path through generated code") { check_exact("generates"); }

TEST_CASE("each thread has its own path") {
  for (const Words& mode : modes()) {
    CAPTURE(mode);
    const Recording recording({program("threads")}, mode);
    CHECK(recording.outcome.status == 0);
    const auto paths = recording.paths();
    if (is_snapshot(mode)) {
      CHECK(!paths.empty());
      continue;
    }
    CHECK(paths.size() == 5);
    for (const auto& [tid, path] : paths) CHECK(path.size() > 250);
  }
}

TEST_CASE("a full buffer is reported, and recorded as lost data") {
  const Recording recording({program("recursion")}, {"--max-size", "8K"});
  CHECK(recording.outcome.status == 0);
  CHECK(has(recording.outcome.err, "Raise --max-size"));
  CHECK(std::filesystem::file_size(recording.file()) < 10 << 10);
  const std::string errors = recording.perf({"script", "--itrace=e"});
  CHECK(has(errors, "Lost trace data"));
  CHECK(std::ranges::count(errors, '\n') == 1);
}

TEST_CASE("what cannot be run or written is named") {
  const Recording missing({"no-such-command"});
  CHECK(missing.outcome.status == 127);
  CHECK(has(missing.outcome.err, "no-such-command: command not found"));
  CHECK(!std::filesystem::exists(missing.file()));

  CHECK(Recording({IPTNG_PROGRAMS}).outcome.status == 126);
  CHECK(Recording({program("recursion")}, {"--snapshot", "1"}).outcome.status == 2);

  const Scratch empty;
  const Outcome no_engine = run({"/usr/bin/env", "PATH=" + empty.path(""), IPTNG_TOOL, "record",
                                 "-o", empty.path("perf.data"), program("recursion")});
  CHECK(no_engine.status == 127);
  CHECK(has(no_engine.err, "Install the package valgrind"));

  const Outcome no_folder =
      run({IPTNG_TOOL, "record", "-o", empty.path("a/b"), program("recursion")});
  CHECK(no_folder.status == 1);
  CHECK(has(no_folder.err, "a/b: No such file or directory"));
}

#ifdef IPTNG_SLOW_TESTS

TEST_CASE("perf decodes the exact path through pointers") { check_exact("function-pointers"); }
TEST_CASE("perf decodes the exact path through longjmp") { check_exact("longjmp"); }
TEST_CASE("perf decodes the exact path through exceptions") { check_exact("exceptions"); }
TEST_CASE("perf decodes the exact path through signals") { check_exact("signals"); }
TEST_CASE("perf decodes the exact path through swapcontext") { check_exact("coroutines"); }
TEST_CASE("perf decodes the exact path through dlopen") { check_exact("dlopen"); }

TEST_CASE("perf decodes the exact path through fork and exec") {
  const auto expected = engine_paths(program("fork-exec"));
  REQUIRE(expected.size() == 2);
  for (const Words& mode : modes()) {
    CAPTURE(mode);
    const Recording recording({program("fork-exec")}, mode);
    CHECK(recording.outcome.status == 0);
    const auto paths = recording.paths();
    REQUIRE(paths.size() == 2);
    for (const auto& process : expected) {
      CHECK(std::ranges::any_of(paths, [&](const auto& thread) {
        return is_snapshot(mode) ? ends_with(process.second, thread.second)
                                 : ends_with(thread.second, process.second);
      }));
    }
  }
}

TEST_CASE("the trace goes up to a crash") {
  const Scratch folder;  // For the core dump, if any.
  for (const Words& mode : modes()) {
    CAPTURE(mode);
    const Recording recording({program("faults")}, mode, {.folder = folder.path("")});
    CHECK(recording.outcome.status == 128 + 11);
    CHECK(recording.paths(100).size() == 1);
    const std::string branches = recording.perf({"script", "--itrace=b", "-F", "flags,ip,sym"});
    const std::string last = branches.substr(branches.rfind("tr end"));
    CHECK(has(last, "async"));
    CHECK(has(last, "main"));
  }
}

TEST_CASE("input, output and status pass through") {
  const Recording recording({"sh", "-c", R"(read -r a; echo "$a"; echo "$0" >&2; exit 3)", "b c"},
                            {}, {.input = "hello\n"});
  CHECK(recording.outcome.status == 3);
  CHECK(recording.outcome.out == "hello\n");
  CHECK(recording.outcome.err == "b c\n");
}

TEST_CASE("an interrupt ends the command and leaves a valid file") {
  const Recording recording({"sh", "-c", "kill -INT $PPID; while :; do :; done"});
  CHECK(recording.outcome.status == 128 + 2);
  CHECK(recording.paths(1000).size() == 1);
}

TEST_CASE("the file describes its processes, files and clock") {
  const Recording recording({program("fork-exec")}, {"--per-cpu", "--cpus", "1"});
  const std::string text = recording.perf({"script", "--header", "--itrace=e", "--show-task-events",
                                           "--show-mmap-events", "--show-switch-events"});
  for (const char* part : {"virtual clock", "PERF_RECORD_COMM exec: fork-exec", "PERF_RECORD_MMAP2",
                           "PERF_RECORD_FORK", "PERF_RECORD_EXIT", "PERF_RECORD_SWITCH OUT"}) {
    CAPTURE(part);
    CHECK(has(text, part));
  }
  CHECK(has(recording.perf({"buildid-list"}), "libc.so"));
}

// To print each of their millions of instructions would take minutes. perf walks them all anyway.
TEST_CASE("perf decodes ls") {
  for (const Words& mode : modes()) {
    CAPTURE(mode);
    const Recording recording({"ls", "-l", "/etc"}, mode);
    CHECK(recording.outcome.status == 0);
    CHECK(recording.paths(1000).size() == 1);
  }
}

#endif

}  // namespace
}  // namespace iptng::test
