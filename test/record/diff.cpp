// iptng diff.
#include "record/workshop.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Workshop,
                 "two runs part at the branch on their input, wherever they were loaded") {
  write("checks.c", R"(volatile int sink;
void check(int value, int limit) {
  if (value == limit)
    sink = 1;
}
void later(int limit) { for (int turn = 0; turn < limit % 10; ++turn) ++sink; }
int main(int argc, char** argv) {
  for (int value = 0; value < 5000; ++value) check(value, argc * 1501);
  later(argc);
  return 0;
})");
  // Run by the dynamic linker, a program is loaded elsewhere.
  shell(
      "gcc -g checks.c -o checks; iptng record -N -o a ./checks x; iptng record -N -o b ./checks x "
      "y;"
      "iptng record -N -o moved /lib64/ld-linux-x86-64.so.2 ./checks longer");
  const auto address_in = [&](const std::string& run) {
    return shell("iptng script -S main -F ip -i " + run + " | tail -n 1");
  };
  REQUIRE(address_in("a") != address_in("moved"));
  CHECK(shell("iptng diff a moved").starts_with("The runs take the same path"));

  const std::string text = shell("iptng diff moved b");
  CHECK_THAT(text, Contains("\n  check at checks.c:3 (checks+0x"));
  CHECK_THAT(text,
             Contains("3 |   if (value == limit)\n\nmoved goes on to\n  check at checks.c:4 "));
  CHECK_THAT(text, Contains("\nb branches to\n  check at checks.c:5 "));
  CHECK_THAT(text, Contains("\n  main at checks.c:8 "));
  CHECK(shell("iptng diff -j3 moved b") == text);

  CHECK_THAT(shell("iptng diff a b -f later --json"), Contains(R"("stack":[{"function":"later",)"));
  CHECK_THAT(attempt("iptng diff a b -f nowhere").err, Contains("a has no branches to compare"));
  CHECK(gather(shell("iptng diff a b --profile"), " *\\+(\\d+) .*  (later|check) \\(checks\\)",
               2) == Numbers{{"later", 1}});

  shell("gcc -g -O1 checks.c -o other; iptng record -N -o c ./other");
  CHECK_THAT(attempt("iptng diff a c").err, Contains("the runs are of different builds"));
  CHECK_THAT(attempt("iptng diff a b -o b").err, Contains("b is an input"));
}

TEST_CASE_METHOD(Workshop, "a good and a damaged input to gzip part where their listings do") {
  shell(
      "seq 3000 | gzip >good.gz; cp good.gz bad.gz; printf xx | dd of=bad.gz bs=1 seek=2000 "
      "conv=notrunc;"
      "iptng record -N -o good -- gzip -t <good.gz; ! iptng record -N -o bad -- gzip -t <bad.gz");
  const auto sources_in = [&](const std::string& run) {
    return lines_of(shell("iptng script --itrace=b -F ip --dsos gzip -i " + run));
  };
  const Words good = sources_in("good");
  const Words bad = sources_in("bad");
  const auto [ours, theirs] = std::ranges::mismatch(good, bad);
  REQUIRE(ours - good.begin() > 5000);
  const std::string earlier = std::min(*ours, *theirs);

  // The load address is a multiple of a page.
  CHECK(lines_of(shell("iptng diff good bad"))
            .at(1)
            .ends_with(earlier.substr(earlier.size() - 3) + ')'));
}

}  // namespace
}  // namespace iptng::test
