// calls and profile count the same calls, in programs that do not keep to one plain stack.
#include "record/recording.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

#ifdef IPTNG_SLOW_TESTS

const char* const goroutines = R"(package main
import ("fmt"; "sync")
//go:noinline
func work(n int) int { if n < 2 { return n }; return work(n-1) + work(n-2) }
func main() {
  var all sync.WaitGroup
  results := make(chan int)
  for i := 0; i < 4; i++ {
    all.Add(1)
    go func() { defer all.Done(); defer func() { recover() }(); results <- work(5); panic("end") }()
  }
  go func() { all.Wait(); close(results) }()
  for each := range results { fmt.Println(each) }
})";

const char* const panics = R"(
#[no_mangle] #[inline(never)]
pub fn work(n: u32) -> u32 { if n % 3 == 0 { panic!("{n}") } n }
fn main() {
  let threads: Vec<_> = (0..3).map(|_| std::thread::spawn(|| {
    (0..20).filter_map(|n| std::panic::catch_unwind(|| work(n)).ok()).sum::<u32>()
  })).collect();
  for each in threads { println!("{}", each.join().unwrap()); }
})";

const char* const exceptions = R"(
#include <map>
#include <stdexcept>
#include <string>
extern "C" __attribute__((noipa)) int work(int n) {
  std::map<std::string, int> seen = {{std::to_string(n), n}};
  if (n % 3 == 0) throw std::runtime_error("a third");
  return seen.at(std::to_string(n + n % 2));
}
int main() {
  for (int n = 0; n < 60; ++n) {
    try {
      try { work(n); } catch (const std::out_of_range&) { throw; }
    } catch (const std::exception&) {}
  }
})";

// A stub of the PLT is no function, and only the profile lists it.
TEST_CASE_METHOD(Workplace, "every function has as many calls in the call tree as in the profile") {
  const auto [file, source, compile] = GENERATE(table<std::string, std::string, std::string>({
      {"main.go", goroutines, "GOCACHE=$PWD/cache go build -o prog"},
      {"main.rs", panics, "/usr/bin/rustc --edition 2021 -O -g -o prog"},
      {"main.cpp", exceptions, "g++ -O2 -g -o prog"},
  }));
  CAPTURE(file);
  write(file, source);
  output(compile + ' ' + file + R"sh(
    RUST_BACKTRACE=0 iptng record -N ./prog >/dev/null
    sum() { awk -F '\t' '$2 { n[$1] += $2 } END { for (f in n) print f, n[f] }' | sort; }
    iptng calls --strict --merge | sed -nE 's/^ +(.*[^ ]) +[0-9.]+ [mun]?s +([0-9,]+) calls?$/\1\t\2/p' |
      sed -E ':a; s/(\t.*),/\1/; ta; s/^\[[0-9]+\] //' | grep -v '^\[[a-z ]*\]' | sum >merged
    iptng profile | sed -nE 's/^ *[0-9]+ +[0-9.]+% +([0-9]+)  (.*) \([^ ]+\)$/\2\t\1/p' |
      grep -Ev '@plt\s|^\.plt' | sum >profiled)sh");
  const std::string differences = output("diff merged profiled || true");
  CAPTURE(differences);
  CHECK(differences.empty());
  CHECK(output("grep -E '^(main\\.)?work ' merged | cut -d ' ' -f 2") == "60\n");
  CHECK(std::stoi(output("wc -l <merged")) > 100);
}

#endif

}  // namespace
}  // namespace iptng::test
