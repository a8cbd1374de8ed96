// Coroutines and crashes, on recordings of programs/tasks.c.
#include <regex>

#include "tools/tool.hpp"

namespace iptng::test {
namespace {

class Tasks : public Tool {
 public:
  void record(const std::string& way) { (void)shell("iptng record -qN " IPTNG_TASKS " " + way); }

  // The stacks of the program's own functions and of the marks, each with how often it was called.
  [[nodiscard]] std::string stacks() const {
    std::istringstream lines(run_line("iptng calls --merge -f t_* -f abort").out);
    std::vector<std::pair<ptrdiff_t, std::string>> open;
    std::string text = "\n";
    const std::regex call(R"(( +)(\S+|\[.*\]) +[\d.]+ \w+ +(\d+) calls?)");
    std::smatch match;
    for (std::string line; std::getline(lines, line);) {
      if (!std::regex_match(line, match, call)) continue;
      while (!open.empty() && open.back().first >= match.length(1)) open.pop_back();
      const std::string name = match[2];
      if (!name.starts_with("t_") && !name.starts_with("[un") && !name.starts_with("[killed"))
        continue;
      open.emplace_back(match.length(1), (open.empty() ? "" : open.back().second + ";") + name);
      text += open.back().second + " " + match.str(3) + "\n";
    }
    return text;
  }
};

TEST_CASE_METHOD(Tasks, "a task keeps its stack, and is never under the scheduler") {
  record(GENERATE("swapcontext", "longjmp"));
  CHECK(stacks() == R"(
t_schedule 1
t_reader 2
t_reader;t_read 8
t_reader;t_yield 8
t_writer 1
t_writer;t_write 4
t_writer;t_yield 4
)");

  // The three do the same work, so none has been charged for the others' turns.
  const Outcome tree = run_line("iptng calls --instructions -f t_reader -f t_writer -d 1");
  std::vector<int> durations;
  const std::regex duration(R"(task \d.*\n +t_\w+ +(\d+) insns)");
  for (std::sregex_iterator each(tree.out.begin(), tree.out.end(), duration);
       each != std::sregex_iterator(); ++each) {
    durations.push_back(std::stoi((*each)[1]));
  }
  REQUIRE(durations.size() == 3);
  CHECK(std::ranges::max(durations) == std::ranges::min(durations));
  CHECK(tree.err.find("could have gone to several tasks") != std::string::npos);

  // On a timeline each has a track, where its calls last until it is resumed.
  const auto count = [&](const std::string& pattern) {
    return shell("iptng export | grep -c '" + pattern + "'").out;
  };
  CHECK(count(R"("thread_name".*"tid":100000.*"tasks task [123]")") == "3\n");
  CHECK(count(R"("B".*"t_yield")") == "12\n");
  CHECK(count(R"("B".*"\[suspended\]")") == "24\n");
}

TEST_CASE_METHOD(Tasks,
                 "a function of the program's own is known to switch stacks after one turn") {
  record("assembly");
  CHECK(stacks() == R"(
t_schedule 1
t_schedule;t_reader 1
t_schedule;t_reader;t_read 1
t_schedule;t_reader;t_yield 1
t_writer 1
t_writer;t_write 4
t_writer;t_yield 4
t_reader 1
t_reader;t_read 7
t_reader;t_yield 7
)");
}

TEST_CASE_METHOD(Tasks, "a crash is shown where it happened") {
  const std::string crash =
      "\nt_yield 1\nt_yield;[unmapped address] 1\nt_yield;[unmapped address];[killed by a signal] "
      "1\n";
  record("null");
  CHECK(stacks() == crash);
  CHECK(run_line("iptng profile")
            .err.find("the program jumped to 0x0, where nothing can be mapped") !=
        std::string::npos);
  record("wild");
  CHECK(stacks() == crash);
  record("abort");
  CHECK(stacks() == "\n[killed by a signal] 1\n");
  record("return");
  CHECK(output("iptng calls").find("[killed") == std::string::npos);
}

}  // namespace
}  // namespace iptng::test
