// The options of iptng script that follow stacks, count cycles or filter, with perf as the judge.
#include "record/workshop.hpp"

namespace iptng::test {
namespace {

class Workers : public Workshop {
 public:
  Workers() {
    take("workers.c");
    shell(
        "gcc -g -static -nostdlib workers.c -o workers; iptng record -N --per-cpu --cyc ./workers");
  }

  // Each line, without its spaces.
  [[nodiscard]] Words listing(const std::string& options) const {
    return lines_of(
        shell("iptng script " + options + " | tr -s ' \\t' ' ' | sed 's/^ //; s/ $//'"));
  }
};

TEST_CASE_METHOD(Workers,
                 "script prints what perf prints, with stacks, cycles, filters and records") {
  write("names", "\xef\xbb\xbfjob\r\n\r\n depth_of \r\n");
  for (const std::string options :
       {"--call-trace", "--call-ret-trace -F+ipc", "--call-trace --time 1.000003,1.000006 -F+ip",
        "--insn-trace -F+srcline,+srccode --full-source-path", "--itrace=i0ns -F+ipc",
        "--itrace=Ai50ib -F+ipc,+addr", "--itrace=i100ig3p --stop-bt job", "--itrace=i100ig -F ip",
        "--itrace=i100il8 -F ip,brstack,dso", "--itrace=i100il8 -F ip,brstacksym",
        "--itrace=i100il4 -F ip,brstackinsnlen --max-blocks 2", "--itrace=bi20ips100",
        "--itrace=c --itrace=r --deltatime --ns",
        "--itrace=b -S job,depth_of -c workers --dsos workers --reltime",
        "--itrace=c -F+misc --show-task-events --show-mmap-events --show-switch-events",
        "--no-itrace --show-task-events"}) {
    CAPTURE(options);
    CHECK(shell("set -- " + options + "; '" IPTNG_PERF R"(' script -i perf.data "$@" >theirs
        test -s theirs; iptng script -j2 "$@" >ours; diff theirs ours | head -n 6; echo compared)") ==
          "compared\n");
  }
  shell("iptng record -N -o without-cyc ./workers");
  CHECK(shell("iptng script -i without-cyc --itrace=b -F ip,ipc") ==
        shell("'" IPTNG_PERF "' script -i without-cyc --itrace=b -F ip,ipc"));
  CHECK(listing("--itrace=b -S file://names") == listing("--itrace=b -S job,depth_of"));
}

TEST_CASE_METHOD(Workers, "script keeps to the purpose of options where perf does not") {
  const Words graph =
      listing("--call-ret-trace --graph-function job -C 0 -F-comm,-tid,-cpu,-time,-dso");
  CHECK(Words(graph.begin(), graph.begin() + 9) ==
        Words{"call job", "call depth_of", "return depth_of", "call add", "return add", "call add",
              "return add", "return job", "call job"});

  // perf takes the name for a hexadecimal address.
  CHECK(listing("--itrace=r -S add -F sym,ip").size() == 240);

  // The program is linked for 0x400000.
  const std::string branch = listing("--itrace=i100il1 -F brstackoff").front();
  CHECK(std::regex_replace(branch, std::regex("0x"), "0x40") ==
        listing("--itrace=i100il1 -F brstack").front());

  CHECK(listing("--itrace=c --reltime --time 0.000002,").size() > 100);
}

TEST_CASE_METHOD(Workers, "script has cycles, disassembly, inlined frames and a header") {
  const auto sum = [&](const std::string& options, const std::string& pattern) {
    return gather(shell("iptng script " + options), pattern, 1, 2).begin()->second;
  };
  CHECK(sum("--itrace=y0ns -F period", "() *(\\d+) *") ==
        sum("--itrace=i0ns -F ipc", "().*/(\\d+)\\) "));

  CHECK(listing("--insn-trace=disasm").front().ends_with("/workers) push %rbp"));
  CHECK(listing("--insn-trace --xed") == listing("--insn-trace=disasm"));

  const Numbers frames =
      gather(shell("iptng script --itrace=i1ig2 --inline -F ip,sym"), "\t *\\w+ (note .*|add)", 1);
  CHECK(frames.at("note (inlined)") % 240 == 0);
  CHECK(frames.at("add") > frames.at("note (inlined)"));

  CHECK(listing("--call-trace --json -C 0")[2].find(R"("depth":1,"callee_sym":"enter_kernel")") !=
        std::string::npos);
  CHECK(shell("iptng script --header-only").find("\n# cmdline : ./workers \n") !=
        std::string::npos);
}

TEST_CASE_METHOD(Workshop, "script refuses by name what it lacks of perf") {
  for (const std::string option : {"--dlfilter=x.so", "-D", "-s x.py", "--itrace=d"}) {
    const Outcome outcome = attempt("iptng script " + option);
    CAPTURE(option, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(outcome.err.find(" is not supported; ") != std::string::npos);
  }
}

}  // namespace
}  // namespace iptng::test
