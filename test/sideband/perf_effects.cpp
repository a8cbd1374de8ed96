// What perf_event records do to contexts, and when a switch is made.
#include <elf.h>

#include <array>

#include "client.hpp"

namespace iptng::test {
namespace {

// One-byte instructions that tell files, or places in a file, apart.
constexpr uint8_t nop = 0x90;
constexpr uint8_t clc = 0xf8;
constexpr uint8_t stc = 0xf9;
constexpr uint8_t nothing = 0;

uint8_t code_at(pt_image* image, uint64_t ip = user_ip) { return insn_at(image, ip).raw[0]; }

std::string write_code(Client& client) { return client.files.write("code", Bytes{nop, clc, stc}); }

Bytes elf_header(uint8_t elf_class, uint8_t machine, uint8_t version = EV_CURRENT) {
  Bytes header{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, elf_class, ELFDATA2LSB, version};
  header.resize(sizeof(Elf64_Ehdr));
  header[offsetof(Elf64_Ehdr, e_machine)] = machine;
  return header;
}

TEST_CASE("a trace of two processes at one address decodes from the code of each") {
  Client client;
  const std::string code = client.files.write("code", hex("90 0f05  90 90 0f05"));
  PerfRecords records;
  records.start(0xa).at(0x10, 0xa);
  records.mmap(0xa, user_ip, 3, 0, code).at(0x10, 0xa);
  records.mmap(0xb, user_ip, 4, 3, code).at(0x10, 0xb);
  records.switch_in().at(0x30, 0xb);
  client.load(records);
  const Trace trace =
      Trace().psb().tsc(0x20).mode().psbend().pge(user_ip).pgd().tsc(0x40).pge(user_ip).pgd();
  const pt_config config = trace.config();
  const InsnDecoder decoder(pt_insn_alloc_decoder(&config), pt_insn_free_decoder);

  std::string flow;
  int status = pt_insn_sync_forward(decoder.get());
  while (status >= 0) {
    if (pt_event event; status & pts_event_pending) {
      status = pt_insn_event(decoder.get(), &event, sizeof event);
      if (const std::string heard = client.see(event); !heard.empty()) {
        flow += heard + ": ";
        REQUIRE(pt_insn_set_image(decoder.get(), client.image) == 0);
      }
    } else if (pt_insn insn; (status = pt_insn_next(decoder.get(), &insn, sizeof insn)) >= 0) {
      flow += fmt::format("{:x} ", insn.ip);
    }
  }
  CHECK(status == -pte_eos);
  CHECK(flow == "pid-a: 7000 7001 pid-b: 7000 7001 7002 ");
}

TEST_CASE("a mapping takes effect when it is due, for primary and secondary decoders") {
  Client client;
  const std::string code = write_code(client);
  client.config.primary = GENERATE(false, true);
  PerfRecords records;
  records.mmap(1, user_ip, 3, 0, code).at(10);
  records.record(PERF_RECORD_MMAP2, 0, {pair(1, 1), user_ip, 1, 2, 0, 0, 0, 0}).name(code).at(20);
  client.load(records);
  client.see(9);
  CHECK(client.image_of(1) == nullptr);
  client.see(10);
  CHECK(code_at(client.image_of(1)) == nop);
  client.see(20);
  CHECK(code_at(client.image_of(1)) == stc);
  CHECK(code_at(client.image_of(1), user_ip + 1) == clc);
}

TEST_CASE("dumped records have no effect") {
  Client client;
  client.load(PerfRecords().start(1).at(10).lost().at(20));
  CHECK(client.dump(ptsbp_file_offset, 10) == "0000000000000000  \n");
  CHECK(client.see(20) == "sideband lost@20");
  CHECK(client.image_of(1) == nullptr);
}

TEST_CASE("a mapping that gives no code is reported, but makes its context") {
  const auto [name, heard] = GENERATE(table<const char*, const char*>({
      {"[stack]", "image section lost@0"},
      {"//anon", "image section lost@0"},
      {"/lib/x.so (deleted)", "image section lost@0"},
      {"[vdso]", "bad configuration@0"},
      {"/missing", "bad file@0"},
      {"/empty", "invalid argument@0"},
  }));
  Client client;
  client.files.write("empty", "");
  const std::string sysroot = client.files.path("");
  client.config.sysroot = sysroot.c_str();
  client.load(PerfRecords().mmap(1, user_ip, 1, 0, name).at(1).lost().at(2));
  CHECK(client.see(1) == heard);
  CHECK(code_at(client.image_of(1)) == nothing);
  CHECK(client.see(2).starts_with("sideband lost"));
}

TEST_CASE("a kernel mapping is ignored") {
  Client client;
  client.load(PerfRecords().mmap(1, kernel_ip, 1, 0, "[kernel]", PERF_RECORD_MISC_KERNEL).at(1));
  CHECK(client.see(1).empty());
  CHECK(client.image_of(1) == nullptr);
}

TEST_CASE("the sysroot is copied, and joined to names as it is") {
  Client client;
  write_code(client);
  std::string sysroot = client.files.path("co");
  client.config.sysroot = sysroot.c_str();
  client.load(PerfRecords().mmap(1, user_ip, 1, 0, "de").at(1));
  sysroot.assign(sysroot.size(), 'x');
  CHECK(client.see(1).empty());
  CHECK(code_at(client.image_of(1)) == nop);
}

TEST_CASE("a long path is not cut down to the name of another file") {
  Client client;
  const std::string code = write_code(client);
  const std::string sysroot(4095 - code.size(), '/');
  client.config.sysroot = sysroot.c_str();
  client.load(PerfRecords().mmap(1, user_ip, 1, 0, code + ".debug").at(1));
  CHECK(client.see(1) == "invalid argument@0");
}

TEST_CASE("the first ELF file that a process maps selects its vdso, and its children's") {
  const auto [first, expected] = GENERATE(table<Bytes, uint8_t>({
      {elf_header(ELFCLASS64, EM_AARCH64), nop},
      {elf_header(ELFCLASS32, EM_X86_64), clc},
      {elf_header(ELFCLASS32, EM_386), stc},
      // These say nothing, so the second file decides.
      {elf_header(ELFCLASS32, EM_ARM), clc},
      {elf_header(ELFCLASSNONE, EM_386), clc},
      {elf_header(ELFCLASS64, EM_X86_64, EV_NONE), clc},
      {hex("7f 45 4c 46 01 01 01"), clc},
      {Bytes(64, 1), clc},
  }));
  Client client;
  const std::array vdsos{client.files.write("x64", Bytes{nop}),
                         client.files.write("x32", Bytes{clc}),
                         client.files.write("ia32", Bytes{stc})};
  client.files.write("first", first);
  client.files.write("second", elf_header(ELFCLASS32, EM_X86_64));
  const std::string sysroot = client.files.path("");
  client.config.sysroot = sysroot.c_str();
  client.config.vdso_x64 = vdsos[0].c_str();
  client.config.vdso_x32 = vdsos[1].c_str();
  client.config.vdso_ia32 = vdsos[2].c_str();
  PerfRecords records;
  records.mmap(1, 0x1000, 1, 0, "first").at(1);
  records.mmap(1, 0x2000, 1, 0, "second").at(1);
  records.fork(2, 1, 2).at(1);
  records.mmap(1, user_ip, 1, 0, "[vdso]").at(1);
  records.mmap(2, user_ip, 1, 0, "[vdso]").at(1);
  records.exec(3).at(2);
  records.mmap(3, user_ip, 1, 0, "[vdso]").at(2);
  client.load(records);
  CHECK(client.see(1).empty());
  CHECK(code_at(client.image_of(1)) == expected);
  CHECK(code_at(client.image_of(2)) == expected);
  CHECK(client.see(2).starts_with("bad configuration"));
}

TEST_CASE("a fork replaces the child's context by a copy of the parent's") {
  Client client;
  const std::string code = write_code(client);
  PerfRecords records;
  records.mmap(1, user_ip, 1, 0, code).at(1);
  records.mmap(2, 0x9000, 1, 0, code).at(1);
  records.fork(2, 1, 2).at(1);
  records.fork(3, 99, 3).at(1);
  records.fork(1, 1, 4).at(1);
  records.mmap(1, 0xa000, 1, 0, code).at(1);
  records.record(PERF_RECORD_EXIT, 0, {pair(2, 1), pair(2, 1), 0}).at(1);
  client.load(records);
  CHECK(client.see(1).empty());
  CHECK(code_at(client.image_of(1)) == nop);
  CHECK(code_at(client.image_of(2)) == nop);
  CHECK(code_at(client.image_of(2), 0x9000) == nothing);
  CHECK(code_at(client.image_of(2), 0xa000) == nothing);
  CHECK(client.image_of(3) != nullptr);
  CHECK(client.image_of(4) == nullptr);
  CHECK(client.image_of(99) == nullptr);
}

TEST_CASE("a new process must start with its main thread") {
  Client client;
  CHECK(client.load(PerfRecords().fork(2, 1, 3).at(1)).see(1) == "internal error@0");
  CHECK(client.image_of(2) == nullptr);
}

TEST_CASE("after an exec the old code stays in use until the trace enters the kernel") {
  Client client;
  const std::string code = write_code(client);
  REQUIRE(pt_image_add_file(pt_sb_kernel_image(client.session()), code.c_str(), 2, 1, nullptr,
                            kernel_ip) == 0);
  PerfRecords records;
  records.start(1).at(1);
  records.mmap(1, user_ip, 1, 0, code).at(1);
  records.record(PERF_RECORD_COMM, 0, {pair(1, 1)}).name("renamed").at(1);
  records.exec(1).at(2);
  client.load(records);
  CHECK(client.see(1) == "pid-1");
  CHECK(client.image == client.image_of(1));
  CHECK(client.see(2).empty());
  CHECK(code_at(client.image) == nop);
  CHECK(client.see(3, kernel_ip) == "pid-1");
  CHECK(code_at(client.image) == nothing);
  CHECK(code_at(client.image, kernel_ip) == stc);
}

TEST_CASE("an image outlives both its place in the session and its decoder's records") {
  Client client;
  const std::string code = write_code(client);
  client.load(PerfRecords().start(1).at(1).mmap(1, user_ip, 1, 0, code).at(1));
  client.config.primary = 0;
  client.load(PerfRecords().exec(1).at(5));
  CHECK(client.see(1) == "pid-1");
  CHECK(client.see(5, kernel_ip).empty());
  CHECK(code_at(client.image_of(1)) == nothing);
  CHECK(code_at(client.image) == nop);
}

TEST_CASE("a switch record names the incoming process in its body or its trailer") {
  constexpr uint16_t out = PERF_RECORD_MISC_SWITCH_OUT;
  const auto heard = [](PerfRecords record, bool sampled) {
    Client client;
    if (!sampled) client.config.sample_type = 0;
    return client.load(sampled ? record.at(1, 0xa) : record).see(1);
  };
  const auto wide = [](uint16_t misc) {
    return PerfRecords().record(PERF_RECORD_SWITCH_CPU_WIDE, misc, {pair(0xb, 0xc)});
  };
  CHECK(heard(PerfRecords().switch_in(), true) == "pid-a");
  CHECK(heard(PerfRecords().switch_in(), false) == "bad configuration@0");
  CHECK(heard(PerfRecords().record(PERF_RECORD_SWITCH, out), true).empty());
  CHECK(heard(wide(out), true) == "pid-b");
  CHECK(heard(wide(0), true) == "pid-a");
  CHECK(heard(wide(0), false).empty());
}

TEST_CASE("only a primary decoder switches, or warns of lost trace") {
  PerfRecords records;
  records.record(PERF_RECORD_AUX, 0, {0, 8, PERF_AUX_FLAG_TRUNCATED}).at(1);
  records.record(PERF_RECORD_AUX, 0, {8, 8, PERF_AUX_FLAG_OVERWRITE}).at(1);
  records.lost().at(1);
  records.start(1).at(1);
  records.switch_in().at(1, 2);
  Client client;
  SECTION("primary") {
    CHECK(client.load(records).see(1) == "trace lost@0, sideband lost@60, pid-1, pid-2");
    CHECK(client.image == client.image_of(2));
  }
  SECTION("secondary") {
    client.config.primary = 0;
    CHECK(client.load(records).see(1) == "sideband lost@60");
  }
  SECTION("primary, without an image to switch") {
    const pt_event event = event_at(1);
    CHECK(pt_sb_event(client.load(records).session(), nullptr, &event, sizeof event, nullptr, 0) ==
          0);
    CHECK(client.heard() == "sideband lost@60");
  }
}

TEST_CASE("a new request replaces a pending switch, and one for the current process cancels it") {
  const auto [last, heard] = GENERATE(table<uint32_t, const char*>({{3, "pid-3"}, {1, ""}}));
  Client client;
  client.load(PerfRecords().start(1).at(1).switch_in().at(2, 2).switch_in().at(3, last));
  CHECK(client.see(1) == "pid-1");
  CHECK(client.see(2).empty());
  CHECK(client.see(3).empty());
  CHECK(client.see(4, kernel_ip) == heard);
  CHECK(client.see(5, kernel_ip).empty());
}

TEST_CASE("the start of tracing switches at once, even in user code") {
  Client client;
  client.load(PerfRecords().start(1).at(2).start(1).at(3));
  CHECK(client.see(1).empty());
  CHECK(client.see(2) == "pid-1");
  CHECK(client.see(3).empty());
}

TEST_CASE("a refused switch is reported and stays pending") {
  Client client;
  client.load(PerfRecords().switch_in().at(1, 0xa).lost().at(9));
  client.answers = {-pte_bad_image};
  CHECK(client.see(1, kernel_ip) == "pid-a, bad image@18");
  CHECK(client.image == nullptr);
  CHECK(client.see(2, kernel_ip) == "pid-a");
}

TEST_CASE("a notifier that objects ends the file, but a warning takes two objections") {
  const auto heard = [](PerfRecords first, std::deque<int> answers) {
    Client client;
    client.answers = std::move(answers);
    return client.load(first.at(1).start(1).at(1)).see(1);
  };
  const PerfRecords error = PerfRecords().fork(2, 1, 3);
  CHECK(heard(error, {1}) == "internal error@0, pid-1");
  CHECK(heard(error, {-pte_invalid}) == "internal error@0");

  const PerfRecords warning = PerfRecords().lost();
  CHECK(heard(warning, {-pte_eos}) == "sideband lost@0");
  CHECK(heard(warning, {-pte_invalid, 0}) == "sideband lost@0, invalid argument@0, pid-1");
  CHECK(heard(warning, {-pte_invalid, -pte_invalid}) == "sideband lost@0, invalid argument@0");

  const PerfRecords vdso = PerfRecords().mmap(1, 0, 1, 0, "[vdso]");
  CHECK(heard(vdso, {-pte_invalid, 0}) == "bad configuration@0, invalid argument@0, pid-1");
}

// Whether `events`, coming after an event at `ip`, leave the trace known to be in user code. Only
// then does a switch that is requested at a further event in user code have to wait.
bool ends_in_user_code(uint64_t ip, std::initializer_list<pt_event> events) {
  Client client;
  client.load(PerfRecords().switch_in().at(1, 1)).see(0, ip);
  for (const pt_event& event : events) client.see(event);
  return client.see(1).empty();
}

// An event with `ip` in the variant's word number `word`, and a kernel address in the others.
pt_event event_with(pt_event_type type, size_t word, uint64_t ip, bool suppressed = false) {
  pt_event event{};
  event.type = type;
  event.ip_suppressed = suppressed;
  std::array<uint64_t, 4> words{kernel_ip, kernel_ip, kernel_ip, kernel_ip};
  words.at(word) = ip;
  std::memcpy(&event.variant, words.data(), sizeof event.variant);
  return event;
}

TEST_CASE("an event's address says which side of the kernel boundary the trace is on") {
  const std::array<std::vector<pt_event_type>, 4> by_word{{
      {ptev_enabled, ptev_disabled, ptev_tip, ptev_overflow, ptev_tsx, ptev_exstop, ptev_mwait,
       ptev_ptwrite, ptev_tick, ptev_iret, ptev_smi, ptev_rsm, ptev_init, ptev_vmentry,
       ptev_shutdown, ptev_uiret, ptev_syscall},
      {ptev_async_disabled, ptev_async_branch, ptev_exec_mode, ptev_async_vmcs, ptev_iflags,
       ptev_uintr, ptev_trig, ptev_swintr},
      {ptev_async_paging, ptev_interrupt},
      {ptev_vmexit},
  }};
  for (size_t word = 0; word < by_word.size(); ++word) {
    for (const pt_event_type type : by_word.at(word)) {
      CAPTURE(type);
      CHECK(ends_in_user_code(kernel_ip, {event_with(type, word, kernel_ip - 1)}));
      CHECK_FALSE(ends_in_user_code(user_ip, {event_with(type, word, kernel_ip)}));
      if (type == ptev_async_disabled) continue;  // It has a second address to go by.
      const bool always_has_ip =
          type == ptev_enabled || type == ptev_tip || type == ptev_async_branch;
      CHECK(ends_in_user_code(user_ip, {event_with(type, word, user_ip, true)}) == always_has_ip);
    }
  }
}

TEST_CASE("an event without an address may still tell the side") {
  const pt_event disabled = event_with(ptev_disabled, 0, 0, true);
  CHECK(ends_in_user_code(kernel_ip, {disabled}));
  CHECK(ends_in_user_code(user_ip, {disabled, disabled}));

  CHECK(ends_in_user_code(user_ip, {event_with(ptev_async_disabled, 0, kernel_ip, true)}));
  CHECK_FALSE(ends_in_user_code(kernel_ip, {event_with(ptev_async_disabled, 0, user_ip, true)}));

  CHECK(ends_in_user_code(user_ip, {event_with(ptev_paging, 0, 0), disabled}));
  CHECK(ends_in_user_code(user_ip, {event_with(ptev_async_paging, 2, 0, true), disabled}));

  for (const pt_event& silent : {event_with(ptev_cbr, 0, 0), event_with(ptev_trig, 1, 0)}) {
    CHECK_FALSE(ends_in_user_code(user_ip, {silent}));
    CHECK_FALSE(ends_in_user_code(kernel_ip, {silent, disabled}));
  }
}

}  // namespace
}  // namespace iptng::test
