// Where the flow decoders get their code, and how long they believe it.
#include <fmt/format.h>

#include <algorithm>

#include "code/navigator.hpp"
#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/starts.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;

using Cache = std::unique_ptr<pt_image_section_cache, decltype(&pt_iscache_free)>;

// Code at 1000, for a callback.
struct Remote {
  Bytes bytes;
  bool all_or_nothing = false;
  size_t most = SIZE_MAX;
  std::string requests{};

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    Remote& self = *static_cast<Remote*>(context);
    self.requests += fmt::format("{:x}+{} ", ip, size);
    if (ip - 0x1000 >= self.bytes.size()) return -pte_nomap;
    const auto count = std::min<uint64_t>({size, self.most, self.bytes.size() - (ip - 0x1000)});
    if (count < size && self.all_or_nothing) return -pte_nomap;
    std::copy_n(&self.bytes[ip - 0x1000], count, buffer);
    return static_cast<int>(count);
  }

  template <class Api>
  Session<Api>& serve(Session<Api>& session) {
    pt_image_set_callback(session.image(), read, this);
    return session;
  }
};

void add_cached(pt_image* image, const Cache& cache, const std::string& path, uint64_t address,
                uint64_t offset = 0, uint64_t size = UINT64_MAX) {
  const int isid = pt_iscache_add_file(cache.get(), path.c_str(), offset, size, address);
  if (pt_image_add_cached(image, cache.get(), isid, nullptr) != 0) throw std::runtime_error(path);
}

void fetch_header(const Session<Blocks>& session) {
  pt_event event;
  for (int status = pt_blk_sync_forward(session.decoder()); status == pts_event_pending;) {
    status = pt_blk_event(session.decoder(), &event, sizeof event);
  }
}

bool is_readable(const Cache& cache, int isid, uint64_t address) {
  uint8_t byte = 0;
  return pt_iscache_read(cache.get(), &byte, 1, isid, address) == 1;
}

}  // namespace

TEST_CASE("missing code is reported at its address, and can be supplied") {
  const Trace trace = start().pgd();
  Session<Insns> by_insn(trace.config());
  CHECK(by_insn.code("90 e9fa0f0000").decode() == "1000 1001 @2000 !nomap");
  CHECK(by_insn.code("c3", 0x2000).go_on() == "2000 disabled(-)");
  Session<Blocks> by_block(trace.config());
  CHECK(by_block.code("90 e9fa0f0000").decode() == "[1000-1001] !nomap");
  CHECK(by_block.code("c3", 0x2000).go_on() == "[2000-2000] disabled(-)");
}

TEST_CASE("an instruction may span sections") {
  const Trace trace = start().pgd();
  CHECK(Session<Insns>(trace.config())
            .code("90 b801")
            .code("02", 0x1003)
            .code("0304 c3", 0x1004)
            .decode() == "1000 1001~ 1006 disabled(-)");
  CHECK(Session<Blocks>(trace.config()).code("90 b801").code("020304 c3", 0x1003).decode() ==
        "[1000-1001]~ [1006-1006] disabled(-)");
  CHECK(Session<Insns>(trace.config()).code("90 b801").decode() == "1000 @1001 !bad_insn");
}

TEST_CASE("a change to the image applies to code that has run before") {
  const Trace trace = start().tip(0x1000).tip(0x1000).mnt(0).tip(0x1000).pgd();
  Session<Insns> session(trace.config());
  session.on_event = [&](const pt_event& event) {
    if (event.type == ptev_mnt) session.code("6690", 0x1001);
  };
  CHECK(session.code("90 90 90 c3").decode() ==
        "1000 1001 1002 1003 1000 1001 1002 1003 mnt 1000 1001 1003 1000 1001 1003 disabled(-)");
}

TEST_CASE("a change to the image applies from the next block, even without an event") {
  const Trace trace = start().tnt("tttttt").tnt("tttttt").pgd().header({});
  Session<Blocks> session(trace.config());
  session.code("90 90 75fc");
  fetch_header(session);
  pt_block block;
  for (int i = 0; i < 4; ++i) REQUIRE(pt_blk_next(session.decoder(), &block, sizeof block) == 0);
  CHECK(block.ninsn == 3);
  CHECK(pt_blk_next(session.code("6690 75fc").decoder(), &block, sizeof block) == 0);
  CHECK(block.ninsn == 2);
}

TEST_CASE("the same address holds other code in another address space or mode") {
  const pt_asid first{sizeof first, 0x2000, pt_asid_no_vmcs};
  const pt_asid second{sizeof second, 0x3000, pt_asid_no_vmcs};
  const Trace spaces =
      Trace{}.header({}).pip(0x3000).pge(0x1000).pgd().pip(0x2000).pge(0x1000).pgd();
  CHECK(Session<Blocks>(spaces.config())
            .code("c3", 0x1000, &first)
            .code("90 c3", 0x1000, &second)
            .decode() ==
        "paging(3000) enabled(1000) [1000-1001] disabled(-) paging(2000) enabled(1000) [1000-1000] "
        "disabled(-)");

  const Trace modes = start().mode(ptem_32bit).tip(0x1000).pgd();
  CHECK(Session<Insns>(modes.config()).code("48 90 c3").decode() ==
        "1000 1002 exec_mode(1000) 1000 1001 1002 disabled(-)");
}

TEST_CASE("before the trace names an address space, the section used last wins") {
  const pt_asid first{sizeof first, 0x2000, pt_asid_no_vmcs};
  const pt_asid second{sizeof second, 0x3000, pt_asid_no_vmcs};
  const Trace trace = start().tip(0x1000).tip(0x1000).tip(0x1001).tip(0x1000).pgd().header({});
  CHECK(Session<Blocks>(trace.config())
            .code("c3", 0x1000, &first)
            .code("90 c3", 0x1000, &second)
            .decode() == "[1000-1000] [1000-1000] [1000-1000] [1001-1001] [1000-1001] disabled(-)");
}

TEST_CASE("a known run costs one callback call for each contiguous piece") {
  const Trace trace = start().tnt("tt").ovf();
  Session<Blocks> session(trace.config());
  Remote remote{hex("90 90 eb01 cc 90 75f8")};
  CHECK(remote.serve(session).decode() == "[1000-1006] [1000-1006] overflow(-)");
  CHECK(remote.requests == "1000+15 1005+15 1000+4 1005+3 ");
}

TEST_CASE("the callback is not asked beyond the place where tracing stops") {
  const Trace trace = start().pgd(0x1003);
  Session<Blocks> session(trace.config());
  Remote remote{hex("eb01 cc 90 c3")};
  CHECK(remote.serve(session).decode() == "[1000-1000] disabled(1003)");
  CHECK(remote.requests.find("1003") == std::string::npos);
}

TEST_CASE("what the callback gave before is never trusted") {
  const Trace trace = start().tnt("tt").mnt(0).tnt("t").mnt(0).tnt("t").ovf();
  Session<Insns> session(trace.config());
  Remote remote{hex("90 90 75fc")};
  session.on_event = [&](const pt_event& event) {
    if (event.type == ptev_mnt) remote.bytes[0] ^= 0x90 ^ 0x66;
  };
  CHECK(remote.serve(session).decode() ==
        "1000 1001 1002 1000 1001 1002 mnt 1000 1002 mnt 1000 1001 1002 overflow(-)");
}

TEST_CASE("code that keeps changing does not pile up") {
  Image image;
  Remote remote{hex("90 90 75fc")};
  image.set_callback({Remote::read, &remote});
  Navigator navigator(image, {});
  navigator.set_mode(ptem_64bit);
  size_t restarts = 0;
  for (int i = 0; i < 5000; ++i) {
    remote.bytes[0] ^= 0x90 ^ 0x66;
    navigator.move_to(0x1000);
    navigator.refresh();
    if (navigator.known_run({0x1000, &elsewhere}).kind == Run::Kind::elsewhere) ++restarts;
    REQUIRE(navigator.find_run({})->ninsn == 2 + i % 2);
  }
  CHECK(restarts == 5);
}

TEST_CASE("a callback may answer short, or all or nothing") {
  const Trace trace = start().tip(0x1000).pgd();
  Session<Insns> session(trace.config());
  Remote remote{hex("90 b801020304 c3")};
  std::string expected = "1000 1001 1006 1000 1001 1006 disabled(-)";
  SECTION("all or nothing") { remote.all_or_nothing = true; }
  SECTION("whole instructions") { remote.most = 5; }
  SECTION("parts of one") {
    remote.most = 2;
    expected = "1000 1001~ 1006 1000 1001~ 1006 disabled(-)";
  }
  CHECK(remote.serve(session).decode() == expected);
}

TEST_CASE("a section hides the callback") {
  const Trace trace = start().tip(0x1000).pgd();
  Session<Insns> session(trace.config());
  Remote remote{hex("90 90 90 c3")};
  CHECK(remote.serve(session).code("6690", 0x1001).decode() ==
        "1000 1001 1003 1000 1001 1003 disabled(-)");
}

TEST_CASE("a callback's errors and exceptions reach the caller") {
  const Trace trace = start().tnt("t");
  Session<Insns> session(trace.config());
  int answer = 0;
  pt_image_set_callback(
      session.image(),
      [](uint8_t* buffer, size_t size, const pt_asid*, uint64_t, void* context) {
        if (*static_cast<int*>(context) == 1) throw std::bad_alloc();
        std::fill_n(buffer, size, 0x74);
        return *static_cast<int*>(context);
      },
      &answer);
  CHECK(session.decode() == "@1000 !internal");
  answer = -1234;
  CHECK(session.go_on() == "@1000 !1234");
  answer = 1;
  CHECK_THROWS_AS(session.go_on(), std::bad_alloc);
  answer = 1000;
  CHECK(session.go_on() == "1000. 1076 !eos");
}

TEST_CASE("images and caches may be freed before the decoder") {
  Scratch scratch;
  const Trace trace = start().pgd();
  Session<Insns> session(trace.config());
  Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);
  pt_image* const image = pt_image_alloc(nullptr);
  add_cached(image, cache, scratch.write("code", hex("90 c3")), 0x1000);
  cache.reset();
  pt_insn_set_image(session.decoder(), image);
  CHECK(session.decode() == "1000 1001 disabled(-)");
  pt_image_free(image);
}

TEST_CASE("the limit counts decoded code") {
  Scratch scratch;
  const std::string path = scratch.write("code", hex("90 c3"));
  const Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);
  const uint64_t limit = GENERATE(100U, 100000U);
  pt_iscache_set_limit(cache.get(), limit);
  {
    const Trace trace = start().pgd();
    Session<Insns> session(trace.config());
    add_cached(session.image(), cache, path, 0x1000);
    CHECK(session.decode() == "1000 1001 disabled(-)");
  }
  fs::remove(path);
  CHECK(is_readable(cache, 1, 0x1000) == (limit == 100000));
}

TEST_CASE("a live decoder holds few sections beyond the limit, among them the one it is in") {
  constexpr int count = 20;
  const auto address = [](int isid) { return 0x1000 * static_cast<uint64_t>(isid); };
  Trace trace = start();
  for (int isid = 2; isid <= count; ++isid) trace.tip(address(isid));
  trace.tip(address(count)).mnt(0).pgd();

  Scratch scratch;
  const Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);
  Session<Blocks> session(trace.config());
  for (int isid = 1; isid <= count; ++isid) {
    add_cached(session.image(), cache, scratch.write(std::to_string(isid), hex("c3")),
               address(isid));
  }
  const bool limited_from_the_start = GENERATE(true, false);
  if (limited_from_the_start) pt_iscache_set_limit(cache.get(), 0);
  session.on_event = [&](const pt_event& event) {
    if (event.type != ptev_mnt) return;
    for (int isid = 1; isid <= count; ++isid) fs::remove(scratch.path(std::to_string(isid)));
    pt_iscache_set_limit(cache.get(), 0);
  };
  CHECK(session.decode().ends_with("mnt [14000-14000] disabled(-)"));

  int loaded = 0;
  for (int isid = 1; isid <= count; ++isid)
    loaded += is_readable(cache, isid, address(isid)) ? 1 : 0;
  CHECK(loaded <= 2);
}

TEST_CASE("a section that keeps being run in is not evicted") {
  constexpr int count = 30;
  const auto address = [](int isid) { return 0x10000 * static_cast<uint64_t>(isid); };
  Trace trace = Trace{}.header(address(1)).tip(address(1)).mnt(0);
  for (int isid = 2; isid <= count; ++isid) trace.tip(address(isid)).tip(address(1));
  trace.pgd();

  Scratch scratch;
  const Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);
  pt_iscache_set_limit(cache.get(), 100000);
  Session<Blocks> session(trace.config());
  for (int isid = 1; isid <= count; ++isid) {
    add_cached(session.image(), cache, scratch.write(std::to_string(isid), Bytes(20000, 0xc3)),
               address(isid));
  }
  session.on_event = [&](const pt_event& event) {
    if (event.type == ptev_mnt) fs::remove(scratch.path("1"));
  };
  CHECK(session.decode().ends_with("disabled(-)"));
}

TEST_CASE("lowering the limit reaches a decoder on its fast path") {
  constexpr int count = 10;
  const auto address = [](int step) { return 0x1000 * static_cast<uint64_t>(step % count + 1); };
  Trace trace = start();
  for (int step = 1; step < 100; ++step) trace.tip(address(step));

  Scratch scratch;
  const Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);
  Session<Blocks> session(trace.config());
  for (int step = 0; step < count; ++step) {
    add_cached(session.image(), cache, scratch.write(std::to_string(step), hex("c3")),
               address(step));
  }
  fetch_header(session);
  pt_block block;
  for (int step = 0; step <= 3 * count; ++step) {
    if (step == 3 * count) pt_iscache_set_limit(cache.get(), 0);
    REQUIRE(pt_blk_next(session.decoder(), &block, sizeof block) == 0);
  }
  fs::remove(scratch.path("5"));
  CHECK_FALSE(is_readable(cache, 6, address(5)));
}

}  // namespace iptng::test
