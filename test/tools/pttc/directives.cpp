// What pttc makes of each directive, and of labels.
#include <fmt/core.h>

#include "tools/pttc/workspace.hpp"

namespace iptng::test {
namespace {

using Table = std::vector<std::pair<std::string_view, std::string_view>>;

const std::string prologue = "org 0xffff123450\ntimes 6 nop\nlab: nop\n";

std::string expectation(const std::string& source) {
  Workspace folder;
  folder.compile(source);
  return folder.text("t-x.exp");
}

std::string sideband_name(std::string_view sample_type) {
  return fmt::format(
      "t-pevent-primary,sample-type={},time-zero=0x0,time-shift=0x0,time-mult=0x1.sb", sample_type);
}

// Each source, which starts on line 4, must be refused with that message.
void check_refusals(const Table& table) {
  for (const auto& [source, message] : table) {
    CAPTURE(source);
    Workspace folder;
    folder.write("t.ptt", prologue + std::string(source));
    CHECK(folder.refusal({"t.ptt"}) == fmt::format("t.ptt:{}\n", message));
  }
}

TEST_CASE("each trace directive writes its packet") {
  const Table table{
      {"psb()", "0282 0282 0282 0282 0282 0282 0282 0282"},
      {"psbend( )", "02 23"},
      {"pad() and a remark (ignored)", "00"},
      {"OVF()", "02 f3"},
      {"stop()", "02 83"},
      {"tnt(t)", "06"},
      {"tnt(t.t T.n)", "3c"},
      {"tnt(nnnnnt)", "82"},
      {"tnt64(tn)", "02 a3 060000000000"},
      {"tnt64(tnnnnnn nnnnnnnn nnnnnnnn nnnnnnnn nnnnnnnn nnnnnnnt)", "02 a3 0100000000c0"},
      {"tip(0: %lab)", "0d"},
      {"tip(1: %lab)", "2d 5634"},
      {"tip.pge( 2 : %LAB )", "51 563412ff"},
      {"tip.pgd(3:%org)", "61 503412ffff00"},
      {"fup(4: 0x1122334455667788)", "9d 887766554433"},
      {"fup(6: -2)", "dd feffffffffffffff"},
      {"mode.exec(16bit)", "99 00"},
      {"mode.exec(32bit)", "99 02"},
      {"mode.exec(64bit , if)", "99 05"},
      {"mode.tsx( begin)", "99 21"},
      {"mode.tsx(abort)", "99 22"},
      {"mode.tsx(commit)", "99 20"},
      {"pip(0xa01f)", "02 43 000a00000000"},
      {"pip(0xfff000000000a000, nr)", "02 43 010a00000000"},
      {"vmcs(0xabcfff)", "02 c8 bc0a000000"},
      {"tsc(0xff00000000000500)", "19 00050000000000"},
      {"cbr(010)", "02 03 0800"},
      {"tma(0x1234 ,0x1ff)", "02 73 3412 00 ff01"},
      {"mtc(255)", "59 ff"},
      {"cyc(31)", "fb"},
      {"cyc(32)", "07 02"},
      {"cyc(0xffffffffffffffff)", "ff ffffffffffffffff 0e"},
      {"mnt(0x0102)", "02 c3 88 0201000000000000"},
      {"exstop()", "02 62"},
      {"exstop( ip)", "02 e2"},
      {"mwait(0x20, 1)", "02 c2 20000000 01000000"},
      {"pwre(c6)", "02 22 00 5f"},
      {"pwre(C10.1, hw)", "02 22 08 90"},
      {"pwrx(int: c0, c14)", "02 a2 fd 01000000"},
      {"pwrx(st: c1, c2)", "02 a2 01 04000000"},
      {"pwrx(hw: c1, c2)", "02 a2 01 08000000"},
      {"ptw(0: 0x1100000022)", "02 12 22000000"},
      {"ptw(1: 0x1100000022 , ip)", "02 b2 2200000011000000"},
      {"cfe(1: 14, ip)", "02 13 81 0e"},
      {"cfe(2)", "02 13 02 00"},
      {"cfe(11)", "02 13 0b 00"},
      {"evd(2: 0x30)", "02 53 02 3000000000000000"},
      {"cfe(0xff)", "02 13 1f 00"},
      {"evd(0xdf: 0)", "02 53 1f 0000000000000000"},
      {"trig(0x81)", "d9 00 81"},
      {"trig(1, icnt: 0x102, mult, ip)", "d9 e0 01 0201"},
      {"trig(1, icnt: 0)", "d9 40 01 0000"},
      {"raw-8(1)", "01"},
      {"raw-16(0x102)", "0201"},
      {"raw-32(0x102)", "02010000"},
      {"raw-64(0x102)", "0201000000000000"},
  };
  for (const auto& [directive, bytes] : table) {
    CAPTURE(directive);
    Workspace folder;
    folder.compile(fmt::format("{}nop ; so: @pt {}\n", prologue, directive));
    CHECK(folder.bytes("t.pt") == hex(bytes));
  }
}

TEST_CASE("a bad trace directive is refused, with its line and the cause") {
  check_refusals({
      {"; @pt ", "4: error: expected a directive's name (missing directive)"},
      {"; @pt psb", "4: error: 'psb' needs parentheses (missing '(')"},
      {"; @pt psb(", "4: error: the arguments of 'psb' do not end (missing ')')"},
      {"; @pt pbs()", "4: error: there is no packet 'pbs' (unknown directive)"},
      {"; @pt tsc()", "4: error: the time is missing (no arguments)"},
      {"; @pt tsc(1, 2)", "4: error: unexpected ', 2' (trailing tokens)"},
      {"; @pt tsc(09)",
       "4: error: the time '09' is not a 64-bit number (integer cannot be parsed)"},
      {"; @pt cbr(256)", "4: error: the ratio 256 does not fit in 8 bits (integer too big)"},
      {"; @pt raw-16(-1)", "4: error: the value -1 does not fit in 16 bits (integer too big)"},
      {"; @pt tma(1)", "4: error: expected ',' and the fast counter (parse error)"},
      {"; @pt tma(1, 512)",
       "4: error: the fast counter 512 does not fit in 9 bits (integer too big)"},
      {"; @pt tnt()", "4: error: a TNT needs at least one outcome (no arguments)"},
      {"; @pt tnt(t!)", "4: error: an outcome is 't' or 'n' (unknown character)"},
      {"; @pt tnt(ttttttt)", "4: error: this packet holds 6 outcomes at most (pt library error)"},
      {"; @pt tip(5: 0)",
       "4: error: the IP compression is 0 to 4, or 6, not 5 (ipc missing or has invalid value)"},
      {"; @pt tip(0)", "4: error: expected ':' and the address (ip missing)"},
      {"; @pt tip(3: %gone)", "4: error: 'gone' is not defined (no such label)"},
      {"; @pt p: tip(3: %p)", "4: error: 'p' is not a code label (no such label)"},
      {"; @pt pip(1, xx)", "4: error: expected 'nr', not 'xx' (parse error)"},
      {"; @pt mode.exec(64bitx)",
       "4: error: expected '16bit' or '32bit' or '64bit', not '64bitx' (parse error)"},
      {"; @pt trig(1, foo)",
       "4: error: expected 'ip' or 'mult' or 'icnt', not 'foo' (parse error)"},
      {"; @pt pwre(c15)", "4: error: a state is 0 to 14, not '15' (invalid C-state)"},
      {"; @pt pwre(6)", "4: error: expected a state such as c6, not '6' (invalid C-state)"},
      {"; @pt pwrx(int: c1.1, c2)", "4: error: pwrx takes no sub-state (unexpected sub C-state)"},
      {"; @pt ptw(2: 0)",
       "4: error: the size is 0 for four bytes or 1 for eight (pt library error)"},
      {"; @pt cfe(1)", "4: error: type 1 needs ':' and a vector (parse error)"},
  });
}

TEST_CASE("each sideband directive writes its record") {
  const Table table{
      {"pevent-mmap(1, 2, 3, 4, 5, /A:b.so)",
       "01000000 0000 3000 01000000 02000000 0300000000000000 0400000000000000 0500000000000000"
       "2f413a622e736f00"},
      {"pevent-comm(1, 2, AAAAaaaa)",
       "03000000 0000 2000 01000000 02000000 4141414161616161 0000000000000000"},
      {"pevent-comm.exec(1, 2, a)", "03000000 0020 1800 01000000 02000000 6100000000000000"},
      {"pevent-fork(1, 2, 3, 4, 5)",
       "07000000 0000 2000 01000000 02000000 03000000 04000000 0500000000000000"},
      {"pevent-exit(1, 2, 3, 4, 5)",
       "04000000 0000 2000 01000000 02000000 03000000 04000000 0500000000000000"},
      {"pevent-lost(1, 2)", "02000000 0000 1800 0100000000000000 0200000000000000"},
      {"pevent-lost-samples(1)", "0d000000 0000 1000 0100000000000000"},
      {"pevent-aux(1, 2, 3)",
       "0b000000 0000 2000 0100000000000000 0200000000000000 0300000000000000"},
      {"pevent-itrace-start(1,2)", "0c000000 0000 1000 01000000 02000000"},
      {"pevent-switch.in()", "0e000000 0000 0800"},
      {"pevent-switch.out()", "0e000000 0020 0800"},
      {"pevent-switch-cpu-wide.in(1, 2)", "0f000000 0000 1000 01000000 02000000"},
      {"pevent-switch-cpu-wide.out(1, 2)", "0f000000 0020 1000 01000000 02000000"},
  };
  for (const auto& [directive, bytes] : table) {
    CAPTURE(directive);
    Workspace folder;
    folder.compile(fmt::format("{}; @sb primary(pevent)\n; @sb {}\n", prologue, directive));
    CHECK(folder.bytes(sideband_name("0x0")) == hex(bytes));
  }
}

TEST_CASE("samples end a record, with the stream before the cpu") {
  Workspace folder;
  folder.compile(prologue + R"(
    ; @sb primary(pevent)
    ; @sb pevent-sample_type(time)
    ; @sb raw-8(0xaa)
    ; @sb pevent-sample_type(2, identifier, 4, id, cpu, stream)
    ; @sb pevent-switch.in(1, 2, 3, 4, 5, 6, 7))");
  CHECK(folder.bytes(sideband_name("0x102c6")) ==
        hex("aa 0e000000 0000 3800 01000000 02000000 0300000000000000 0400000000000000"
            "0600000000000000 0500000000000000 0700000000000000"));
}

TEST_CASE("a section is mapped with its true size, whatever it holds") {
  Workspace folder;
  folder.compile(R"(
    org 0x1000
    bits 64
    ; @sb primary(pevent)
    ; @sb pevent-mmap-section(Code, 1, 2)
    section Code vstart=0x7000 start=0x1010
    add [rax], al
    mov rax, 0x1122334455667788
    times 0x100 nop
    ; @pt .exp(x)
    ;%section_Code_start %section_Code_vstart %section_Code_length)");
  CHECK(folder.text("t-x.exp") == "1010 7000 10c\n");
  CHECK(folder.bytes(sideband_name("0x0")) ==
        hex("01000000 0000 3000 01000000 02000000 0070000000000000 0c01000000000000"
            "1000000000000000 742e62696e000000"));
}

TEST_CASE("a sideband file is created once and appended to, and the last is named first") {
  Workspace folder;
  const std::string names = folder.compile(prologue + R"(
    ; @sb primary(Raw)
    ; @sb raw-16(1)
    ; @sb secondary(raw, cpu1)
    ; @sb other: raw-8(2)
    ; @sb primary(raw)
    ; @sb again: raw-8(3)
    ; @pt .exp(x)
    ;%other %again)");
  CHECK(names == "t-x.exp t-cpu1-raw-secondary.sb t-raw-primary.sb ");
  CHECK(folder.bytes("t-raw-primary.sb") == hex("0100 03"));
  CHECK(folder.bytes("t-cpu1-raw-secondary.sb") == hex("02"));
  CHECK(folder.text("t-x.exp") == "0 2\n");
}

TEST_CASE("a bad sideband directive is refused, with its line and the cause") {
  const std::string too_long =
      fmt::format(";@sb primary(p)\n;@sb pevent-comm(1, 1, {:x<70000})", "");
  check_refusals({
      {";@sb raw-8(1)",
       "4: error: primary() or secondary() must come first (no open sideband file)"},
      {";@sb s: primary(p)",
       "4: error: primary() or secondary() must come first (no open sideband file)"},
      {";@sb primary()", "4: error: the format is missing (parse error)"},
      {";@sb primary(p)\n;@sb psb()", "5: error: there is no record 'psb' (unknown directive)"},
      {";@sb primary(p)\n;@sb pevent-lost(1)",
       "5: error: expected ',' and the count (parse error)"},
      {";@sb primary(p)\n;@sb pevent-switch.in(1)", "5: error: unexpected '1' (trailing tokens)"},
      {";@sb primary(p)\n;@sb pevent-mmap-section(s, 1, 1)",
       "5: error: there is no section 's' (no such label)"},
      {";@sb primary(p)\n;@sb pevent-sample_type(tid)\n;@sb pevent-switch.in(1)",
       "6: error: expected ',' and the tid sample (parse error)"},
      {";@sb primary(p)\n;@sb pevent-sample_type(9)\n;@sb pevent-switch.in()",
       "6: error: no record has the samples 0x9 (pt library error)"},
      {";@sb primary(p)\n;@sb pevent-switch.in()\n;@sb pevent-sample_type(time)",
       "6: error: the sample type must be set before the first record (configuration error)"},
      {too_long, "5: error: a record has 65535 bytes at most (pt library error)"},
  });
}

TEST_CASE("labels are filled into expected output") {
  CHECK(expectation(prologue + R"(
    ; @pt psb()
    ; @pt P: pad()
    ; @pt .exp(x)
    ;%lab %0lab %?lab
    ;%lab.2, %0lab.2 %?lab.2]
    ;%lab.0 %?lab.0 %?lab.8
    ;%p %0P %?p %p.1 %eos %org)") ==
        "ffff123456 000000ffff123456 000000ffff123456\n"
        "3456, 0000000000003456 ????????????3456]\n"
        "0 ???????????????? 000000ffff123456\n"
        "10 0000000000000010 0000000000000010 10.1 11 ffff123450\n");
}

TEST_CASE("expected output is the comments, up to any remark") {
  const std::string wide(2000, 'w');
  CHECK(expectation(prologue + "; @pt .exp(X)\nnop\nnop ;  Kept; too \t# not 100%\n;\n;" + wide +
                    "\n; @pt psb(\n; @sb .exp(y)\n; @pt .exp(y)\n;next") ==
        "  Kept; too\n\n" + wide + "\n @pt psb(\n @sb .exp(y)\n");
}

TEST_CASE("every way to write a code label is understood") {
  CHECK(expectation(R"(
    org 1000h
    alone:
    tight:nop
    bare nop
    Upper: nop
    upper: nop
    last:
    ; @pt .exp(x)
    ;%alone %tight %bare %Upper %upper %last)") == "1000 1000 1001 1002 1003 1004\n");
}

TEST_CASE("labels follow the code where yasm pads it to align it") {
  Workspace folder;
  folder.compile("org 0x1002\nl: nop\n; @pt .exp(x)\n;%org %l");
  CHECK(folder.bytes("t.bin") == hex("0000 90"));
  CHECK(folder.text("t-x.exp") == "1002 1004\n");
}

TEST_CASE("a bad label or section is refused") {
  const std::string too_long = fmt::format("; @pt {:x<256}: psb()", "");
  check_refusals({
      {"; @pt lab: psb()", "4: error: 'lab' is already defined (label name is not unique)"},
      {"; @pt a-b: psb()",
       "4: error: the label 'a-b' is not letters, digits and '_' (parse error)"},
      {too_long,
       "4: error: 'xxxxxxxxxxxxxxxxxxxx...' has over 255 characters (label name is too long)"},
      {"; @pt e: .exp(x)", "4: error: .exp cannot have a label (parse error)"},
      {"; @pt .exp(/../x)",
       "4: error: '/../x' goes into a file's name, and cannot have a '/' (unknown character)"},
      {"; @sb primary(a, b/c)",
       "4: error: 'b/c' goes into a file's name, and cannot have a '/' (unknown character)"},
      {"; @pt .exp(x)\n;100%", "5: error: a label's name must follow '%' (no such label)"},
      {"; @pt .exp(x)\n;%lab.9",
       "5: error: a mask is .0 to .8, not '.9' (integer cannot be parsed)"},
      {"; @pt .exp(x)\n;%lab.", "5: error: a mask is .0 to .8, not '.' (integer cannot be parsed)"},
      {"; @pt .exp(x)\n;%lab.2x",
       "5: error: a mask is .0 to .8, not '.2x' (integer cannot be parsed)"},
      {"section s", "4: error: section 's' needs a vstart (no such label)"},
      {"section s vstart=0 align=4",
       "4: error: 'align' is neither start nor vstart (unknown section attribute)"},
      {"section s vstart=0\n[section s]",
       "5: error: section 's' cannot be reopened (label name is not unique)"},
  });
}

TEST_CASE("directives are still read after macros, repeats, conditions and alignment") {
  CHECK(expectation(R"(
    org 0x1000
    %macro twice 1
    %rep 2
    %1
    %endrep
    %endmacro
    twice nop
    %ifdef undefined
    nop
    %endif
    first: nop
    align 16
    ; @pt pad()
    second: nop
    ; @pt .exp(x)
    ;%first %second %eos)") == "1002 1010 1\n");
}

TEST_CASE("a directive that the preprocessor might repeat or drop is refused") {
  const std::string_view message =
      "5: error: a directive cannot be inside %if, %macro or %rep (parse error)";
  check_refusals({{"%rep 2\n; @pt pad()\n%endrep", message},
                  {"%IF 0\n; @pt .exp(x)\n%ENDIF", message},
                  {"%macro m 0\nnop ; @sb primary(p)\n%endmacro", message}});
}

}  // namespace
}  // namespace iptng::test
