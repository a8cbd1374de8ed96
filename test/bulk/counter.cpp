// The counter's rules and calls, on traces that can be read.
#include <fmt/core.h>
#include <iptng/image.h>

#include <numeric>
#include <random>

#include "support/catch.hpp"
#include "support/counts.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

class Code {
 public:
  Code() = default;
  explicit Code(std::string_view bytes) { add(bytes); }

  void add(std::string_view bytes, uint64_t address = 0x1000, uint64_t cr3 = pt_asid_no_cr3) const {
    const Bytes raw = hex(bytes);
    const pt_asid asid{sizeof asid, cr3, pt_asid_no_vmcs};
    REQUIRE(iptng_image_add_memory(image(), raw.data(), raw.size(), &asid, address, 0) == 0);
  }
  [[nodiscard]] pt_image* image() const { return image_.get(); }

 private:
  std::unique_ptr<pt_image, decltype(&pt_image_free)> image_{pt_image_alloc(nullptr),
                                                             pt_image_free};
};

// "from>to", with "*count" unless that is 1.
std::string edges(const Counter& counter) {
  std::string text;
  for (const iptng_edge_count& edge : counter.list(iptng_counter_edges)) {
    text += fmt::format("{}{:x}>{:x}", text.empty() ? "" : " ", edge.from, edge.to);
    if (edge.count != 1) text += fmt::format("*{}", edge.count);
  }
  return text;
}

// The fast path leaves the last bytes of a trace alone.
Trace& padded(Trace& trace) { return trace.raw(std::string(40, '0')); }

// Checks the counts against a plain tally too, whole and with a seam at every byte.
std::string edges(const Code& code, Trace trace, pt_errata errata = {}) {
  pt_config config = padded(trace).config();
  config.errata = errata;
  const Counts expected = tally_instructions(config, code.image());
  Counter counter(code.image());
  CHECK(expected.difference(counter.sum_of_parts(config, trace.bytes().size())) == no_difference);
  CHECK(expected.difference(counter.reset().add(config).counts()) == no_difference);
  return edges(counter);
}

constexpr std::string_view loop = "90 75fd 0f05";  // 1000 nop; 1001 jne 1000; 1003 syscall

// 600 rounds behind each header.
Trace long_loop(int headers) {
  Trace trace;
  for (int i = 0; i < 100 * headers; ++i)
    (i % 100 == 0 ? trace.header(0x1000) : trace).tnt("tttttt");
  return padded(trace.tnt("n").pgd());
}

TEST_CASE("every kind of branch is an edge") {
  // jmp; call 100d; 1007 call *; 1009 jmp *; 100b syscall; 100d ret; 100e je; 1010 je 1013
  const Code code("eb00 e806000000 ffd0 ffe0 0f05 c3 7400 7401 90 0f05");
  Trace trace;
  trace.header(0x1000).tnt("t").tip(0x1009).tip(0x100b).tip(0x100e).tnt("nt").pgd();
  CHECK(edges(code, trace) ==
        "1000>1002 1002>100d 1007>1009 1009>100b 100b>100e 100d>1007 100e>1010 1010>1013");

  Counter counter(code.image());
  std::vector<uint32_t> kinds;
  for (const auto& edge : counter.add(trace.config()).list(iptng_counter_edges)) {
    kinds.push_back(edge.kind);
  }
  CHECK(kinds == std::vector<uint32_t>{iptng_edge_jump, iptng_edge_call, iptng_edge_indirect_call,
                                       iptng_edge_indirect_jump, iptng_edge_far, iptng_edge_return,
                                       iptng_edge_not_taken, iptng_edge_taken});
}

TEST_CASE("an edge needs its target to be the next instruction executed") {
  const Code code(loop);
  Trace trace;
  trace.header(0x1000).tnt("t");
  SECTION("an interrupt that is not traced leaves it") {
    CHECK(edges(code, trace.fup(0x1000).pgd().pge(0x1000).tnt("n").pgd()) == "1001>1000 1001>1003");
  }
  SECTION("but not if another process goes on") {
    CHECK(edges(code, trace.fup(0x1000).pgd().pip(0x5000).pge(0x1000).tnt("n").pgd()) ==
          "1001>1003");
  }
  SECTION("a traced handler is no target") {
    CHECK(edges(code, trace.fup(0x1000).tip(0x1003).pgd()).empty());
  }
  SECTION("nor is the place where tracing resumes") {
    CHECK(edges(code, trace.tnt("n").pgd().pge(0x1003).pgd()) == "1001>1000 1001>1003");
  }
  SECTION("an overflow cuts it") { CHECK(edges(code, trace.ovf().fup(0x1003).pgd()).empty()); }
  SECTION("missing code is not executed") {
    CHECK(edges(code, trace.tnt("n").tip(0x9000).tnt("t")) == "1001>1000 1001>1003");
  }
}

TEST_CASE("a filter may end tracing at a direct call, whether its target is there or not") {
  const Code code("7400 e8f90f0000 ebf7");  // je; call 2000; jmp 1000
  if (GENERATE(false, true)) code.add("c3", 0x2000);
  Trace trace;
  trace.header(0x1000);
  for (int i = 0; i < 3; ++i) trace.tnt("n").pgd(0x2000).header({}).header({}).mode().pge(0x1007);
  CHECK(edges(code, trace.fup(0x1007).pgd()) == "1000>1002*3 1007>1000*2");
}

TEST_CASE("what a header does not restate is carried across any number of seams") {
  const Code code("e802000000 0f05 75fe c3");  // call 1007; syscall | 1007 jne 1007; ret
  Trace trace;
  trace.psb().mode().pip(0x5000).vmcs(0x6000).fup(0x1000).psbend();
  const bool restates_mode = GENERATE(false, true);
  for (int i = 0; i < 6; ++i) {
    trace.tnt("tt").psb();
    (restates_mode ? trace.mode() : trace).fup(0x1007).psbend();
  }
  CHECK(edges(code, trace.tnt("nt").pgd()) == "1000>1007 1007>1007*12 1007>1009 1009>1005");
}

TEST_CASE("the return stack holds 64 calls") {
  const Code code("7405 e8f9ffffff c3");  // 1000 je 1007; call 1000; 1007 ret
  Trace trace;
  trace.header(0x1000);
  for (int i = 0; i < 100; ++i) trace.tnt("nnnnnn");
  for (int i = 0; i < 12; ++i) trace.tnt("tttttt");
  CHECK(edges(code, trace) == "1000>1002*600 1000>1007 1002>1000*600 1007>1007*64");
}

TEST_CASE("errors and gaps are counted and located") {
  const Code code(loop);
  Trace trace;
  trace.header(0x1003).tip(0x9000).tnt("t").pad().tnt("t").header(0x1000).tnt("t");
  trace.ovf().fup(0x1003).pgd();
  Counter counter(code.image());
  const auto problems =
      counter.add(trace.config()).add(trace.config()).list(iptng_counter_problems);
  REQUIRE(problems.size() == 4);
  CHECK(std::tuple(problems[0].offset, problems[0].ip, problems[0].error) ==
        std::tuple(40, 0x9000, -pte_nomap));
  CHECK(std::tuple(problems[1].ip, problems[1].error) == std::tuple(0x1003, 0));
  CHECK(std::tuple(problems[1].trace, problems[2].trace) == std::tuple(0, 1));
  CHECK(std::tuple(counter.totals().errors, counter.totals().gaps) == std::tuple(2, 2));
}

TEST_CASE("the list of problems is bounded, and their total is not") {
  const Code code(loop);
  Bytes bytes = Trace().header({}).bytes();
  const Bytes gap = Trace().ovf().pge(0x1003).pgd().bytes();
  for (int i = 0; i < IPTNG_MAX_PROBLEMS + 5; ++i)
    bytes.insert(bytes.end(), gap.begin(), gap.end());
  Counter counter(code.image());
  CHECK(counter.add(config_for(bytes)).totals().gaps == IPTNG_MAX_PROBLEMS + 5);
  CHECK(counter.list(iptng_counter_problems).size() == IPTNG_MAX_PROBLEMS);
}

TEST_CASE("switches choose the address space by time") {
  const Code code;
  code.add("7400 0f05", 0x1000, 2);
  code.add("90 7400 0f05", 0x1000, 1);
  Trace trace;
  trace.psb().tsc(10).mode().psbend();
  for (uint64_t tsc = 10; tsc < 60; tsc += 10)
    trace.tsc(tsc).pip(0x7000).pge(0x1000).tnt("n").pgd();
  const std::array<iptng_switch, 2> switches = {{{15, 2}, {35, 1}}};
  Counter counter(code.image());
  CHECK(edges(counter.add(padded(trace).config(), switches)) == "1001>1003*2 1000>1002*3");
  const auto spaces = counter.list(iptng_counter_spaces);
  REQUIRE(spaces.size() == 2);
  CHECK(std::tuple(spaces[0].cr3, spaces[0].totals.instructions) == std::tuple(1, 6));
  CHECK(std::tuple(spaces[1].cr3, spaces[1].totals.edges) == std::tuple(2, 3));
}

TEST_CASE("a trace that never repeats itself is counted exactly, with any memo") {
  std::string branches;
  for (int i = 0; i < 50; ++i) branches += "740190";
  const Code code(branches + "e965ffffff");
  Bytes bytes = Trace().header(0x1000).bytes();
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp, bugprone-random-generator-seed)
  for (int i = 0; i < 160'000; ++i) bytes.push_back(static_cast<uint8_t>(0x80 + random() % 64 * 2));
  const Counts expected = tally_instructions(config_for(bytes), code.image());
  Counter counter({0, code.image(), 1, 0, GENERATE(0U, 1U), nullptr, nullptr, nullptr});
  CHECK(expected.difference(counter.add(config_for(bytes)).counts()) == no_difference);
}

TEST_CASE("a warm counter sees changes to the image") {
  const Code code(loop);
  Trace trace;
  padded(trace.header(0x1000).tnt("ttn").pgd());
  Counter counter(code.image(), GENERATE(1U, 2U));
  CHECK(edges(counter.add(trace.config())) == "1001>1000*2 1001>1003");
  code.add("75fe 90");
  CHECK(edges(counter.add(trace.config())) == "1000>1000*2 1000>1002 1001>1000*2 1001>1003");
  CHECK(edges(counter.reset()).empty());
}

TEST_CASE("missing code is asked for once, also in the middle of an instruction") {
  const Code code;
  std::vector<uint64_t> asked;
  const auto supply = [](pt_image* image, const pt_asid*, uint64_t ip, void* data) {
    static_cast<std::vector<uint64_t>*>(data)->push_back(ip);
    const uint8_t byte = hex(loop).at(ip - 0x1000);
    return 1 + iptng_image_add_memory(image, &byte, 1, nullptr, ip, 0);
  };
  Counter counter({0, code.image(), GENERATE(1U, 3U), 0, 0, supply, nullptr, &asked});
  CHECK(edges(counter.add(long_loop(120).config())) == "1001>1000*72000 1001>1003");
  CHECK(asked == std::vector<uint64_t>{0x1000, 0x1001, 0x1002, 0x1003, 0x1004});
}

TEST_CASE("a callback for missing code can refuse, fail, or claim what it has not done") {
  const Code code;
  int answer = GENERATE(0, 1, -77);
  const auto reply = [](pt_image*, const pt_asid*, uint64_t, void* data) {
    return *static_cast<int*>(data);
  };
  const Counter counter({0, code.image(), 1, 0, 0, reply, nullptr, &answer});
  const Trace trace = long_loop(2);
  const pt_config config = trace.config();
  CHECK(iptng_counter_add(counter.get(), &config, nullptr) == std::min(answer, 0));
  CHECK(counter.totals().errors == (answer < 0 ? 0 : 2));
}

TEST_CASE("progress reaches the total, and can end the count") {
  const Code code(loop);
  const Trace trace = long_loop(120);
  uint64_t reached = 0;
  const auto note = [](uint64_t done, uint64_t total, void* data) {
    if (*static_cast<uint64_t*>(data) == total) throw std::logic_error("from the callback");
    *static_cast<uint64_t*>(data) = done;
    return 0;
  };
  Counter counter({0, code.image(), GENERATE(1U, 3U), 0, 0, nullptr, note, &reached});
  counter.add(trace.config());
  CHECK(reached == trace.bytes().size());
  CHECK_THROWS_AS(counter.add(trace.config()), std::logic_error);
  reached = 0;
  CHECK(counter.reset().add(trace.config()).totals().edges == 72001);
}

TEST_CASE("a thread that is done takes over from another") {
  const Code code(loop);
  Bytes bytes(3 << 20);
  const Bytes busy = long_loop(1).bytes();
  for (int i = 0; i < 20000; ++i) bytes.insert(bytes.end(), busy.begin(), busy.begin() + 129);
  CHECK(Counter(code.image(), 2).add(config_for(bytes)).totals().edges == 20000 * 600 - 1);
}

TEST_CASE("the bitmap has a byte for each edge in the ranges, which stops at 255") {
  const Code code(loop);
  Counter counter(code.image());
  counter.add(long_loop(1).config());
  const auto sum = [&](std::vector<iptng_range> ranges) {
    Bytes map(1 << 16);
    CHECK(iptng_counter_bitmap(counter.get(), map.data(), map.size(), ranges.data(),
                               ranges.size()) == 0);
    return std::accumulate(map.begin(), map.end(), 0);
  };
  CHECK(sum({}) == 256);
  CHECK(sum({{0x1000, 0x1001}}) == 255);
  CHECK(sum({{0x1001, 0x1001}, {0x1003, 0x2000}}) == 1);
}

TEST_CASE("a header in mid-block changes no count, if it names an instruction there") {
  const Code code("90 6690 90 75fa 0f05");  // 1000 nop; 1001 nop; 1003 nop; 1004 jne 1000; syscall
  const auto with_header_at = [&](uint64_t ip) {
    return edges(code, Trace{}.header(0x1000).tnt("tt").header(ip).tnt("tn").pgd());
  };
  for (const uint64_t ip : {0x1000U, 0x1001U, 0x1003U, 0x1004U}) {
    CHECK(with_header_at(ip) == "1004>1000*3 1004>1006");
  }
  CHECK(with_header_at(0x1002) == "1004>1000*2");
  CHECK(with_header_at(0x1006) == "1004>1000*2");

  // The interrupt comes before the header's instruction, so it is not reached in time.
  CHECK(
      edges(code, Trace{}.header(0x1000).tnt("tt").header(0x1003).fup(0x1001).tip(0x1006).pgd()) ==
      "1004>1000*2");
}

TEST_CASE("headers that repeat while tracing is off still say which address space comes next") {
  Code code;
  code.add("eb00 0f05", 0x1000, 0xa000);
  code.add("eb01 cc 0f05", 0x1000, 0xb000);
  Trace trace;
  const auto headers = [&](uint64_t cr3) {
    for (int i = 0; i < 3; ++i) trace.psb().mode().pip(cr3).cbr(9).psbend().pad();
  };
  for (const uint64_t cr3 : {0xa000U, 0xb000U, 0xa000U, 0xb000U, 0xa000U}) {
    headers(cr3 ^ 0x1000);
    headers(cr3);
    trace.pge(0x1000).tip(0x1000).pgd();
  }
  headers(0xb000);
  CHECK(edges(code, trace) == "1000>1002*6 1002>1000*3 1000>1003*4 1003>1000*2");
}

TEST_CASE("a header's FUP is spurious with bdm70 if tracing starts behind it") {
  Trace trace;
  trace.header(0x1000).tnt("tn").pgd().header(0x1003).pge(0x1000).tnt("n").pgd();
  pt_errata errata{};
  CHECK(edges(Code(loop), trace, errata) == "1001>1000 1001>1003");
  errata.bdm70 = 1;
  CHECK(edges(Code(loop), trace, errata) == "1001>1000 1001>1003*2");
}

TEST_CASE("nothing runs before an interrupt where tracing starts, but for skd022's VM entry") {
  Code code(loop);
  code.add("0f01c2", 0x2000);
  const auto interrupted_at = [&](uint64_t ip, pt_errata errata) {
    Trace trace;
    trace.header(0x1000).tnt("n").pgd().pge(ip).fup(ip).pgd().pge(0x1000).tnt("n").pgd();
    CHECK(edges(code, trace, errata) == "1001>1003*2");
    pt_config config = padded(trace).config();
    config.errata = errata;
    return Counter(code.image()).add(config).totals().instructions;
  };
  pt_errata errata{};
  CHECK(interrupted_at(0x1000, errata) == 6);
  CHECK(interrupted_at(0x2000, errata) == 6);
  errata.skd022 = 1;
  CHECK(interrupted_at(0x2000, errata) == 7);
}

TEST_CASE("the bitmap has no edge into code that is missing") {
  const Code code("7400 7400 ffe0");
  Trace trace;
  Counter counter(code.image());
  counter.add(padded(trace.header(0x1000).tnt("tt").tip(0x5000).tnt("t")).config());
  std::vector<uint8_t> map(1 << 16);
  REQUIRE(iptng_counter_bitmap(counter.get(), map.data(), map.size(), nullptr, 0) == 0);
  CHECK(std::accumulate(map.begin(), map.end(), 0) == 2);
}

TEST_CASE("a batch of blocks ends when it is full, or at an event") {
  const Code code(loop);
  Trace trace;
  const pt_config config = trace.header(0x1000).tnt("tttn").pgd().config();
  const std::unique_ptr<pt_block_decoder, decltype(&pt_blk_free_decoder)> decoder(
      pt_blk_alloc_decoder(&config), pt_blk_free_decoder);
  pt_blk_set_image(decoder.get(), code.image());
  pt_event event;
  for (int status = pt_blk_sync_forward(decoder.get()); status == pts_event_pending;) {
    status = pt_blk_event(decoder.get(), &event, sizeof event);
  }

  std::array<pt_block, 4> blocks{};
  size_t count = 0;
  CHECK(iptng_blk_next_batch(decoder.get(), blocks.data(), 3, sizeof blocks[0], &count) == 0);
  CHECK(std::tuple(count, blocks[2].end_ip, blocks[3].ninsn) == std::tuple(3, 0x1001, 0));

  // Elements of a later release's size.
  std::array<std::array<pt_block, 2>, 4> larger{};
  CHECK(iptng_blk_next_batch(decoder.get(), larger[0].data(), 4, sizeof larger[0], &count) ==
        pts_event_pending);
  CHECK(std::tuple(count, larger[1][0].ip) == std::tuple(2, 0x1003));
  CHECK(iptng_blk_next_batch(decoder.get(), nullptr, 1, 1, &count) == -pte_invalid);
}

TEST_CASE("bad arguments to a counter are refused") {
  const Code code;
  CHECK(iptng_counter_alloc(nullptr) == nullptr);
  CHECK_THROWS(Counter(code.image(), IPTNG_MAX_THREADS + 1));
  Counter counter(code.image());
  const Trace trace = long_loop(1);
  CHECK_THROWS(counter.add(trace.config(), 9, 8));
  CHECK_THROWS(counter.add(trace.config(), std::array<iptng_switch, 2>{{{2, 0}, {1, 0}}}));
  CHECK(counter.add(trace.config(), 1 << 20).totals().errors == 0);

  std::array<uint8_t, 3> map{};
  CHECK(iptng_counter_bitmap(counter.get(), map.data(), map.size(), nullptr, 0) == -pte_invalid);
  CHECK(iptng_counter_add(counter.get(), nullptr, nullptr) == -pte_invalid);
  CHECK(iptng_counter_edges(counter.get(), nullptr, nullptr) == -pte_invalid);
  CHECK(iptng_counter_totals(nullptr, nullptr, 0) == -pte_invalid);
  CHECK(iptng_counter_reset(nullptr) == -pte_invalid);
}

}  // namespace
}  // namespace iptng::test
