// iptng calls and iptng export, on a recording of hard-cases.cpp and on raw traces.
#include <filesystem>
#include <map>
#include <utility>

#include "tools/tool.hpp"

namespace iptng::test {
namespace {

using Catch::Matchers::StartsWith;

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

// As "main(t_f(t_g) t_h)": only the program's own functions, and a `|` between threads.
std::string outline(const std::string& tree) {
  std::string text;
  std::vector<size_t> open;
  const auto close = [&](size_t indent) {
    for (; !open.empty() && open.back() >= indent; open.pop_back()) {
      text.ends_with('(') ? text.pop_back() : text.push_back(')');
    }
  };
  for (const std::string& line : lines_of(tree)) {
    const size_t indent = line.find_first_not_of(' ');
    const std::string name = line.substr(indent, line.find(' ', indent) - indent);
    close(indent);
    if (indent == 0 && !text.empty()) text += " |";
    if (name != "main" && !name.starts_with("t_")) continue;
    text += (text.empty() || text.ends_with('(') ? "" : " ") + name + '(';
    open.push_back(indent);
  }
  close(0);
  return text;
}

// The text between `"key":` and the next comma.
std::string field(const std::string& event, const std::string& key) {
  const size_t start = event.find('"' + key + "\":") + key.size() + 3;
  return event.substr(start, event.find_first_of(",}", start) - start);
}

// main at 0x1000 calls f at 0x1010 twice, and f calls through a pointer.
class RawCalls : public Tool {
 public:
  RawCalls() {
    write("code", hex("e8 0b000000  e8 06000000  0f05  90909090"  // call f; call f; syscall
                      "90 ffd0 c3"                                // f: nop; call rax; ret
                      "90 90 c3"));                               // 0x1014: nop; nop; ret
    write("sections", "code:0:0:0x1000");
    trace(Trace().header(0x1000).tip(0x1014).tnt("tt").tip(0x1015).tnt("tt").pgd());
  }

  [[nodiscard]] Outcome run_raw(const std::string& arguments, const Setting& setting = {}) const {
    return run_line("iptng " + arguments + " --pt t.pt --sections sections", setting);
  }
};

}  // namespace

// One test case, since recording takes most of the time.
TEST_CASE_METHOD(Tool, "the calls of an optimised program") {
  std::string code = read_file(IPTNG_HARD_CASES);
  for (size_t at = 0; (at = code.find("odd_name", at)) != std::string::npos;) {
    code.replace(at, 8, "a;\"b\"\n\xff\\");
  }
  const std::string program = write("hard;cases", code);
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  REQUIRE(run({IPTNG_TOOLS_DIR "/iptng", "record", "-N", program}, {.folder = path("")}).status ==
          0);

  const std::string tree = output("iptng calls --strict");
  CHECK(lines_of(tree)[0].starts_with("hard;cases (pid "));
  CHECK(has(tree, " a;\"b\"?\xff\\ "));
  CHECK(outline(tree) ==
        "main(t_tail_call(t_leaf) t_library"
        " t_longjmp(t_dive(t_dive(t_dive)) t_after)"
        " t_exception(t_throw(t_throw(t_throw(t_leaf) t_leaf) t_leaf) t_after)"
        " t_signal(t_handler(t_leaf) t_after) t_exec)"
        " | t_thread(t_leaf)"
        " | t_exec main(t_after)");
  CHECK_FALSE(has(tree, "@plt"));
  CHECK_FALSE(has(tree, "[gap"));

  // The first call is bound lazily.
  const auto library = lines_of(output("iptng calls -f t_library --depth 2 --merge"));
  REQUIRE(library.size() == 4);
  CHECK_THAT(library[1], StartsWith("  t_library "));
  CHECK_THAT(library[3], StartsWith("    getppid "));
  CHECK(library[3].ends_with(" ns        2 calls"));

  const auto thread = lines_of(output("iptng calls --function t_thr*d --instructions"));
  REQUIRE(thread.size() == 3);
  CHECK(thread[0].ends_with("), durations in instructions"));
  const std::string tid = std::to_string(std::stoi(thread[0].substr(thread[0].find("tid ") + 4)));
  CHECK(outline(output("iptng calls --tid 1," + tid)) == "t_thread(t_leaf)");
  CHECK(outline(output("iptng calls -f t_exc* -f t_leaf -d 1 --min-duration 1us")) ==
        "t_exception");

  // The timeline has the calls of the tree, properly nested.
  std::map<std::string, std::vector<std::string>> stacks;
  std::map<std::string, double> times;
  size_t begun = 0;
  size_t wrong = 0;
  const std::string json = output("iptng export");
  for (const std::string& event : lines_of(json)) {
    const bool begins = event.starts_with(R"({"ph":"B")");
    if (!begins && !event.starts_with(R"({"ph":"E")")) continue;
    auto& stack = stacks[field(event, "tid")];
    const double time = std::stod(field(event, "ts"));
    wrong += size_t{time < std::exchange(times[field(event, "tid")], time)};
    if (begins) {
      ++begun;
      stack.push_back(field(event, "name"));
    } else if (!stack.empty() && stack.back() == field(event, "name")) {
      stack.pop_back();
    }
  }
  CHECK(wrong == 0);
  CHECK(begun + stacks.size() == lines_of(tree).size());
  for (const auto& [id, stack] : stacks) CHECK(stack.empty());
  CHECK(has(json, "\"name\":\"a;\\\"b\\\"\\n\xef\xbf\xbd\\\\\","));

  // Folded stacks account for every instruction.
  const std::string folded = output("iptng export --format folded --instructions");
  CHECK(has(folded, ";main;a:\"b\"?\xef\xbf\xbd\\ "));
  uint64_t instructions = 0;
  for (const std::string& line : lines_of(folded)) {
    wrong += size_t{!line.starts_with("hard:cases;")};
    instructions += std::stoull(line.substr(line.rfind(' ')));
  }
  CHECK(wrong == 0);
  CHECK(instructions == lines_of(output("iptng script --itrace=i1i -F ip")).size());
}

TEST_CASE_METHOD(RawCalls, "without timestamps, calls last for instructions") {
  const Outcome outcome = run_raw("calls");
  CHECK(outcome.out == R"(unknown thread, durations in instructions
  [unknown]                                                          14 insns
    0x1010                                                            6 insns
      0x1014                                                          3 insns
    0x1010                                                            5 insns
      0x1015                                                          2 insns
    [syscall]                                                         0 insns
)");
  CHECK(has(outcome.err, "the trace has no timestamps, so durations are instruction counts"));

  CHECK(run_raw("export --format folded").out ==
        "unknown;[unknown];0x1010;0x1014 3\n"
        "unknown;[unknown];0x1010;0x1015 2\n"
        "unknown;[unknown];0x1010 6\n"
        "unknown;[unknown] 3\n");

  CHECK(run_raw("export -f 0x1015 -o out.json").out.empty());
  CHECK(read_file(path("out.json")) == R"({"traceEvents":[
{"ph":"M","name":"process_name","pid":10000001,"tid":10000001,"args":{"name":"unknown"}},
{"ph":"M","name":"thread_name","pid":10000001,"tid":10000001,"args":{"name":"unknown"}},
{"ph":"B","ts":10,"name":"0x1015","pid":10000001,"tid":10000001},
{"ph":"E","ts":12,"name":"0x1015","pid":10000001,"tid":10000001}
],"displayTimeUnit":"ns","otherData":{"clock":"instructions, shown as microseconds"}}
)");
}

TEST_CASE_METHOD(RawCalls, "errors show as gaps, and fail a strict run") {
  trace(
      Trace().header(0x1000).tip(0x5000).tip(0x1013).tnt("t").tip(0x1014).ovf().fup(0x1015).pgd());
  const Outcome outcome = run_raw("calls --strict");
  CHECK(outcome.status == 1);
  CHECK(has(outcome.out, "\n      0x5000 "));
  CHECK(has(outcome.out, "\n        [gap: no code] "));
  CHECK(has(outcome.out, " [gap: overflow] "));
  CHECK(run_raw("calls").status == 0);
}

TEST_CASE_METHOD(RawCalls, "an empty result is explained, and is still a timeline") {
  const Outcome outcome = run_raw("export --function main");
  CHECK_THAT(outcome.out, StartsWith("{\"traceEvents\":[\n\n],"));
  CHECK(has(outcome.err, "no call matches the options"));
  trace(Trace().header({}));
  CHECK(has(run_raw("calls").err, "the trace has no branches"));
}

TEST_CASE_METHOD(RawCalls, "export says why it cannot write") {
  CHECK(has(run_raw("export -o t.pt").err, "t.pt is an input"));
  CHECK(has(run_raw("export -o no/such").err, "failed to write no/such"));
  CHECK(has(run_raw("export -o /dev/full").err, "No space left"));
  CHECK(run_raw("export --format svg").status == 2);
  CHECK(run_raw("calls --depth 0").status == 2);
  CHECK(run_raw("calls --min-duration 5parsecs").status == 2);
}

}  // namespace iptng::test
