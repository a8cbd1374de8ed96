// Code that is not simply at its recorded path: the vDSO, the kernel's, and BPF programs.
#include <sys/auxv.h>

#include "perf/fixture.hpp"
#include "recording/recording.hpp"
#include "support/process.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t text = 0xffffffff81000000;
constexpr uint64_t modules = 0xffffffffc0000000;

// A recording, and beside it a machine whose kernel is 6.12.0 with the build id 0x1111.
class FindingCode : public PerfDataTest {
 public:
  FindingCode() {
    write_text("machine/proc/sys/kernel/osrelease", "6.12.0\n");
    write("machine/sys/kernel/notes",
          Blob{}.put(4, 4, 1, "Xen", 0).put(4, 4, NT_GNU_BUILD_ID, "GNU").bytes(running_id));
    data.trace(visit(10));
  }

  void write_text(const std::string& name, const std::string& content) {
    write(name, Bytes(content.begin(), content.end()));
  }

  void map_kernel(const Bytes& id) {
    data.kernel_mmap(text, "[kernel.kallsyms]_text", text);
    data.build_id("[kernel.kallsyms]", id, PERF_RECORD_MISC_KERNEL);
  }

  void load_function(uint64_t time, uint64_t address, uint32_t size, const std::string& name) {
    data.record({time}, PERF_RECORD_KSYMBOL,
                Blob{}.put(address, size, uint16_t{1}, uint16_t{0}).name(name));
  }

  // Each program has one function of three bytes.
  void save_programs(std::initializer_list<std::tuple<uint32_t, uint64_t, const char*>> programs) {
    Blob& feature = data.features[25].put(static_cast<uint32_t>(programs.size()));
    for (const auto& [id, address, code] : programs) {
      Blob info = Blob{}.put(0, id, uint64_t{0}, 3, 0, uint64_t{0});
      info.resize(104);
      info.put(1, 1).words({8, 16});
      feature.put(128, 24, uint64_t{1 | 8 | 16}).bytes(info).padded(hex(code)).put(address, 3, 0);
    }
  }

  const recording::Binary& binary(std::string_view name) {
    recording.emplace(recording::PerfInput::open(write("perf.data", data.file())),
                      recording::CodeFolders{"", cache, scratch.path("machine")});
    size_t index = 0;
    while (index != recording->binaries.size() && recording->binaries[index].name != name) ++index;
    REQUIRE(index != recording->binaries.size());
    return recording->binaries.look_up(index);
  }

  // The first bytes that the process sees at an address in the end.
  [[nodiscard]] Bytes code_at(uint64_t address, size_t size) const {
    const auto region =
        recording->code.at(recording->timeline.view(7, {0, UINT64_MAX}).space, address);
    if (region.bytes == nullptr) return {};
    return {region.from(address).data(), region.from(address).data() + size};
  }

  const Bytes running_id = hex("11 11 00 01");
  std::optional<recording::Recording> recording;
};

TEST_CASE_METHOD(FindingCode, "the running kernel's vDSO is used if that kernel was recorded") {
#ifdef __x86_64__
  const bool has_own = getauxval(AT_SYSINFO_EHDR) != 0;
#else
  const bool has_own = false;
#endif
  data.mmap({}, 0x7000, "[vdso]", 0x2000);
  SECTION("by its build id") {
    map_kernel(running_id);
    CHECK(binary("[vdso]").is_found() == has_own);
    CHECK(code_at(0x7000, 4) == (has_own ? hex("7f 45 4c 46") : Bytes()));
    CHECK(*binary("[vdso]").doubt == '\0');
  }
  SECTION("or by its release, with a doubt") {
    data.features[4].string("6.12.0");
    CHECK(binary("[vdso]").is_found() == has_own);
    CHECK((*binary("[vdso]").doubt != '\0') == has_own);
  }
  SECTION("not if the ids differ, whatever the release") {
    data.features[4].string("6.12.0");
    map_kernel(hex("22 22"));
    CHECK(!binary("[vdso]").is_found());
  }
  SECTION("nor if the vDSO's own id does") {
    map_kernel(running_id);
    data.build_id("[vdso]", hex("33 33"));
    CHECK(!binary("[vdso]").is_found());
  }
}

TEST_CASE_METHOD(FindingCode,
                 "the running kernel gives its memory and symbols to a recording of this boot") {
  map_kernel(running_id);
  data.kernel_mmap(text + 4, "/lib/modules/snd-hda.ko.xz");
  write("machine/proc/kcore", ElfImage{.code = hex("90 90 90 90 c3 c3"), .address = text}.bytes());
  write_text("machine/proc/kallsyms", fmt::format("{:x} T _text\n", text));
  write_text("machine/proc/modules", fmt::format("snd_hda 2 0 - Live {:#x} (E)\n", text + 4));
  SECTION("all of it") {
    CHECK(std::string(binary("[kernel.kallsyms]").origin) == "the running kernel");
    CHECK(code_at(text, 4) == hex("90 90 90 90"));
    CHECK(code_at(text + 4, 2) == hex("c3 c3"));
    CHECK(recording->binaries.kallsyms() == scratch.path("machine/proc/kallsyms"));
  }
  SECTION("after a reboot, only the symbols of the kernel itself") {
    write_text("machine/proc/kallsyms", fmt::format("{:x} T _text\n", text + 0x200000));
    CHECK(!binary("[kernel.kallsyms]").is_found());
    CHECK(recording->binaries.kallsyms_shift() == -uint64_t{0x200000});
    const recording::Binary& module = binary("/lib/modules/snd-hda.ko.xz");
    CHECK(recording->binaries.symbol_list_of(module).empty());
  }
  SECTION("nothing to a reader who may not see its addresses") {
    write_text("machine/proc/kallsyms", "0000000000000000 T _text\n");
    CHECK(!binary("[kernel.kallsyms]").is_found());
    CHECK(recording->binaries.kallsyms().empty());
  }
  SECTION("nothing if it is another build") {
    write("machine/sys/kernel/notes", Blob{}.put(4, 4, NT_GNU_BUILD_ID, "GNU", 0x2222));
    CHECK(!binary("[kernel.kallsyms]").is_found());
    CHECK(recording->binaries.kallsyms().empty());
  }
}

TEST_CASE_METHOD(FindingCode, "a module may be compressed in any of three ways") {
  const auto [program, suffix] =
      GENERATE(std::pair("xz", ".xz"), std::pair("zstd", ".zst"), std::pair("gzip", ".gz"));
  Blob file = ElfImage{.code = hex("90 c3"), .build_id = hex("44 44")}.bytes();
  file.resize(1 << 20);  // Far more than its packed size suggests.
  const std::string path = write("m.ko", file) + suffix;
  REQUIRE(run({"/usr/bin/env", program, "-q", scratch.path("m.ko")}).status == 0);
  data.kernel_mmap(modules, path, 0x400).build_id(path, hex("44 44"), PERF_RECORD_MISC_KERNEL);
  CHECK(binary(path).origin == "unpacking " + path);
  CHECK(code_at(modules, 2) == hex("90 c3"));

  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  CHECK(binary(path).status == iptng_perf_missing);
}

TEST_CASE_METHOD(FindingCode, "a BPF program has the code that was saved for its id") {
  const auto load = [&](uint64_t time, uint32_t id, const std::string& name) {
    load_function(time, modules, 3, name);
    data.record({time}, PERF_RECORD_BPF_EVENT,
                Blob{}.put(uint16_t{1}, uint16_t{0}, id, uint64_t{0}));
  };
  save_programs(
      {{8, modules, "90 90 c3"}, {9, modules, "f3 90 c3"}, {10, modules + 8, "c3 c3 c3"}});
  load(1, 9, "bpf_prog_first");
  load_function(1, modules + 8, 3, "bpf_prog_unannounced");
  CHECK(binary("bpf_prog_first").is_found());
  CHECK(code_at(modules, 3) == hex("f3 90 c3"));
  CHECK(code_at(modules + 8, 3) == hex("c3 c3 c3"));
  load(2, 8, "bpf_prog_second");
  CHECK(binary("bpf_prog_second").is_found());
  CHECK(code_at(modules, 3) == hex("90 90 c3"));
}

TEST_CASE_METHOD(FindingCode,
                 "a BPF program that came after the copy of kcore is not read from it") {
  map_kernel(hex("22 22"));
  const std::string folder = "cache/[kernel.kcore]/2222" + std::string(36, '0') + "/2026/";
  write(folder + "kcore", ElfImage{.code = hex("90 c3 cc cc cc"), .address = modules}.bytes());
  load_function(0, modules, 2, "bpf_prog_old");
  load_function(5, modules + 2, 3, "bpf_prog_new");
  CHECK(!binary("bpf_prog_new").is_found());
  CHECK(code_at(modules, 2) == hex("90 c3"));
  CHECK(code_at(modules + 2, 3).empty());
}

TEST_CASE_METHOD(FindingCode, "damaged BPF programs are reported, and those before them kept") {
  save_programs({{8, modules, "90 90 c3"}, {9, modules + 8, "f3 90 c3"}});
  data.features[25].resize(data.features[25].size() - 8);
  load_function(1, modules, 3, "bpf_prog_first");
  CHECK(binary("bpf_prog_first").is_found());
  CHECK(recording->contents.damage.notes().size() == 1);
}

TEST_CASE_METHOD(FindingCode,
                 "a file without a build id is in doubt if it is not the one that was mapped") {
  CHECK(*binary(zero).doubt == '\0');
  const auto now = std::filesystem::last_write_time(zero);
  std::filesystem::last_write_time(zero, now + std::chrono::hours(1));
  CHECK(std::string(binary(zero).doubt).ends_with("the file has been written since"));

  constexpr uint64_t inode = UINT64_MAX;
  data.record({}, PERF_RECORD_MMAP2,
              Blob{}.put(7, 7).words({0x3000, 0x1000, 0, 0, inode, 0, 5}).name(one),
              PERF_RECORD_MISC_USER);
  CHECK(std::string(binary(one).doubt).ends_with("(another inode)"));
}

TEST_CASE_METHOD(PerfDataTest,
                 "trace that resumes after a loss is decoded from its first TIP.PGE") {
  const std::string code = write("code", hex("90 ff e0  c3"));  // nop; jmp rax; ret
  const Trace before = visit(10, 0x2000);
  data.mmap({}, 0x2000, code).trace(before).lose_trace({20}, before.bytes().size());
  data.trace(
      Trace{}.tsc(30).mode().pge(0x2001).pgd().tsc(40).pge(0x2003).tnt("t").pge(0x2000).pgd());
  // The call of the return was in what is lost.
  CHECK(samples() == Lines{"10 main/7 0>2000", "10 main/7 2001>0", "20 main/7 error 8 at 0",
                           "30 main/7 0>2001", "30 main/7 2001>0", "40 main/7 0>2003",
                           "42 main/7 error 8 at 2003", "42 main/7 0>2000", "42 main/7 2001>0"});
}

TEST_CASE_METHOD(PerfDataTest, "a buffer with the PARTIAL flag is reported once") {
  for (const uint64_t time : {1U, 2U})
    data.record({time}, PERF_RECORD_AUX, Blob{}.words({0, 8, 4}));
  data.trace(visit(10));
  const Lines lines = samples();
  REQUIRE(lines.size() == 3);
  CHECK(lines[2].starts_with(
      "the trace has gaps, because the processor did not trace while virtualisation"));
}

TEST_CASE_METHOD(PerfDataTest, "a jump over perf's mark makes a PTWRITE of the next 64 outcomes") {
  Blob code = Blob{}.bytes(hex("75 00  eb 10  0f 0b 70 65 72 66 2c 70 74 77 72 69 74 65 20 20"));
  for (int bit = 0; bit < 64; ++bit) code.bytes(hex("72 00"));
  const auto payloads = [&](bool is_interrupted) {
    Trace trace = Trace{}.psb().tsc(10).mode().psbend().pge(0x2000).tnt("nttn");
    if (is_interrupted) trace.fup(0x201a).pgd().pge(0x201a);
    trace.tnt(std::string(30, 'n')).cyc(5).tnt(std::string(30, 'n') + "t").pgd();
    PerfData recording = data;
    recording.mmap({}, 0x2000, write("code", Blob(code).bytes(hex("ff e0")))).trace(trace);
    std::vector<std::pair<uint64_t, uint64_t>> found;
    for (const Perf perf = open(recording.file());
         const auto* sample = iptng_perf_next(perf.get());) {
      CHECK(sample->state->error == 0);
      if ((sample->state->types & iptng_state_ptw) != 0)
        found.emplace_back(sample->state->from_ip, sample->state->ptw.payload);
    }
    return found;
  };
  CHECK(payloads(false) == decltype(payloads(false)){{0x2014, 0xc000000000000001}});
  CHECK(payloads(true).empty());
  code[10] = 0;
  CHECK(payloads(false).empty());
}

}  // namespace
}  // namespace iptng::test
