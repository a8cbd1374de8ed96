// The files that iptng record writes, and those that it must leave alone.
#include "record/recording.hpp"
#include "recorder/hardware.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(Workplace, "a pipe carries the same trace as a file") {
  const std::string perf = "perf script -i - --itrace=ce -F ip,sym";
  const std::string ours = "iptng script --strict -i - --itrace=ce -F ip,sym";
  const std::string expected =
      output("iptng record -N $programs/recursion; perf script --itrace=ce -F ip,sym");
  CHECK_THAT(expected, Contains("main"));
  for (const std::string options : {"-o -", "-z -o -", "-o /dev/stdout"}) {
    CAPTURE(options);
    const std::string record = "iptng record -N " + options + " $programs/recursion | ";
    CHECK((output(record + perf) == expected));
    CHECK((output(record + ours) == expected));
  }
  const Outcome talking = shell("iptng record -N -o - echo hello >piped; iptng info -i piped");
  CHECK(talking.err == "hello\n");
  CHECK_THAT(talking.out, Contains("pipe format"));
}

TEST_CASE_METHOD(Workplace, "compression shrinks the sideband, and both decoders read it") {
  const std::string command = " --per-cpu $programs/fork-exec;";
  output("iptng record -N -o plain" + command + "iptng record -N -z" + command);
  CHECK(fs::file_size(path("perf.data")) < fs::file_size(path("plain")) - 1000);
  const std::string expected = output("perf script -i plain --itrace=ce -F ip,sym | sort");
  CHECK_THAT(expected, Contains("main"));
  CHECK((output("perf script --itrace=ce -F ip,sym | sort") == expected));
  CHECK((output("iptng script --strict --itrace=ce -F ip,sym | sort") == expected));
}

TEST_CASE_METHOD(Workplace, "a killed recorder leaves what it had recorded") {
  for (const std::string options : {"", "-z"}) {
    CAPTURE(options);
    shell("rm -f perf.data; iptng record -N " + options +
          R"( sh -c '"$0"; sleep 2; kill -KILL $PPID' $programs/recursion)");
    // To unpack records, perf needs a feature that only a finished file has.
    if (options.empty()) {
      CHECK_THAT(output("perf script --itrace=ce"), Contains("main+") && !Contains("trace error"));
    }
    const Outcome ours = shell("iptng script --itrace=ce");
    CHECK_THAT(ours.out, Contains("main+") && !Contains("trace error"));
    CHECK_THAT(ours.err, Contains("the recorder was killed"));
  }
}

TEST_CASE_METHOD(Workplace, "the previous recording is kept, with its generated code") {
  output("iptng record -N $programs/generates");
  const std::string first = read_file(path("perf.data"));
  const std::string code = read_file(path("perf.data.jit"));
  CHECK(shell("iptng record -N no-such-command").status == 127);
  output("iptng record -N $programs/bare");
  CHECK((read_file(path("perf.data.old")) == first));
  CHECK((read_file(path("perf.data.old.jit")) == code));
  CHECK(!fs::exists(path("perf.data.jit")));
}

TEST_CASE_METHOD(Workplace, "the program and its inputs are never overwritten") {
  output("cp $programs/bare a.old; ln -s a.old link; echo data >a; echo exit >script");
  for (const std::string words :
       {"-o a.old ./a.old", "-o link ./a.old", "-o a ./a.old", "-o script sh script"}) {
    CAPTURE(words);
    const Outcome outcome = shell("iptng record -N " + words);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("Choose another name"));
    CHECK(output("cmp a.old $programs/bare; cat a script") == "data\nexit\n");
  }
}

TEST_CASE_METHOD(Workplace, "the build-id cache keeps what a recording needs") {
  output("cp $programs/generates .; iptng record -N ./generates");
  CHECK(!fs::exists(path(".debug")));
  output("iptng record ./generates; rm generates perf.data.jit");
  CHECK_THAT(output("perf script --itrace=ce"), Contains("main+") && !Contains("trace error"));
  CHECK_THAT(output("iptng profile --strict"), Contains("main (generates)"));

  const Outcome unwritable = shell("iptng record --buildid-dir /dev/null $programs/recursion");
  CHECK(unwritable.status == 0);
  CHECK_THAT(unwritable.err, Contains("failed to keep"));
}

TEST_CASE_METHOD(Workplace, "a stripped copy in the cache does not hide symbols") {
  output("strip -o a $programs/recursion; iptng record ./a; iptng record $programs/recursion");
  CHECK_THAT(output("iptng profile --strict"), Contains("main (recursion)"));
}

TEST_CASE_METHOD(Workplace, "two programs that run under one name are told apart") {
  output(R"(cat >twice <<END
cp $programs/recursion a; ./a; sleep 1; rm a; cp $programs/longjmp a; ./a
END
iptng record sh twice)");
  CHECK(output("perf script --itrace=e; iptng script --strict --itrace=e").empty());
}

TEST_CASE_METHOD(Workplace, "on a machine with PT, the command for perf is the same recording") {
  record::Settings settings;
  settings.command = {"sh", "-c", "echo it's"};
  CHECK(!record::perf_command(settings, path("")));

  fs::create_directory(path("intel_pt"));
  CHECK(record::perf_command(settings, path("")) ==
        R"(perf record -e intel_pt//u -- sh -c 'echo it'\''s')");
  settings = {.command = {"ls"},
              .output = "a b",
              .snapshot = 200 << 10,
              .return_compression = false,
              .cyc = true};
  CHECK(record::perf_command(settings, path("")) ==
        "perf record -e intel_pt/cyc,noretcomp/u --snapshot=e -m,256K -o 'a b' -- ls");
}

}  // namespace
}  // namespace iptng::test
