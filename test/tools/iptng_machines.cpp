// What the recordings of whole machines have: idle tasks, ids that are used again, kernels that
// have moved, and names from anywhere. And what iptng must not do to the files of such a machine.
#include "support/perf_data.hpp"
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t text = 0xffffffff81000000;

class OnMachines : public Tool {
 public:
  OnMachines() {
    write("code", code);
    data.set(PerfData::per_cpu, 1).set(PerfData::switch_mode, 2);
    data.events[0].context_switch = 1;
  }

  // The loop runs twice.
  static Trace turn(uint64_t time, uint64_t at = 0x1000) {
    return Trace{}.psb().tsc(time).mode().psbend().pge(at).tnt("tttn").pgd();
  }

  [[nodiscard]] Outcome iptng(const std::string& arguments) {
    write("perf.data", data.file());
    return shell("HOME=$PWD iptng " + arguments);
  }

  void trace_process(const std::string& name = "main") {
    data.comm({}, name).mmap({}, 0x1000, path("code")).switch_in({5}).trace(turn(10), on_cpu(0));
  }

  void trace_kernel(uint64_t at) {
    data.kernel_mmap(at, "[kernel.kallsyms]_text", at)
        .build_id("[kernel.kallsyms]", id, PERF_RECORD_MISC_KERNEL);
    data.switch_in({5, 0}).trace(turn(10, at), on_cpu(0));
  }

  void write_in_folder(const std::string& name, const auto& content) {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(name, content);
  }

  const Bytes code =
      hex("90 e8 04 00 00 00 75 f8 0f 05 c3");  // nop; call 100a; jne 1000; syscall; ret
  const Bytes id = Bytes(20, 0xab);
  const std::string cached =
      ".build-id/ab/" + std::string("ababababababababababababababababababab");
  PerfData data;
};

TEST_CASE_METHOD(OnMachines, "each cpu has an idle task of its own") {
  write_in_folder(".debug/" + cached + "/elf", ElfImage{code, id, text}.bytes());
  trace_kernel(text);
  data.switch_in({5, 0, 0, 1}).trace(turn(10, text), on_cpu(1));
  CHECK(iptng("calls | grep swapper").out ==
        "swapper (pid 0, tid 0) on cpu 0\nswapper (pid 0, tid 0) on cpu 1\n");
  CHECK(
      iptng("export | grep thread_name").out ==
      R"({"ph":"M","name":"thread_name","pid":10000001,"tid":10000002,"args":{"name":"swapper/0"}},
{"ph":"M","name":"thread_name","pid":10000001,"tid":10000003,"args":{"name":"swapper/1"}},
)");
}

TEST_CASE_METHOD(OnMachines, "each owner of a pid is a thread of its own") {
  data.comm({}, "main").mmap({}, 0x1000, path("code"));
  for (const uint64_t time : {100U, 200U}) {
    data.fork({time, 9}, 7)
        .switch_in({time + 1, 9})
        .exit({time + 90, 9})
        .trace(turn(time + 10), on_cpu(0));
  }
  CHECK(iptng("calls --merge | grep -o 'pid.*\\|2 calls'").out ==
        "pid 9, tid 9)\n2 calls\npid 9, tid 9)\n2 calls\n");
  CHECK(iptng("export | grep thread_name | cut -d, -f3,4").out ==
        "\"pid\":9,\"tid\":9\n\"pid\":10000001,\"tid\":10000001\n");
}

TEST_CASE_METHOD(OnMachines, "the kernel has its names wherever it was loaded") {
  const uint64_t moved = text + 0x200000;
  trace_kernel(moved);
  SECTION("from the kallsyms of another boot") {
    write_in_folder(".debug/" + cached + "/kallsyms",
                    fmt::format("{:x} T _text\n{:x} t leaf\n", text, text + 10));
    CHECK(iptng("script --itrace=qi -F ip,sym,symoff").out ==
          fmt::format(" {:x} _text+0x0\n", moved));
  }
  SECTION("from a vmlinux, whose code is in doubt") {
    write("k.s",
          ".globl _text; .type _text, @function; .type leaf, @function\n"
          "_text: nop; call leaf; jne _text; syscall; .size _text, . - _text\nleaf: ret; .size "
          "leaf, 1\n");
    write_in_folder("root/boot/vmlinux", "");
    REQUIRE(shell(fmt::format("as k.s -o k.o && ld -e _text -Ttext={:#x} --build-id=0x{} k.o -o "
                              "root/boot/vmlinux",
                              text, "ab" + cached.substr(13)))
                .status == 0);
    const Outcome profile = iptng("profile --symfs root --strict");
    CHECK(profile.out.find(" 2  leaf ([kernel.kallsyms])\n") != std::string::npos);
    CHECK(profile.err.find(
              "warning: [kernel.kallsyms] may not be the code that ran: its file lacks") !=
          std::string::npos);
    CHECK(profile.status == 0);
    CHECK(iptng("script --symfs root --itrace=r -F ip,sym | sed -n 2p").out ==
          fmt::format(" {:x} leaf\n", moved + 10));
  }
}

TEST_CASE_METHOD(OnMachines, "a function that the kernel has made goes by the name in its record") {
  write_in_folder("run/kcore_dir/kcore", ElfImage{code, {}, text, ""}.bytes());
  write("run/kcore_dir/kallsyms", fmt::format("{:x} t bpf_prog_gone\t[bpf]\n", text - 16));
  data.record({}, PERF_RECORD_KSYMBOL,
              Blob{}.put(text, 11, uint16_t{1}, uint16_t{0}).name("bpf_prog_filter"));
  write("run/data", data.switch_in({5, 0}).trace(turn(10, text), on_cpu(0)).file());
  CHECK(iptng("script -i run --itrace=r -F ip,sym,symoff | sed -n 2p").out ==
        fmt::format(" {:x} bpf_prog_filter+0xa\n", text + 10));
  CHECK(iptng("profile -i run").out.find("  bpf_prog_filter (") != std::string::npos);
  CHECK(iptng("export -i run --format folded").out.starts_with("swapper;bpf_prog_filter "));
}

TEST_CASE_METHOD(OnMachines, "an archive has the kernel's code and names") {
  const uint64_t at = text + GENERATE(0U, 0x200000U);
  trace_kernel(at);
  write_in_folder(".debug/[kernel.kcore]/ab" + cached.substr(13) + "/1/kcore",
                  ElfImage{code, {}, at, ""}.bytes());
  write_in_folder(".debug/" + cached + "/kallsyms",
                  fmt::format("{:x} T _text\n{:x} t leaf\n", text, text + 10));
  const std::string expected = iptng("profile --strict").out;
  REQUIRE(expected.find(" 2  leaf ([kernel.kallsyms])\n") != std::string::npos);
  REQUIRE(iptng("archive --strict -o packed && rm -r .debug").status == 0);
  CHECK(iptng("profile -i packed").out == expected);
  CHECK(iptng("profile -i packed --shard 1/1 | iptng merge -i packed --format table -").out ==
        expected);
}

TEST_CASE_METHOD(OnMachines, "the build-id cache is the one in perf's configuration") {
  write_in_folder("my cache/" + cached + "/elf", code);
  data.comm({}, "main")
      .mmap({}, 0x1000, "/absent")
      .build_id("/absent", id)
      .switch_in({5})
      .trace(turn(10), on_cpu(0));
  CHECK(iptng("info --strict").status == 1);
  write(".perfconfig", "[report]\r\ndir = wrong\r\n\r\n[BuildId]\r\n\tDir = \"" + path("my cache") +
                           "\" # moved\r\n");
  const Outcome info = iptng("info --strict");
  CHECK(info.status == 0);
  CHECK(
      info.out.ends_with(fmt::format("  found    /absent (from the build-id cache, at {}/{}/elf)\n"
                                     "             loaded at 0x1000\n",
                                     path("my cache"), cached)));
}

TEST_CASE_METHOD(OnMachines, "no input is overwritten") {
  trace_process();
  write("list", "code:0:0:0x1000");
  write("debug", ElfImage{code}.bytes());
  write_in_folder("folder/data", data.file());
  trace(turn(10));
  for (const std::string arguments :
       {"coverage -i - -o perf.data <perf.data", "export -o code",
        "profile -i folder -o folder/data", "calls --pt t.pt --sections list -o list",
        "script --pt t.pt --sections list -o code", "merge - -o list <list", "profile -o debug"}) {
    const Outcome outcome = iptng(arguments);
    INFO(arguments);
    CHECK(outcome.status == 1);
    CHECK(outcome.err.ends_with(", and would be overwritten.\n"));
  }
  CHECK(iptng("calls -o list && iptng calls | cmp - list").status == 0);
}

TEST_CASE_METHOD(OnMachines, "control characters in names are not printed") {
  write("\x1b[2J", code);
  data.mmap({}, 0x2000, path("\x1b[2J")).mmap({}, 0x3000, "/\x1b[3J");
  trace_process("\x1b]0;\xc2\x9b");
  data.trace(turn(100, 0x2000), on_cpu(0)).trace(turn(200, 0x3000), on_cpu(0));
  for (const std::string command :
       {"info", "script --itrace=be", "script --itrace=b --json", "calls", "export",
        "export --format folded", "profile", "profile --json"}) {
    const Outcome outcome = iptng(command);
    INFO(command);
    CHECK((outcome.out + outcome.err).find("[2J") != std::string::npos);
    CHECK((outcome.out + outcome.err).find_first_of("\x1b\x9b") == std::string::npos);
  }
}

TEST_CASE_METHOD(OnMachines, "an unknown subcommand or option is named, with the nearest") {
  CHECK(complaint("iptng profil", 2) ==
        "there is no subcommand 'profil'; did you mean 'profile'? See `iptng --help`.");
  CHECK(complaint("iptng xyzzy", 2) == "there is no subcommand 'xyzzy'; see `iptng --help`.");
  CHECK(complaint("iptng calls --fucntion main", 2) ==
        "calls has no option '--fucntion'; did you mean '--function'? See `iptng calls --help`.");
  CHECK(complaint("iptng merge --jsno=1 a.shard", 2)
            .starts_with("merge has no option '--jsno'; did you mean '--json'?"));
}

}  // namespace
}  // namespace iptng::test
