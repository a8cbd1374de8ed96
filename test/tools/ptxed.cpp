#include <elf.h>

#include <cstring>

#include "support/perf_records.hpp"
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

// Runs ptxed on code at 0x1000.
class Ptxed : public Tool {
 public:
  void code(std::string_view bytes) { write("t.bin", hex(bytes)); }

  // Both decoders must print the same.
  [[nodiscard]] std::string listing(const std::string& options = "") const {
    const std::string line = "ptxed --pt t.pt --raw t.bin:0x1000 " + options;
    std::string blocks = output(line);
    CHECK(output(line + " --insn-decoder") == blocks);
    return blocks;
  }
};

// A file with three loadable segments: an empty one at 0x1000, a NOP at 0x1010 and a RET behind it.
template <class Header, class Segment>
Bytes elf_file(uint8_t elf_class) {
  struct {
    Header header;
    std::array<Segment, 3> segments;
    std::array<uint8_t, 2> code;
  } file{};
  std::memcpy(file.header.e_ident, ELFMAG, SELFMAG);
  file.header.e_ident[EI_CLASS] = elf_class;
  file.header.e_ident[EI_DATA] = ELFDATA2LSB;
  file.header.e_ident[EI_VERSION] = EV_CURRENT;
  file.header.e_phoff = sizeof(Header);
  file.header.e_phentsize = sizeof(Segment);
  file.header.e_phnum = 3;
  for (unsigned i = 0; i < 3; ++i) {
    file.segments[i].p_type = PT_LOAD;
    file.segments[i].p_vaddr = i == 0 ? 0x1000 : 0x100f + i;
    file.segments[i].p_offset = unsigned{sizeof(Header) + sizeof file.segments} + i - 1;
    file.segments[i].p_filesz = i == 0 ? 0 : 1;
  }
  file.code = {0x90, 0xc3};
  const auto* const bytes = reinterpret_cast<const uint8_t*>(&file);
  return {bytes, bytes + sizeof file};
}

Bytes elf64() { return elf_file<Elf64_Ehdr, Elf64_Phdr>(ELFCLASS64); }

}  // namespace

TEST_CASE_METHOD(Ptxed, "ptxed disassembles as XED does") {
  code(
      "b9 02 00 00 00"
      "48 8b 44 cb 10"
      "f0 ff 0d e9 ff ff ff"
      "75 ed"
      "c3");
  trace(Trace().header(0x1000).tnt("n").pgd());
  CHECK(listing("--check") == R"(
0000000000001000  mov ecx, 0x2
0000000000001005  mov rax, qword ptr [rbx+rcx*8+0x10]
000000000000100a  lock dec dword ptr [rip-0x17]
0000000000001011  jnz 0x1000
0000000000001013  ret
[disabled]
)");
  CHECK(listing("--att").starts_with("\n0000000000001000  mov $0x2, %ecx\n"));
  CHECK(listing("--raw-insn")
            .ends_with("0000000000001013 c3" + std::string(44, ' ') + "ret\n[disabled]\n"));
  CHECK(listing("--raw-insn --no-inst").ends_with("\n0000000000001013\n[disabled]\n"));
}

TEST_CASE_METHOD(Ptxed, "ptxed's columns differ between executions of one block") {
  code("90 ff e0");  // nop; jmp rax
  Trace packets;
  packets.psb().tsc(0x500).mode().psbend().pge(0x1000).tip(0x1000).tsc(0x600);
  trace(packets.tsx(true).fup(0x1000).pgd(0x2000));
  CHECK(listing("--no-inst --time --event:time --event:ip") == R"(
[0000000000000500  enabled, ip: 0000000000001000]
0000000000000500  0000000000001000
0000000000000500  0000000000001001
[0000000000000600  begin transaction, ip: 0000000000001000]
0000000000000600  ? 0000000000001000
0000000000000600  ? 0000000000001001
[0000000000000600  disabled, ip: 0000000000002000]
)");
  CHECK(output("ptxed --pt t.pt --raw t.bin:0x1000 --no-inst --offset").ends_with(R"(
000000000000004a  ? 0000000000001001
[000000000000004a  disabled]
)"));
}

TEST_CASE_METHOD(Ptxed, "ptxed disassembles one address anew in another mode") {
  code("48 ff e0");
  trace(Trace().header(0x1000).mode(ptem_32bit).tip(0x1000).pgd());
  CHECK(listing() == R"(
0000000000001000  jmp rax
[exec mode: 32-bit]
0000000000001000  dec eax
0000000000001001  jmp eax
[disabled]
)");
}

TEST_CASE_METHOD(Ptxed, "ptxed describes events") {
  code("90 90 f3 0f ae e0 90 c3");  // nop; nop; ptwrite eax; nop; ret
  Trace packets;
  packets.header({}).pip(0xa000, true).vmcs(0xb000).cbr(0x1c).mnt(0xabc).pge(0x1000);
  packets.evd(pt_evd_cr2, 0x77).cfe(pt_cfe_intr, false, 14).fup(0x1001).tip(0x1002);
  packets.ptw(0x42, true).fup(0x1002).mwait().pwre().exstop(true).fup(0x1006).pwrx();
  trace(packets.fup(0x1007).pgd().pge(0x1007).ovf().fup(0x1007).pgd().stop());
  CHECK(listing("--no-inst --event:ip") == R"(
[paging, cr3: 000000000000a000, nr]
[vmcs, base: 000000000000b000]
[cbr: 1c]
[mnt: abc]
[enabled, ip: 0000000000001000]
0000000000001000
[interrupt 14, cr2: 0000000000000077, ip: 0000000000001001]
[interrupt, from: 0000000000001001, to: 0000000000001002]
0000000000001002
[ptwrite: 42, ip: 0000000000001002]
[mwait 20 1, ip: 0000000000001006]
[exstop, ip: 0000000000001006]
[pwre c3.1]
[pwrx int: c2 (c3)]
0000000000001006
[disabled, at: 0000000000001007]
[resumed, ip: 0000000000001007]
[overflow, ip: 0000000000001007]
0000000000001007
[disabled]
[stopped]
)");
}

TEST_CASE_METHOD(Ptxed, "ptxed follows direct jumps and calls, but not XBEGIN") {
  code(
      "c7 f8 10 00 00 00"  // xbegin
      "eb 01 cc"           // jmp over int3
      "e8 01 00 00 00 cc"  // call over int3
      "ff e0");
  trace(Trace().header(0x1000).pgd());
  CHECK(listing("--check") == R"(
0000000000001000  xbegin 0x1016
0000000000001006  jmp 0x1009
0000000000001009  call 0x100f
000000000000100f  jmp rax
[disabled]
)");
}

TEST_CASE_METHOD(Ptxed, "the check is silent on instructions newer than the disassembler") {
  const char* const instruction = GENERATE("d5 10 89 c0",                  // mov r16d, eax
                                           "62 f4 7c 18 01 c0",            // add eax, eax, eax
                                           "c4 e2 79 e0 00",               // cmpoxadd
                                           "c4 e2 7f cc c0",               // vsha512msg1
                                           "0f 38 fc 00",                  // aadd
                                           "0f 01 c6",                     // wrmsrns
                                           "f2 0f 00 f0",                  // lkgs
                                           "f3 0f 1a ff");                 // a NOP, without MPX
  const char* const branch = GENERATE("d5 00 a1 00 20 00 00 00 00 00 00",  // jmpabs
                                      "f2 0f 01 ca");                      // erets
  INFO(instruction << ", " << branch);
  code(std::string(instruction) + branch);
  trace(Trace().header(0x1000).pgd());
  CHECK(listing("--check --quiet --stat:insn") == "\ninsn: 2.\n");
}

TEST_CASE_METHOD(Ptxed, "an APX instruction is not mistaken for one of Knights Corner") {
  code("62 f1 70 48 58 04 00 c3");  // vaddps zmm0, zmm1, [rax+r16]; ret
  trace(Trace().header(0x1000).pgd());
  CHECK(listing("--check") == "\n0000000000001000 62 f1 70 48 58 04 00" + std::string(24, ' ') +
                                  R"( [xed decode error: (8) MALFORMED_EVEX]
0000000000001007  ret
[disabled]
)");
}

TEST_CASE_METHOD(Ptxed, "an undefined instruction is reported, and its block goes on") {
  code("f0 90 c3");  // lock nop; ret
  trace(Trace().header(0x1000).pgd());
  CHECK(listing() == "\n0000000000001000 f0 90" + std::string(39, ' ') +
                         R"( [xed decode error: (4) ILLEGAL_LOCK]
0000000000001002  ret
[disabled]
)");
  CHECK(listing("--no-inst") == "\n0000000000001000\n0000000000001002\n[disabled]\n");
  CHECK(listing("--check -q") == "\n[1e, 1000: xed error: (4) ILLEGAL_LOCK]\n");
}

TEST_CASE_METHOD(Ptxed, "the check reports a class that the disassembler sees differently") {
  code("c5 f8 84 00 00 00 00");  // Knights Corner's JKZD, which ends at the opcode for us.
  trace(Trace().header(0x1000).fup(0x1003).pgd());
  CHECK(
      listing("--check -q").ends_with(", 1000: iclass error: iclass: other, xed iclass: jkzd]\n"));
}

// The listing overwrites the code, which is large enough to be mapped. The first 64 blocks fill the
// output buffer exactly, so the mark of the next is written after that block has been decoded and
// before it is listed. Its NOPs have then become the digits of an address: two-byte XORs.
TEST_CASE_METHOD(Ptxed, "ptxed reports code that has changed under the decoder") {
  Bytes nops(0x800e, 0x90);
  for (const size_t at : {119U, 0x800cU}) {  // jmp rax
    nops[at] = 0xff;
    nops[at + 1] = 0xe0;
  }
  write("t.bin", nops);
  Trace packets;
  packets.header(0x1000);
  for (int block = 1; block < 64; ++block) packets.tip(0x1000);
  trace(packets.tip(0x9008).pgd());

  const std::string line =
      R"("$0" --pt t.pt --raw t.bin:0x1000 --no-inst --block:show-blocks --check 1<>t.bin)";
  CHECK(run({"/bin/sh", "-c", line, IPTNG_TOOLS_DIR "/ptxed"}, {.folder = path("")}).status == 0);
  CHECK(read_file(path("t.bin")).substr(128 << 10) == R"([block]
0000000000009008
000000000000900a
000000000000900c
000000000000900e [fetch error: no memory mapped at this address]
[25e, 900e: reconstruct error: decoder out of sync]
[25e, 900e: fetch error: no memory mapped at this address]
[disabled]
)");
}

TEST_CASE_METHOD(Ptxed, "the check reports a block whose end the disassembler passes") {
  code("00 46 90 c3 90");  // Without a mode, the decoder takes the ADD's displacement for a NOP.
  trace(Trace().psb().fup(0x1000).psbend().pgd());
  CHECK(output("ptxed --pt t.pt --raw t.bin:0x1000 --check -q") == R"(
[1c, 1004: error: did not reach end: 1003]
[1c, 1004: iclass error: iclass: near return, xed iclass: nop]
)");
}

TEST_CASE_METHOD(Ptxed, "ptxed reads an instruction that spans two sections") {
  code("90 b8 01");
  write("rest.bin", hex("cc 02 03 04 c3 cc"));
  trace(Trace().header(0x1000).pgd());
  CHECK(listing("--check --iscache-limit 0 --raw rest.bin:1-99:0x1003") == R"(
0000000000001000  nop
0000000000001001  mov eax, 0x4030201
0000000000001006  ret
[disabled]
)");
}

TEST_CASE_METHOD(Ptxed, "after an error ptxed goes on at the next PSB, or sooner if asked") {
  code("eb 7e 90 c3");  // A jump out of the code; nop; ret
  trace(Trace().header(0x1000).tip(0x1002).pgd().header(0x1003).tnt("n"));
  CHECK(listing("--no-inst") == R"(
0000000000001000
[1d, 1080: error: no memory mapped at this address]
0000000000001003
[45, 1004: error: bad compressed return]
)");
  CHECK(listing("--no-inst --resync-on-error").starts_with(R"(
0000000000001000
[1d, 1080: error: no memory mapped at this address]
0000000000001002
0000000000001003
[disabled]
)"));
}

TEST_CASE_METHOD(Ptxed, "ptxed passes over a damaged header, and marks an end with tracing on") {
  code("ff e0");
  trace(Trace().psb().raw("02 ff").header(0x1000).tip(0x1000));
  CHECK(listing("--no-inst") == R"(
[10, 0: sync error: unknown opcode]
0000000000001000
[end of trace]
)");
}

TEST_CASE_METHOD(Ptxed, "ptxed counts and marks blocks") {
  code("eb 00 90 c3");
  trace(Trace().header(0x1000).pgd());
  CHECK(output("ptxed --raw t.bin:0x1000 --pt t.pt --block:end-on-jump --block:show-blocks "
               "--no-inst --stat") == R"(
[block 1]
0000000000001000
[block 2]
0000000000001002
0000000000001003
[disabled]
insn: 3.
blocks:)"
                                      "\t2.\n");
  CHECK(listing("-q --stat:insn --cpu 5/1") == "\n[0, 0: config error: unknown cpu]\ninsn: 3.\n");
}

TEST_CASE_METHOD(Ptxed, "ptxed's options work on either side of --pt") {
  code("ff e0");
  Trace packets;
  packets.psb().tsc(0x1000).tma(0, 0).mode().fup(0x1000).psbend().mtc(1).tip(0x1000).pgd();
  trace(packets);
  const std::string options =
      " --raw t.bin:0x1000 --cpuid-0x15.eax 1 --cpuid-0x15.ebx 4 --mtc-freq 2 --event:tick "
      "--event:time --cpu 6/0x5e --filter:addr0_cfg 1 --insn-decoder ";
  const std::string before = output("ptxed" + options + "--pt t.pt");
  CHECK(before.find("[0000000000001010  tick]") != std::string::npos);
  CHECK(output("ptxed --pt t.pt" + options) == before);
}

TEST_CASE_METHOD(Ptxed, "ptxed passes address filters to the decoder") {
  code("eb 02 cc cc 90 c3");
  trace(Trace().header(0x1000).pgd());
  CHECK(listing("--no-inst --cpu 6/0x5e --filter:addr2_cfg 1 --filter:addr2_a 0x1000 "
                "--filter:addr2_b 0x1003") == "\n0000000000001000\n[disabled]\n");
}

TEST_CASE_METHOD(Tool, "ptxed loads the segments of an ELF file, its lowest at the base") {
  write("t.elf", GENERATE(elf64(), elf_file<Elf32_Ehdr, Elf32_Phdr>(ELFCLASS32)));
  const auto [base, start] =
      GENERATE(table<std::string, uint64_t>({{"", 0x1010}, {":0x7000", 0x7010}, {":0", 0x10}}));
  trace(Trace().header(start).pgd());
  CHECK(output("ptxed --pt t.pt -q --stat:insn --elf t.elf" + base) == "\ninsn: 2.\n");
}

TEST_CASE_METHOD(Tool, "ptxed lists segments, and warns of those that a file lacks") {
  Bytes file = elf64();
  write("t.elf", file);
  trace(Trace().header({}));
  CHECK(output("ptxed --elf t.elf:0x7000 -v --pt t.pt") == R"(
t.elf: offset=0xe8 size=0x1 vaddr=0x1010.
t.elf: offset=0xe9 size=0x1 vaddr=0x1011.
)");
  file.resize(0xe9);
  write("t.elf", file);
  CHECK(complaint("ptxed --elf t.elf --pt t.pt", 0).starts_with("warning: failed to map t.elf: "));
  file.resize(0x50);
  write("t.elf", file);
  CHECK(complaint("ptxed --elf t.elf --pt t.pt").starts_with("failed to load t.elf: bad ELF"));
}

TEST_CASE_METHOD(Ptxed, "code that cannot be loaded is named, with the cause") {
  code("90");
  write("empty", "");
  trace(Trace().header({}));
  const std::string ptxed = "ptxed --pt t.pt ";
  CHECK(complaint("ptxed") == "no pt file.");
  CHECK(complaint(ptxed + "--pt t.pt") == "duplicate pt sources: t.pt.");
  CHECK(complaint(ptxed + "--elf") == "--elf: missing argument.");
  CHECK(complaint(ptxed + "--elf t.bin") == "failed to load t.bin: it is not an ELF file.");
  CHECK(complaint(ptxed + "--elf empty") == "failed to load empty: it is empty.");
  CHECK(complaint(ptxed + "--elf .") == "failed to open .: it is a directory.");
  CHECK(complaint(ptxed + "--raw t.bin").starts_with("--raw t.bin: missing base"));
  CHECK(complaint(ptxed + "--raw empty:0") == "failed to load empty: it is empty.");
  CHECK(complaint(ptxed + "--raw t.bin:1:0") ==
        "bad offset 0x1 into t.bin: it has only 0x1 bytes.");
  CHECK(complaint(ptxed + "--raw /dev/stdin:0").ends_with("a pipe cannot be used here."));
}

TEST_CASE_METHOD(Ptxed, "with sideband, each process has its own code and all have the kernel's") {
  code("c3 cb");
  write("kcore", elf64());
  PerfRecords records;
  records.start(0xa).at(1).mmap(0xa, 0x1000, 1, 0, "t.bin").at(1);
  records.mmap(0xb, 0x1000, 1, 1, "t.bin").at(1).lost().at(1).switch_in().at(0x30, 0xb);
  write("t.sb", records.bytes());
  Trace packets;
  packets.psb().tsc(0x20).mode().psbend().pge(0x1000).pgd().tsc(0x40).pge(0x1000);
  trace(packets.tip(0x8011).pgd());
  CHECK(listing("--pevent:sample-type 6 --pevent:primary t.sb --pevent:kcore kcore:0x8000 "
                "--sb:switch --sb:warn") == R"(
[context: pid-a]
[t.sb:00000000000000a0 sideband warning: sideband lost]
[enabled]
0000000000001000  ret
[disabled]
[enabled]
[context: pid-b]
0000000000001000  ret far
0000000000008011  ret
[disabled]
)");
}

}  // namespace iptng::test
