#include "analysis/calls/call_stack.hpp"

#include <fmt/core.h>

#include <map>

#include "analysis/calls/call_list.hpp"
#include "analysis/calls/path_tree.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

using namespace analysis::calls;
using Step = analysis::calls::Step;
using Gap = CallStack::Gap;
using Trap = CallStack::Trap;

// As "main(f g(h))", or with durations as "main:9(f:2 g:5(h:1))".
template <class Log>
std::string text_of(Log& log, bool with_durations) {
  constexpr bool is_sum = !std::same_as<Log, CallList>;
  std::string text;
  uint32_t depth = 0;
  log.replay([&](const Call& call) {
    if (call.depth > depth) {
      text += '(';
    } else if (!text.empty()) {
      text += std::string(depth - call.depth, ')') + ' ';
    }
    depth = call.depth;
    text += *call.name + (is_sum && call.count != 1 ? fmt::format("*{}", call.count) : "");
    if (with_durations) text += fmt::format(":{}", call.duration);
  });
  return text + std::string(depth, ')');
}

// A thread whose branches take one instruction each. A place is "f" for the entry of a function,
// and "f+N" for one inside it; calls and traps return to "f+1". Names that start with a digit have
// no symbol, and "?" is code of which nothing is known.
class Walk : CallLog {
 public:
  explicit Walk(const std::string& start, bool timed = false) : clock_(*this, timed) {
    if (!timed) resume(start);
  }

  Walk& call(const std::string& to) { return branch(to, &CallStack::call, inside_); }
  Walk& jump(const std::string& to) { return branch(to, &CallStack::jump, false); }
  Walk& jump_indirectly(const std::string& to) { return branch(to, &CallStack::jump, true); }
  Walk& ret(const std::string& to) { return branch(to, &CallStack::return_to); }
  Walk& iret(const std::string& to) { return branch(to, &CallStack::return_from_trap); }
  Walk& syscall(const std::string& to = "") { return trap(Trap::system_call, to); }
  Walk& interrupt(const std::string& to = "") { return trap(Trap::interrupt, to); }

  Walk& gap(Gap gap) {
    stack_.gap(gap);
    return *this;
  }
  Walk& resume(const std::string& at) {
    stack_.resume(go(at));
    return *this;
  }
  Walk& fall_into(const std::string& place) {
    go(place);
    return *this;
  }
  Walk& run(uint64_t instructions, uint64_t time = 0) {
    clock_.advance(instructions, time);
    return *this;
  }
  Walk& stop() {
    clock_.stop();
    return *this;
  }

  std::string tree(bool with_durations = false) {
    return text_of(finish().timeline_, with_durations);
  }
  std::string merged() { return text_of(finish().sum_, true); }

  PathBudget budget;

 private:
  void add(std::span<const Step> steps) override {
    timeline_.add(steps);
    paths_.add(steps);
  }

  Walk& finish() {
    stack_.cut();
    clock_.flush();
    return *this;
  }

  template <class Take, class... Rest>
  Walk& branch(const std::string& to, Take take, Rest... rest) {
    run(1);
    stack_.pass(here_);
    (stack_.*take)(go(to), rest...);
    return *this;
  }

  Walk& trap(Trap trap, const std::string& handler) {
    const uint64_t back = inside_;
    run(1);
    stack_.pass(here_);
    stack_.trap(trap, go(handler), back);
    return *this;
  }

  const CallStack::Target& go(const std::string& place) {
    if (place.empty()) return here_ = {};
    const size_t plus = place.find('+');
    const int offset = plus == std::string::npos ? 0 : std::stoi(place.substr(plus + 1));
    auto& [name, known] = *functions_.try_emplace(place.substr(0, plus)).first;
    if (known.name == nullptr) known = describe(name);

    const auto entry = reinterpret_cast<uint64_t>(&known);
    inside_ = entry + 1;
    here_ = {{.function = name == "?" ? nullptr : &known,
              .is_entry = offset == 0 && name != "?",
              .starts_program = place == "_start",
              .has_code = name != "missing"},
             entry + static_cast<uint64_t>(offset)};
    return here_;
  }

  Function describe(const std::string& name) {
    const bool is_named = std::isdigit(name[0]) == 0 && name != "missing";
    Function function{.name = &name, .has_symbol = is_named, .has_extent = is_named};
    if (name.ends_with("@plt")) {
      function.role = Function::Role::stub;
      function.target = &functions_.try_emplace(name.substr(0, name.find('@'))).first->first;
    }
    if (name == ".plt") function.role = Function::Role::lazy_stub;
    if (name == "rethrow") function.role = Function::Role::rethrower;
    return function;
  }

  Thread thread_;
  CallPages spool_;
  CallList timeline_{thread_, spool_};
  PathBudget sum_budget_;
  PathSum sum_{sum_budget_};
  PathLog paths_{budget,
                 [this](std::unique_ptr<PathTree> stretch) { sum_.add(std::move(stretch)); }};
  StepTimer clock_;
  CallStack stack_{clock_};
  std::map<std::string, Function> functions_;
  CallStack::Target here_;
  uint64_t inside_ = 0;
};

}  // namespace

TEST_CASE("calls nest, and last from the call to the return") {
  Walk walk("main");
  walk.call("f").run(5).call("f").ret("f+1").ret("main+1").call("g").ret("main+1");
  walk.call("f").ret("main+1").run(2);
  CHECK(walk.tree(true) == "main:15(f:8(f:1) g:1 f:1)");
  CHECK(walk.merged() == "main:15(f*2:9(f:1) g:1)");
}

TEST_CASE("a trace that starts deep in a stack shows the callers that it returns to") {
  Walk walk("leaf+5");
  walk.ret("f+5").call("g").ret("f+1").ret("f+7").ret("main+5").call("h");
  CHECK(walk.tree(true) == "main:6(f:5(f:4(leaf:1 g:1)) h:0)");
  CHECK(walk.merged() == "main*0:6(f*0:5(f*0:4(leaf*0:1 g:1)) h:0)");  // Only two were called.
}

TEST_CASE("a tail call is a callee that returns for both") {
  CHECK(Walk("main").call("f").jump("g").jump("h").ret("main+1").call("i").tree() ==
        "main(f(g(h)) i)");
  CHECK(Walk("main").call("f").fall_into("g+5").ret("main+1").tree() == "main(f(g))");
  CHECK(Walk("main").call("f").jump("g+5").jump("f+5").call("h").tree() == "main(f(g h))");
}

TEST_CASE("tail calls do not pile up") {
  CHECK(Walk("main").call("a").jump("b").jump("a").jump("b").ret("main+1").call("c").tree() ==
        "main(a(b) a(b) c)");
  Walk walk("a");
  for (const char letter : std::string_view("bcdefghijk")) walk.jump(std::string(1, letter));
  CHECK(walk.tree() == "a(b(c(d(e(f(g(h(i j k))))))))");
}

TEST_CASE("stubs are left out, and lazy binding comes before the function") {
  Walk walk("main");
  walk.call("puts@plt").jump(".plt").jump_indirectly("bind").call("find").ret("bind+1");
  walk.jump_indirectly("puts").jump("write").ret("main+1");
  walk.call("strlen@plt").jump_indirectly("0x100").call("0x200").ret("0x100+1").ret("main+1");
  CHECK(walk.tree() == "main(bind(find) puts(write) strlen(0x200))");
}

TEST_CASE("a retpoline is a jump") {
  CHECK(Walk("main").call("f").call("f+9").ret("g").ret("main+1").call("h").tree() ==
        "main(f(g) h)");
  CHECK(Walk("main").call("f").call("f+1").ret("main+1").tree() == "main(f)");
}

TEST_CASE("longjmp and exceptions leave several frames") {
  CHECK(Walk("main").call("f").call("longjmp").jump_indirectly("main+5").call("g").tree() ==
        "main(f(longjmp) g)");
  CHECK(Walk("main").call("f").call("throw").ret("main+5").call("g").tree() == "main(f(throw) g)");
  CHECK(Walk("f+5").call("longjmp").jump_indirectly("main+5").call("g").tree() ==
        "f(longjmp) main(g)");

  Walk walk("main");
  walk.call("f").call("f").call("throw").jump_indirectly("f+5").call("rethrow");
  CHECK(walk.jump_indirectly("f+5").call("g").tree() == "main(f(f(throw rethrow) g))");
}

TEST_CASE("a switch to another stack starts a new tree") {
  CHECK(Walk("main").call("swap").ret("task+5").call("f").tree() == "main(swap) task(f)");
}

TEST_CASE("a signal handler runs inside the visit to the kernel") {
  Walk walk("main");
  walk.interrupt().resume("handler").call("f").ret("handler+1").ret("restore").syscall();
  walk.resume("main+1").syscall().resume("main+-1").syscall().resume("main+1");
  CHECK(walk.tree() == "main([interrupt](handler(f) restore([syscall])) [syscall] [syscall])");

  CHECK(Walk("main").syscall().resume("handler").jump_indirectly("main+5").call("f").tree() ==
        "main([syscall](handler) f)");
}

TEST_CASE("the kernel's calls are shown if it is traced") {
  Walk walk("main");
  walk.syscall("entry").call("read").interrupt("irq").iret("read+1").ret("entry+1").iret("main+1");
  CHECK(walk.call("f").tree() == "main([syscall](entry(read([interrupt](irq)))) f)");

  CHECK(Walk("read+5").ret("entry+5").iret("main+5").tree() == "main(entry(read))");
  CHECK(Walk("entry").iret("").resume("?+5").tree() == "entry [unknown]");
  CHECK(Walk("main").syscall("entry").call("switch").ret("schedule+5").iret("main+1").tree() ==
        "main([syscall](entry(switch) schedule))");
}

TEST_CASE("a new program starts a new tree") {
  CHECK(Walk("main").call("exec").syscall().resume("_start").call("f").tree() ==
        "main(exec([syscall])) _start(f)");
  CHECK(Walk("loader").jump_indirectly("_start").tree() == "loader _start");
}

TEST_CASE("code that an address filter hides can call back") {
  Walk walk("main");
  walk.call("").resume("compare").ret("").resume("compare").ret("").resume("main+1").call("f");
  CHECK(walk.jump("").resume("main+1").tree() == "main([untraced](compare compare) f([untraced]))");
}

TEST_CASE("missing code hides its callees, and leaves its callers") {
  Walk walk("main");
  walk.call("f").call("missing").gap(Gap::no_code).resume("missing+5").gap(Gap::no_code);
  walk.resume("g").ret("missing+7").gap(Gap::no_code).resume("f+5").call("h");
  CHECK(walk.tree() == "main(f(missing([gap: no code](g) [gap: no code]) h))");

  // The decoder may find its way again much later.
  CHECK(Walk("main").call("missing").gap(Gap::no_code).resume("g+5").ret("main+5").tree() ==
        "main(missing([gap: no code])) main(g)");
}

TEST_CASE("a program that missing code has called keeps its own stack") {
  Walk walk("_start");
  walk.call("missing").gap(Gap::no_code).resume("main").call("f");
  walk.call("missing").gap(Gap::no_code).resume("f+1").call("g");
  CHECK(walk.tree() == "_start(missing([gap: no code](main(f(missing([gap: no code]) g)))))");
}

TEST_CASE("interrupts in missing code do not pile up") {
  Walk walk("?+5");
  for (int i = 0; i < 2; ++i) walk.gap(Gap::no_code).fall_into("?+5").interrupt("0x100");
  CHECK(walk.tree() ==
        "[unknown]([gap: no code]([unknown]([interrupt](0x100)) [unknown]([interrupt](0x100))))");
}

TEST_CASE("after any other gap the callers are found anew") {
  CHECK(Walk("main").call("f").gap(Gap::overflow).resume("g+5").ret("main+5").tree() ==
        "main(f([gap: overflow])) main(g)");
  CHECK(Walk("main").gap(Gap::undecodable).gap(Gap::lost).gap(Gap::lost).resume("g+5").tree() ==
        "main([gap: decode error]) [gap: lost trace] g");
}

TEST_CASE("without symbols, return addresses alone keep the stack") {
  Walk walk("?+5");
  walk.call("0x100").fall_into("?").call("0x200").fall_into("?").jump("?+7").ret("?+9");
  CHECK(walk.ret("?+1").call("0x300").tree() == "[unknown](0x100(0x200) 0x300)");
}

TEST_CASE("the time between two timestamps is shared out by instructions") {
  Walk walk("", true);
  walk.run(0, 1000).resume("main").run(9).call("f").run(19).ret("main+1").run(70, 1200);
  SECTION("to the end") { CHECK(walk.tree(true) == "main:200(f:40)"); }
  SECTION("but not the time in which the thread does not run") {
    walk.run(4).syscall().stop().run(0, 9000).resume("main+1").run(10);
    CHECK(walk.tree(true) == "main:8020(f:40 [syscall]:7790)");
  }
}

TEST_CASE("a call made of a push and a jump returns to its caller") {
  CHECK(Walk("main").call("f").jump("g").ret("f+5").call("h").ret("f+1").ret("main+1").tree() ==
        "main(f(g h))");
}

TEST_CASE("a retpoline inside its function stands for a call, also of that function") {
  Walk walk("f");
  walk.call("f+8").call("f+9").ret("g").ret("f+1").call("f+8").call("f+9").ret("f");
  CHECK(walk.tree() == "f(g f)");
}

TEST_CASE("a jump into the middle of another function is no call of it") {
  CHECK(Walk("main").call("f").jump("g+4").ret("main+1").merged() == "main:3(f:2(g*0:1))");
}

TEST_CASE("when there are too many paths, new ones count as part of their callers") {
  Walk walk("main");
  walk.budget.left = 2;
  walk.call("f").call("g").call("h").ret("main+1").call("g").ret("main+1").call("f").ret("main+1");
  CHECK(walk.merged() == "main:8(f*2:4)");
  CHECK(walk.budget.ran_out);
}

TEST_CASE("a stack that only grows is cut") {
  Walk walk("main");
  for (int depth = 0; depth < 100'000; ++depth) walk.call("f");
  CHECK(walk.call("g").tree().ends_with(")))) f(g)"));
}

TEST_CASE("a timeline that outgrows memory comes back from its file") {
  const std::string main = "main";
  const std::string leaf = "leaf";
  constexpr uint64_t count = 2'400'000;
  const Thread thread;
  CallPages spool;
  CallList timeline(thread, spool);
  using enum Step::Kind;
  for (uint64_t time = 0; time < 2 * count; time += 2) {
    timeline.add(std::array{Step{time, &leaf, enter}, Step{time + 1, nullptr, leave}});
  }
  timeline.add(std::array{Step{2 * count, &main, reveal}, Step{3 * count, nullptr, leave}});

  uint64_t right = 0;
  timeline.replay([&](const Call& call) {
    const bool is_main = call.name == &main && call.duration == 3 * count && right == 0;
    const bool is_next = call.depth == 1 && call.start == 2 * (right - 1) && call.duration == 1;
    if (is_main || is_next) ++right;
  });
  CHECK(right == count + 1);
}

}  // namespace iptng::test
