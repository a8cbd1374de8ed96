// The tools in bad surroundings, which a shell sets up.
#include <csignal>

#include "tool.hpp"

namespace iptng::test {
namespace {

class Surroundings : public Tool {
 public:
  // A loop at 1000 that prints more than a pipe holds, and then a visit to 11000 and back.
  Surroundings() {
    Bytes code = hex("74fe ffe0");
    code.resize(0x10000);
    code.push_back(0xc3);
    write("t.bin", code);
    write("sections.txt", "t.bin:0:0x10001:0x1000\n");
    Trace packets = Trace{}.header(0x1000);
    for (int i = 0; i < 2000; ++i) packets.tnt(std::string(47, 't'));
    trace(packets.tnt("n").tip(0x11000).tip(0x1002).header(0x1002).tip(0x77777).pgd());
  }
};

auto listings() {
  return Catch::Generators::values<std::string>({
      "ptxed --raw t.bin:0x1000 --pt t.pt",
      "iptng script --itrace=be -F ip,addr --sections sections.txt --pt t.pt",
  });
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE_METHOD(Surroundings, "a binary that is cut short in use is named, and decoding goes on") {
  const Outcome outcome =
      shell(GENERATE(listings()) + " | { read -r; truncate -s 4096 t.bin; tail -n 6; }");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 1);
  CHECK(has(outcome.err, "/t.bin was cut short while in use"));
  CHECK(has(outcome.out, "11000"));
  CHECK(has(outcome.out, "77777"));
}

TEST_CASE_METHOD(Surroundings, "a trace that is cut short in use is named") {
  const Outcome outcome =
      shell(GENERATE(listings()) + " | { read -r; truncate -s 0 t.pt; tail -n 1; }");
  CHECK(outcome.status == 1);
  CHECK(has(outcome.err, "/t.pt was cut short while in use"));
}

TEST_CASE_METHOD(Surroundings, "a binary that is deleted or replaced in use changes nothing") {
  const std::string tool = GENERATE(listings());
  const Outcome calm = shell(tool + " | tail -n 6");
  CHECK(shell(tool + " | { read -r; rm t.bin; echo new >t.bin; tail -n 6; }").out == calm.out);
  CHECK(has(calm.out, "11000"));
}

TEST_CASE_METHOD(Surroundings, "a closed pipe ends a tool, quietly unless SIGPIPE is ignored") {
  const std::string tool = GENERATE(listings());
  const Outcome quiet = shell(tool + " | true");
  CHECK(quiet.status == 128 + SIGPIPE);
  CHECK(quiet.err.empty());
  const Outcome told = shell("trap '' PIPE; " + tool + " | true");
  CHECK(told.status == 1);
  CHECK(has(told.err, "failed to write standard output: Broken pipe"));
}

TEST_CASE_METHOD(Surroundings, "a full disk ends a listing with a message") {
  const Outcome outcome = shell(GENERATE(listings()) + " >/dev/full");
  CHECK(outcome.status == 1);
  CHECK(has(outcome.err, "No space left on device"));
}

TEST_CASE_METHOD(Surroundings, "a tool with few descriptors works, or says so") {
  const std::string tool = GENERATE(listings());
  const std::string expected = shell(tool + " | cksum").out;
  for (int limit = 4; limit <= 7; ++limit) {
    const std::string limited = "(for n in {3..9}; do exec {n}>&-; done; ulimit -n " +
                                std::to_string(limit) + "; exec " + tool + ") | cksum";
    const Outcome outcome = shell(limited);
    INFO(limit << ": " << outcome.err);
    CHECK((outcome.out == expected || has(outcome.err, "Too many open files")));
  }
}

}  // namespace iptng::test
