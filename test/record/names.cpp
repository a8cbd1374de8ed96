// The functions that script, calls and profile name in recordings of real programs.
#include "record/workshop.hpp"

namespace iptng::test {
namespace {

const char* const shop = R"(
  #include <stdlib.h>
  #include <string.h>
  volatile int sink;
  #define KEPT __attribute__((noipa))
  KEPT void price(int count) { sink = count; }
  KEPT void price(double) { sink = 0; }
  KEPT __attribute__((cold)) void complain() { sink = 1; }
  KEPT void never() { sink = 2; }
  static inline void tiny(int count) { sink = 3 * count; }
  extern "C" KEPT void check(int count) {
    if (count % 4 == 3) complain();
    price(count);
    sink = 4;
  }
  extern "C" void __verify(int) __attribute__((alias("check")));
  int main(int count, char** words) {
    char* volatile copy = strdup(words[0]);
    free(copy);
    for (int round = 0; round < 8 * count; ++round) check(round);
    price(0.5);
    tiny(count);
  }
)";

TEST_CASE_METHOD(Workshop, "calls and profile have the same functions, with symbols and without") {
  write("shop.cpp", shop);
  shell("gcc -O2 -g -fcf-protection -Wl,-z,ibtplt shop.cpp -o shop; iptng record ./shop");
  REQUIRE(shell("nm shop").find(" check.cold\n") != std::string::npos);
  const auto merged = [&](const std::string& options) {
    return gather(shell("iptng calls --merge " + options), R"( +(\S+) .* (\d+) calls?)", 1, 2);
  };
  const auto profiled = [&] {
    return gather(shell("iptng profile"), R"( *\d+ +\S+% +(\d+)  (.+) \(shop\))", 2, 1);
  };

  const Numbers expected = {{"check", 8}, {"price(int)", 8}, {"complain", 2}};
  for (const std::string name : {"check", "__verify", "'__ver*'"})
    CHECK(merged("-f " + name) == expected);
  CHECK(merged("-f price") == Numbers{{"price(int)", 8}, {"price(double)", 1}});
  for (const std::string name : {"_Z5priced", "'price(double)'"}) {
    CHECK(merged("-f " + name) == Numbers{{"price(double)", 1}});
  }
  const Numbers rows = profiled();
  for (const auto& [name, calls] : expected) CHECK(rows.at(name) == calls);
  CHECK_FALSE(rows.contains("check.cold"));

  CHECK(gather(shell("iptng script --itrace=c -F ip,addr,sym"), R"(.* main => +\w+ (\S+@plt))",
               1) == Numbers{{"strdup@plt", 1}, {"free@plt", 1}});

  const auto says = [&](const std::string& name, const std::string& sentence) {
    const std::string text = attempt("iptng calls -f " + name).err;
    UNSCOPED_INFO(text);
    return text.find(sentence) != std::string::npos;
  };
  CHECK(says("chekc", "no function is named 'chekc'; the nearest that ran: check."));
  CHECK(says("'Price(long)'", "the nearest that ran: price(double), price(int)."));
  CHECK(says("never", "'never' is in shop, but is not called in the selected trace."));
  CHECK(shell("iptng calls -f tiny").find("\n  tiny (inlined) ") != std::string::npos);
  CHECK_FALSE(says("check --min-duration 1s", "'check'"));

  // The same functions, by their addresses.
  const auto nameless = [&](const std::string& symbol) {
    return "shop+0x" +
           shell("nm shop | sed -n 's/^0*\\(.*\\) T " + symbol + "$/\\1/p' | tr -d '\\n'");
  };
  const Numbers by_address = {
      {nameless("check"), 8}, {nameless("_Z5pricei"), 8}, {nameless("_Z8complainv"), 2}};
  const std::string check = nameless("check");
  shell("strip shop; rm -rf .debug");
  CHECK(merged("-f " + check) == by_address);
  const Numbers stripped = profiled();
  for (const auto& [name, calls] : by_address) CHECK(stripped.at(name) == calls);
  CHECK(says("main", "only exported functions have names in "));
}

}  // namespace
}  // namespace iptng::test
