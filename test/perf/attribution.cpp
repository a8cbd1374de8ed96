// Which thread the reader charges trace to, and where it finds the code.
#include "perf/fixture.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t kernel = 0xffffffff81000000;

// Only the ends of visits, which show the time, the thread and the code.
Lines ends(Lines lines) {
  std::erase_if(lines,
                [](const std::string& line) { return line.find(" 0>") != std::string::npos; });
  return lines;
}

std::string describe(const iptng_perf_binary& binary) {
  constexpr std::array statuses = {"found", "missing", "changed", "anonymous"};
  return fmt::format("{} {}", statuses.at(binary.status), binary.path);
}

// The addresses of the instructions in the first stretch of the first queue.
std::vector<uint64_t> decode_classically(const Perf& perf) {
  pt_config config;
  pt_config_init(&config);
  REQUIRE(iptng_perf_load_stretch(perf.get(), 0, 0, &config) == 0);
  const std::unique_ptr<pt_insn_decoder, void (*)(pt_insn_decoder*)> decoder(
      pt_insn_alloc_decoder(&config), pt_insn_free_decoder);
  REQUIRE(iptng_perf_get_image(perf.get(), 0, pt_insn_get_image(decoder.get())) == 0);
  std::vector<uint64_t> addresses;
  for (int status = pt_insn_sync_forward(decoder.get()); status >= 0;) {
    pt_event event;
    pt_insn insn;
    if ((status & pts_event_pending) != 0) {
      status = pt_insn_event(decoder.get(), &event, sizeof event);
    } else if (status = pt_insn_next(decoder.get(), &insn, sizeof insn); status >= 0) {
      addresses.push_back(insn.ip);
    }
  }
  return addresses;
}

// Each turn with its process and the file at its lowest address.
Lines turns_of(const Perf& perf, uint32_t queue) {
  Lines lines;
  iptng_perf_turn turn;
  while (iptng_perf_read_turns(perf.get(), queue, lines.size(), &turn, 1) == 1) {
    const iptng_perf_space& space =
        *iptng_perf_get_space(perf.get(), static_cast<uint32_t>(turn.space));
    const std::filesystem::path file =
        space.mapping_count != 0 ? space.mappings->binary->path : "-";
    lines.push_back(fmt::format("{} {} {}", turn.tsc, space.pid, file.filename().string()));
  }
  return lines;
}

TEST_CASE_METHOD(PerfDataTest, "threads share mappings, and children start with a copy") {
  data.mmap({250}, 0x1000, one).fork({50, 7, 8}, 7).fork({60, 9}, 7).comm({70, 9}, "child");
  data.fork({80, 10}, 7, PERF_RECORD_MISC_FORK_EXEC);
  data.trace(joined({visit(100), visit(400)}));
  data.trace(joined({visit(200), visit(250)}), {1, 8});
  data.trace(visit(300), {2, 9}).trace(visit(500), {3, 10});
  const Perf perf = open();
  CHECK(ends(samples_of(perf)) == Lines{"100 main/7 1000>0", "200 main/8 1000>0",
                                        "250 main/8 1001>0", "300 child/9 1000>0",
                                        "400 main/7 1001>0", "500 main/10 error 5 at 1000"});
  CHECK(turns_of(perf, 1) == Lines{"0 7 zero", "250 7 one"});
  CHECK(turns_of(perf, 2) == Lines{"0 9 zero"});
}

TEST_CASE_METHOD(PerfDataTest, "a newer mapping leaves the older one on either side") {
  const std::string wide = write("wide", Blob{}.bytes(jump_after(0x2e)).bytes(jump_after(3)));
  data.mmap({}, 0x2000, wide).mmap({}, 0x2010, "//anon", 0x10);
  data.mmap({}, 0x1000, zero, 0x1000, 0, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA);
  const Perf perf =
      open(data.trace(joined({visit(100, 0x2030), visit(200, 0x2010), visit(300)})).file());
  CHECK(ends(samples_of(perf)) ==
        Lines{"100 main/7 2033>0", "200 main/7 error 5 at 2010", "300 main/7 error 5 at 1000"});

  const Perf again = open();
  REQUIRE(iptng_perf_next(again.get()) != nullptr);
  const iptng_perf_mapping& tail = *iptng_perf_find_mapping(again.get(), 0x2020);
  CHECK(std::tuple(tail.start, tail.end, tail.offset) == std::tuple(0x2020, 0x3000, 0x20));
  CHECK(iptng_perf_find_mapping(again.get(), 0x200f)->end == 0x2010);
  CHECK(describe(*iptng_perf_find_mapping(again.get(), 0x2010)->binary) == "anonymous ");
  CHECK(iptng_perf_find_mapping(again.get(), 0x3000) == nullptr);
}

TEST_CASE_METHOD(PerfDataTest, "without time, a queue is decoded when its thread exits") {
  data.fork({1, 7, 8}, 7).exit({2, 7, 8}).mmap({3}, 0x1000, one);
  data.trace(visit(100)).trace(visit(200), {1, 8});
  SECTION("no TSC") { data.timeless(); }
  SECTION("asked for") { options.flags = iptng_perf_timeless; }
  const Perf perf = open();
  CHECK(ends(samples_of(perf)) == Lines{"0 main/8 1000>0", "0 main/7 1001>0"});
  CHECK(turns_of(perf, 0) == Lines{"0 7 one"});
  CHECK(turns_of(perf, 1) == Lines{"0 7 zero"});
}

TEST_CASE_METHOD(PerfDataTest, "a queue that never gets a time is still decoded") {
  data.trace(visit(100).bytes(), {}, 0);
  CHECK(ends(samples()) == Lines{"0 main/7 1000>0"});
}

TEST_CASE_METHOD(PerfDataTest, "a cpu's trace belongs to the thread that was switched to") {
  data.set(PerfData::per_cpu, 1).comm({0, 9}, "other").mmap({0, 9}, 0x1000, one).start({50});
  data.trace(joined({visit(10), visit(100), visit(300)}), on_cpu(0));
  data.start({60, 7, 7, 1}).trace(visit(250), on_cpu(1));
  Lines more;
  SECTION("by tracepoint") {
    data.set(PerfData::switch_mode, 1).add_event(PERF_TYPE_TRACEPOINT, 316, PERF_SAMPLE_RAW);
    data.features[1].name("name: sched_switch\nID: 316\n\tfield:pid_t next_pid;\toffset:4;\t");
    data.sample({200}, 2, Blob{}.put(12, 7, 9, 0));
    more = {"200 main/7 sample"};
  }
  SECTION("by task") { data.set(PerfData::switch_mode, 2).switch_in({200, 9}); }
  SECTION("cpu-wide") { data.set(PerfData::switch_mode, 3).switch_out_to({200}, 9); }

  Lines expected = {"10 :-1/-1 error 5 at 1000", "100 main/7 1000>0", "250 main/7 1000>0",
                    "300 other/9 1001>0"};
  expected.insert(expected.begin() + 2, more.begin(), more.end());
  CHECK(ends(samples()) == expected);
  const Perf perf = open(data.pipe());
  CHECK(ends(samples_of(perf)) == expected);
  CHECK(turns_of(perf, 0) == Lines{"0 -1 -", "50 7 zero", "200 9 one"});
  CHECK(decode_classically(perf).size() == 6);
}

TEST_CASE_METHOD(PerfDataTest, "thousands of processes come and go on one cpu") {
  constexpr uint32_t count = 5000;
  data.set(PerfData::per_cpu, 1).set(PerfData::switch_mode, 2);
  Blob trace;
  for (uint32_t pid = 100; pid < 100 + count; ++pid) {
    const uint64_t time = uint64_t{pid} * 10;
    data.fork({time, pid}, 7).switch_in({time, pid}).exit({time + 1, pid});
    if (pid % 10 == 9) trace.bytes(visit(time + 2).bytes());
  }
  const Perf perf = open(data.trace(trace, on_cpu(0)).file());
  const Lines lines = ends(samples_of(perf));
  CHECK(lines.size() == count / 10);
  CHECK(lines.back() == "50992 main/5099 1000>0");
  CHECK(turns_of(perf, 0).at(1) == "1000 100 zero");
}

TEST_CASE_METHOD(PerfDataTest, "in the kernel, the thread changes at the branch to __switch_to") {
  // jmp rax; jmp __switch_to; __switch_to: jmp rax
  write("k/kcore_dir/kcore", ElfImage{hex("ff e0 eb 00 ff e0"), {}, kernel}.bytes());
  scratch.write("k/kcore_dir/kallsyms",
                "ffffffff81000000 T _text\nffffffff81000004 T __switch_to\n");
  data.set(PerfData::per_cpu, 1).set(PerfData::switch_mode, 3).comm({0, 9}, "next").start({1});
  data.kernel_mmap(kernel, "[kernel.kallsyms]_text", kernel);
  Trace trace = Trace{}.psb().tsc(100).mode().psbend().pge(kernel);
  data.trace(trace.tsc(200).tip(kernel + 2).tsc(300).pgd(), on_cpu(0));
  const uint64_t time = GENERATE(150U, 250U, 900U, 0U);
  if (time != 0) data.switch_out_to({time}, 9);
  write("k/data", data.file());
  CHECK(ends(samples_of(open_path(scratch.path("k")))) ==
        Lines{"200 main/7 ffffffff81000000>ffffffff81000002",
              "200 main/7 ffffffff81000002>ffffffff81000004",
              fmt::format("300 {} ffffffff81000004>0", time != 0 ? "next/9" : "main/7")});
}

TEST_CASE_METHOD(PerfDataTest, "other samples, recorded errors and lost records come in order") {
  data.add_event(0, 0, PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN);
  data.sample({150}, 2, Blob{}.words({40, 2, 0x1234, 0x5678}));
  data.record({250}, PERF_RECORD_LOST, Blob{}.words({1, 3})).record(68, {}).record(68, {});
  data.record(72, Blob{}.put(1, 6, 0, 7, 7, 1).words({0x99, 260}).name("mismatch"));
  data.trace(joined({visit(100), visit(200), visit(300)}));
  CHECK(ends(samples()) == Lines{"100 main/7 1000>0", "150 main/7 sample", "200 main/7 1000>0",
                                 "the kernel dropped 3 records", "260 main/7 error 6 at 99",
                                 "300 main/7 1000>0"});

  const Perf perf = open();
  const iptng_perf_sample* sample = iptng_perf_next(perf.get());
  while (sample->kind != iptng_perf_event_sample) sample = iptng_perf_next(perf.get());
  CHECK(sample->event == iptng_perf_get_event(perf.get(), 1));
  CHECK(sample->period == 40);
  REQUIRE(sample->callchain_size == 2);
  CHECK(sample->callchain[1] == 0x5678);
}

TEST_CASE_METHOD(PerfDataTest, "leaving out plain branches changes no other sample") {
  Trace trace = Trace{}.psb().tsc(100).mode().psbend().pge(0x1000);
  for (uint64_t time = 110; time < 200; time += 10) trace.tsc(time).tip(0x1000);
  data.comm({155}, "new").trace(trace);
  options.period = 4;
  options.period_type = iptng_period_instructions;
  options.flags = iptng_perf_skip_branches;
  CHECK(ends(samples()) == Lines{"140 main/7 1000>1000", "180 new/7 1000>1000"});
}

TEST_CASE_METHOD(PerfDataTest, "code comes from the cache, or else by path if its build id fits") {
  const Bytes id = hex("00112233445566778899aabbccddeeff00112233");
  const std::string entry = "/.build-id/00/112233445566778899aabbccddeeff00112233";
  const std::string path = write("lib", ElfImage{jump_after(1), id}.bytes());
  data.build_id(path, id).mmap({}, 0x1000, path, 0x1000, 0x400).trace(visit(100));
  const std::string root = scratch.path("root");
  std::string expected = "100 main/7 1002>0";
  std::string status;
  SECTION("by path") {
    expected = "100 main/7 1001>0";
    status = "found " + path;
  }
  SECTION("cache") {
    status = "found " + write("cache" + entry + "/elf", ElfImage{jump_after(2), id}.bytes());
  }
  SECTION("old cache") {
    status = "found " + write("cache" + entry, ElfImage{jump_after(2), id}.bytes());
  }
  SECTION("symfs") {
    options.symfs = root.c_str();
    status = "found " + write("root" + path, ElfImage{jump_after(2), id}.bytes());
  }
  SECTION("the cache in symfs") {
    options.symfs = root.c_str();
    status = "found " + write("root/.debug" + entry + "/elf", ElfImage{jump_after(2), id}.bytes());
  }
  SECTION("missing in symfs") {
    options.symfs = root.c_str();
    expected = "100 main/7 error 5 at 1000";
    status = "missing " + root + path;
  }
  SECTION("rebuilt") {
    expected = "100 main/7 error 5 at 1000";
    status = "changed " + write("lib", ElfImage{jump_after(1), hex("abcdef01")}.bytes());
    CHECK(iptng_perf_get_binary(open().get(), 1)->found_build_id == std::string("abcdef01"));
  }
  const Perf perf = open();
  CHECK(ends(samples_of(perf)) == Lines{expected});
  CHECK(describe(*iptng_perf_get_binary(perf.get(), 1)) == status);
}

TEST_CASE_METHOD(PerfDataTest, "an MMAP2 can carry the build id, and the vDSO is in the cache") {
  write("cache/.build-id/ab/cd/elf", jump_after(1));
  write("cache/.build-id/11/" + std::string(38, '1') + "/vdso", jump_after(2));
  data.record({}, PERF_RECORD_MMAP2,
              Blob{}.words({pair(7, 7), 0x2000, 0x1000, 0, pair(2, 0xcdab), 0, 0, 5}).name("/gone"),
              PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
  data.build_id("[vdso]", Bytes(20, 0x11)).mmap({}, 0x3000, "[vdso]");
  data.trace(joined({visit(100, 0x2000), visit(200, 0x3000)}));
  CHECK(ends(samples()) == Lines{"100 main/7 2001>0", "200 main/7 3002>0"});
}

TEST_CASE_METHOD(PerfDataTest, "a 32-bit process gets its own vDSO, mapped while it runs") {
  const Elf32_Ehdr header{{ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                          ET_EXEC,
                          EM_386,
                          EV_CURRENT,
                          0,
                          0,
                          0,
                          0,
                          sizeof header,
                          0,
                          0,
                          0,
                          0,
                          0};
  write("cache/.build-id/22/" + std::string(38, '2') + "/vdso", jump_after(2));
  data.build_id("[vdso]", Bytes(20, 0x11)).build_id("[vdso32]", Bytes(20, 0x22));
  data.mmap({}, 0x2000, write("program", Blob{}.put(header))).mmap({150}, 0x3000, "[vdso]");
  data.trace(joined({visit(100), visit(200, 0x3000)}));
  CHECK(ends(samples()) == Lines{"100 main/7 1000>0", "200 main/7 3002>0"});
}

TEST_CASE_METHOD(PerfDataTest, "errors are marked where perf stops reporting a missing file") {
  data.mmap({}, 0x2000, "/early").mmap({}, 0x3000, "[vdso]").mmap({}, 0x4000, "/late");
  data.trace(joined(
      {visit(1, 0x2000), visit(2, 0x2000), visit(3, 0x4000), visit(4, 0x4000), visit(5, 0x4000)}));
  CHECK(ends(samples()) == Lines{"1 main/7 error 5 at 2000", "2 main/7 error 5 at 2000 again",
                                 "3 main/7 error 5 at 4000", "4 main/7 error 5 at 4000",
                                 "5 main/7 error 5 at 4000 again"});
}

TEST_CASE_METHOD(PerfDataTest, "kernel code is found, and patched at the time of each poke") {
  const std::string id(40, '1');
  const auto poke = [&](uint64_t time, uint64_t address, const Bytes& bytes) {
    const auto size = static_cast<uint16_t>(bytes.size());
    data.record({time}, PERF_RECORD_TEXT_POKE,
                Blob{}.padded(Blob{}.put(address, uint16_t{1}, size, '\x90').bytes(bytes)));
  };
  const auto stub = [&](uint64_t time, uint16_t flags) {
    data.record({time}, PERF_RECORD_KSYMBOL,
                Blob{}.put(kernel + 0x2000, 16, uint16_t{2}, flags).name("trampoline"));
  };
  SECTION("the kcore of the right boot") {
    const std::string copies = "cache/[kernel.kcore]/" + id;
    write(copies + "/2020/kcore", ElfImage{jump_after(3), {}, kernel}.bytes());
    scratch.write(copies + "/2020/kallsyms", "ffffffff81000000 T _text\n");
    write(copies + "/2021/kcore", ElfImage{jump_after(4), {}, kernel}.bytes());
    scratch.write(copies + "/2021/kallsyms", "ffffffff95000000 T _text\n");
  }
  const std::string root = scratch.path("root");
  SECTION("a vmlinux in symfs") {
    options.symfs = root.c_str();
    data.features[4].string("6.1");
    write("root/boot/vmlinux-6.1", ElfImage{jump_after(3), Bytes(20, 0x11), kernel}.bytes());
  }
  SECTION("a vmlinux that was relocated") {
    write("cache/.build-id/11/" + id.substr(2) + "/elf",
          ElfImage{jump_after(3), Bytes(20, 0x11), kernel - 0x400000}.bytes());
  }
  data.build_id("[kernel.kallsyms]", Bytes(20, 0x11), PERF_RECORD_MISC_KERNEL);
  data.kernel_mmap(kernel, "[kernel.kallsyms]_text", kernel)
      .kernel_mmap(kernel + 0x8000, "[module]");
  poke(150, kernel + 1, hex("ff e0"));
  stub(250, 0);
  poke(260, kernel + 0x2000, jump_after(5));
  stub(350, 1);
  data.trace(joined({visit(100, kernel), visit(200, kernel), visit(300, kernel + 0x2000),
                     visit(400, kernel + 0x2000), visit(500, kernel)}));
  const Perf perf = open();
  CHECK(ends(samples_of(perf)) ==
        Lines{"100 main/7 ffffffff81000003>0", "200 main/7 ffffffff81000001>0",
              "300 main/7 ffffffff81002005>0", "400 main/7 error 5 at ffffffff81002000",
              "500 main/7 ffffffff81000001>0"});
  CHECK(decode_classically(perf).at(1) == kernel + 1);
}

TEST_CASE_METHOD(PerfDataTest, "an address filter ends the trace at a direct branch") {
  const std::string path =
      write("code", hex("90 90  eb 0c  90 90 90 90 90 90 90 90 90 90 90 90  ff e0"));
  data.mmap({}, 0x2000, path, 0x1000, 2).trace(visit(100, 0x2000));
  CHECK(ends(samples()) == Lines{"100 main/7 2000>200e", "100 main/7 200e>0"});

  data.filter = GENERATE("filter 0x2/0x8@", "filter 0xffffffff81000000/16, stop 16 / 2 @ ") + path;
  const Perf perf = open();
  CHECK(ends(samples_of(perf)) == Lines{"100 main/7 2000>200e"});
  pt_config config;
  pt_config_init(&config);
  REQUIRE(iptng_perf_get_config(perf.get(), 0, &config) == 0);
  const pt_conf_addr_filter& ranges = config.addr_filter;
  if (data.filter.find("stop") == std::string::npos) {
    CHECK(std::tuple(ranges.config.addr_cfg, ranges.addr0_a, ranges.addr0_b) ==
          std::tuple(1, 0x2000, 0x2007));
  } else {
    CHECK(std::tuple(ranges.config.addr_cfg, ranges.addr0_a, ranges.addr1_a) ==
          std::tuple(0x21, kernel, 0x200e));
  }
}

}  // namespace
}  // namespace iptng::test
