// Profiles for compilers and viewers, as their real consumers read them.
#include <fmt/core.h>

#include "record/workshop.hpp"

namespace iptng::test {
namespace {

using Catch::Contains;

class Profiles : public Workshop {
 public:
  Profiles() {
    take("machine.c");
    take("shapes.cpp");
  }

  void record(const std::string& compile) const {
    shell(compile + " -o program; iptng record -N ./program");
  }

  [[nodiscard]] std::string total() const {
    return shell("iptng profile | awk 'END { printf $1 }'");
  }
};

TEST_CASE_METHOD(Profiles, "a binary that lacks what a format needs is named, with the flag") {
  record("gcc -O2 machine.c");
  for (const auto& [format, flag] :
       {std::pair("llvm", "build it with -g"), {"gcc", "build it with -g"}, {"bolt", "-Wl,-q"}}) {
    const Outcome outcome = attempt(std::string("iptng profile -o out --format ") + format);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("/program has no ") && Contains(flag));
  }
  CHECK_FALSE(std::filesystem::exists(path("out")));
  CHECK_THAT(attempt("iptng profile --format llvm --binary nothing").err,
             Contains("nothing has not run"));
  CHECK_THAT(attempt("iptng profile --shard 1/1 -o shard; gcc machine.c -o program; iptng merge "
                     "shard --format llvm --binary program")
                 .err,
             Contains("is another build"));
}

TEST_CASE_METHOD(Profiles, "runs at different addresses are merged into one profile") {
  record("gcc -O2 -g -Wl,-q machine.c");
  shell(
      "mkdir far; cp program far/copy; iptng record -N -o moved /lib64/ld-linux-x86-64.so.2 "
      "far/copy; rm -r far;"
      "for part in 1 2; do iptng profile --shard $part/2 -o $part.shard; done");
  for (const std::string format : {"llvm", "gcc", "bolt"}) {
    CHECK(shell("iptng merge 1.shard 2.shard --format " + format) ==
          shell("iptng profile --format " + format));
  }
  shell("mkdir far; cp program far/copy; iptng profile -i moved --shard 1/1 -o 3.shard; rm -r far");
  CHECK_THAT(shell("iptng merge *.shard --format llvm --binary program"),
             Contains(" hot_handler:3800 cold_handler:200\n"));
}

TEST_CASE_METHOD(Profiles, "inclusive counts are those of the call tree") {
  record("gcc -O1 -g -static machine.c");
  const std::string json = shell("iptng profile --inclusive --json");
  const auto column = [&](const std::string& key) {
    return gather(json, R"re(.*"name": "(main|step)".*")re" + key + R"re(": (\d+).*)re", 1, 2);
  };
  const auto tree = [&](const std::string& options) {
    return gather(shell("iptng calls -m --json " + options),
                  R"re(.*"name":"(main|step)".*"duration":(\d+).*)re", 1, 2);
  };
  CHECK(column("inclusive") == tree("--instructions"));
  CHECK(column("inclusive_time") == tree(""));
  CHECK(column("calls") == Numbers{{"main", 1}, {"step", 2000}});
  CHECK(column("instructions") ==
        gather(shell("iptng profile"), " *(\\d+) .*  (main|step) \\(program\\)", 2, 1));
}

TEST_CASE_METHOD(Profiles, "callgrind_annotate gives our totals") {
  record("gcc -O2 -g -static machine.c");
  shell("iptng profile -o out.callgrind");
  const auto annotated = [&](const std::string& options) {
    return gather(shell("callgrind_annotate --auto=no --show-percs=no --show=Ir " + options +
                        " out.callgrind | tr -d ,"),
                  " *(\\d+) +(?:\\S+:)?(PROGRAM TOTALS|main|step)( .*)?", 2, 1);
  };
  Numbers own = gather(shell("iptng profile"), R"re( *(\d+) .*  (main|step) \(program\))re", 2, 1);
  own["PROGRAM TOTALS"] = std::stoull(total());
  CHECK(annotated("") == own);
  CHECK(annotated("--inclusive=yes").at("step") ==
        gather(shell("iptng calls -m -f step --instructions"), "  (step) +(\\d+) .*", 1, 2)
            .at("step"));
}

#ifdef IPTNG_SLOW_TESTS

// llvm-profgen's unsymbolized profile, from each branch in a listing.
std::string ranges_and_branches(const std::string& listing) {
  Numbers ranges;
  Numbers branches;
  std::istringstream lines(listing);
  std::string start;
  for (std::string from, source, arrow, to, target;
       lines >> from >> source >> arrow >> to >> target;) {
    const bool is_from_program = source.ends_with("/program)");
    if (is_from_program && !start.empty()) ++ranges[fmt::format("{}-{}", start, from)];
    start = target.ends_with("/program)") ? to : "";
    if (!start.empty()) ++branches[fmt::format("{}->{}", is_from_program ? from : "0", to)];
  }
  std::string text;
  for (const Numbers& table : {ranges, branches}) {
    text += fmt::format("{}\n", table.size());
    for (const auto& [ends, count] : table) text += fmt::format("{}:{}\n", ends, count);
  }
  return text;
}

TEST_CASE_METHOD(Profiles, "the LLVM profile is that of llvm-profgen") {
  const std::string compile =
      GENERATE("clang -fdebug-info-for-profiling machine.c",
               "clang++ -fdebug-info-for-profiling shapes.cpp", "g++ shapes.cpp");
  record(compile + " -O2 -g -no-pie");
  write("ranges", ranges_and_branches(shell("iptng script --itrace=b -F ip,addr,dso")));
  shell(
      "llvm-profgen-19 --binary=program --unsymbolized-profile=ranges --use-offset=0 --format=text "
      "--output=theirs");
  CHECK(shell("iptng profile --format llvm") == read_file(path("theirs")));
}

// The commands of docs/optimising.md that come behind this heading.
std::string commands_under(const std::string& heading) {
  const std::string page = read_file(IPTNG_DOCS "/optimising.md");
  const size_t start = page.find("```sh\n", page.find("\n## " + heading + '\n')) + 6;
  return page.substr(start, page.find("```", start) - start);
}

TEST_CASE_METHOD(Profiles, "the manual's commands optimise a program with Clang, GCC and BOLT") {
  shell("cp machine.c app.c");
  const std::string answer = shell("gcc app.c -o plain; ./plain");
  for (const std::string heading : {"Clang", "GCC", "BOLT", "Many runs"}) {
    CAPTURE(heading);
    const std::string said = shell("rm -f app-fast; exec 2>&1; " + commands_under(heading));
    CHECK(shell("./app-fast") == answer);
    if (heading == "BOLT")
      CHECK_THAT(said, Contains("traces mismatching disassembled function contents: 0"));
  }
  CHECK_THAT(
      shell("clang -O2 -g -fprofile-sample-use=app.prof -Rpass=pgo-icall-prom -c app.c 2>&1"),
      Contains("Promote indirect call to hot_handler with count "));
  CHECK_THAT(shell("gcc -O2 -g -fauto-profile=app.afdo -fdump-ipa-afdo-blocks-details -c app.c; "
                   "cat app.c.*.afdo"),
             Contains("count:2000 (auto FDO)") && Contains("=> hot_handler"));
}

TEST_CASE_METHOD(Profiles, "pprof gives our totals, lines and inlined frames") {
  record("gcc -O2 -g -static machine.c");
  shell("iptng profile -o out.pb.gz; gzip -t out.pb.gz");
  const std::string top = shell("go tool pprof -top out.pb.gz");
  CHECK_THAT(top, Contains(" of " + total() + " total"));
  CHECK(gather(top, " *(\\d+) .*%  (main|step|mix)( \\(inline\\))?", 2, 1) ==
        gather(shell("iptng profile --inline"), " *(\\d+) .*  (main|step|mix) \\(.*", 2, 1));
  CHECK_THAT(shell("go tool pprof -top -lines -sample_index=time out.pb.gz"),
             Contains("/machine.c:6 (inline)"));
}

TEST_CASE_METHOD(Profiles,
                 "Perfetto's format has the slices of the JSON, in under a third of its size") {
  record("gcc -O1 -pthread " IPTNG_PROGRAM_SOURCES "/threads.c");
  shell(
      "iptng export -o t.json; iptng export -o t.pftrace; iptng export -o t.pftrace.gz; zcat "
      "t.pftrace.gz | cmp - t.pftrace");
  CHECK(3 * std::filesystem::file_size(path("t.pftrace")) <
        std::filesystem::file_size(path("t.json")));

  write("trace.proto", R"(syntax = "proto2";
    message Trace { repeated Packet packet = 1; }
    message Packet { optional uint64 time = 8; optional Event event = 11; optional Interned interned = 12; optional uint32 resets = 13; }
    message Event { optional uint32 type = 9; optional uint64 name_id = 10; }
    message Interned { repeated Name names = 2; }
    message Name { optional uint64 id = 1; optional string text = 2; })");
  CHECK(
      shell(R"(protoc --decode=Trace trace.proto <t.pftrace | awk '
            $1 == "resets:" { time = count = 0 }  $1 == "time:" { time += $2 }  $1 == "text:" { names[++count] = $2 }
            $1 == "type:" && $2 == 2 { printf "E %.0f\n", time }  $1 == "name_id:" { printf "B %.0f %s\n", time, names[$2] }' | cksum)") ==
      shell(
          R"sh(sed -nE 's/.*"ph":"([BE])","ts":([0-9]+)\.([0-9]+),"name":("[^"]*").*/\1 \2\3 \4/p' t.json | sed '/^E/s/ "[^"]*"//' | cksum)sh"));
}

#endif

}  // namespace
}  // namespace iptng::test
