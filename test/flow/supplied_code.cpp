// Sections in memory and stable callbacks, under the classic decoders.
#include <iptng/image.h>

#include <algorithm>
#include <map>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/simulation.hpp"

namespace iptng::test {
namespace {

// Runs the code at 1000 twice, with tracing off in between.
Trace twice() { return Trace{}.header(0x1000).pgd().pge(0x1000).pgd(); }

struct Target {
  Bytes bytes;
  uint64_t base = 0x1000;
  bool all_or_nothing = false;
  std::map<uint64_t, int> times_given{};

  static int read(uint8_t* buffer, size_t size, const pt_asid* asid, uint64_t ip, void* context) {
    Target& self = *static_cast<Target*>(context);
    const uint64_t offset = ip - self.base + (asid->cr3 == 0x7000 ? 1 : 0);
    if (offset >= self.bytes.size()) return -pte_nomap;
    const size_t count = std::min<uint64_t>(size, self.bytes.size() - offset);
    if (count < size && self.all_or_nothing) return -pte_nomap;
    std::copy_n(&self.bytes[offset], count, buffer);
    for (size_t i = 0; i < count; ++i) ++self.times_given[ip + i];
    return static_cast<int>(count);
  }
};

}  // namespace

TEST_CASE("a section in memory is a copy, and cuts older ones") {
  const Trace trace = Trace{}.header(0x1000).pgd();
  Session<Insns> session(trace.config());
  session.code("90 90 90 90 c3");
  Bytes patch = hex("6690");
  REQUIRE(iptng_image_add_memory(session.image(), patch.data(), 2, nullptr, 0x1001, 0) == 0);
  patch = {};
  CHECK(pt_image_remove_by_filename(session.image(), "", nullptr) == 0);
  CHECK(session.decode() == "1000 1001 1003 1004 disabled(-)");
}

TEST_CASE("changed code is seen once it is invalidated") {
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  Target target{hex("90 90 c3")};
  if (GENERATE(true, false)) {
    iptng_image_add_memory(session.image(), target.bytes.data(), 3, nullptr, 0x1000,
                           iptng_memory_borrow);
  } else {
    iptng_image_set_stable_callback(session.image(), Target::read, &target);
  }
  const auto [first, size, second_time] = GENERATE(table<uint64_t, uint64_t, std::string>({
      {0x1001, 1, "1000 1001"},
      {0, UINT64_MAX, "1000 1001"},
      {0x1001, UINT64_MAX, "1000 1001"},
      {0x1003, 100, "1000 1001 1002"},
      {0, 0x1000, "1000 1001 1002"},
      {0x1001, 0, "1000 1001 1002"},
  }));
  session.on_event = [&, first = first, size = size](const pt_event& event) {
    if (event.type != ptev_enabled || event.status_update) return;
    target.bytes[1] = 0xc3;
    CHECK(iptng_image_invalidate(session.image(), first, size, nullptr) == 0);
  };
  CHECK(session.decode() ==
        "1000 1001 1002 disabled(-) enabled(1000) " + second_time + " disabled(-)");
}

TEST_CASE("a stable callback gives each address once, and the results of a plain one") {
  std::mt19937 random(GENERATE(range(0U, 6U)));
  const Program program(random, 300);
  Trace trace = record(program, random, 2000).trace;
  Target plain{program.bytes, Program::base, random() % 2 == 0};
  Target stable = plain;

  Session<Blocks> reference(trace.config());
  pt_image_set_callback(reference.image(), Target::read, &plain);
  Session<Blocks> session(trace.config());
  iptng_image_set_stable_callback(session.image(), Target::read, &stable);
  CHECK(session.decode() == reference.decode());

  // The trace passes through five address spaces, counting the unknown one at its start.
  const auto most = [](const Target& target) {
    int times = 0;
    for (const auto& [address, given] : target.times_given) times = std::max(times, given);
    return times;
  };
  CHECK(most(stable) <= 5);
  CHECK(most(plain) > 5);
}

TEST_CASE("a stable callback is asked again in another address space, and after a refusal") {
  const Trace trace = Trace{}.header(0x1000).pgd().pip(0x7000).pge(0x1000).pgd();
  Session<Insns> session(trace.config());
  Target target;
  iptng_image_set_stable_callback(session.image(), Target::read, &target);
  CHECK(session.decode() == "@1000 !nomap");
  target.bytes = hex("90 90 c3");
  CHECK(session.go_on() ==
        "1000 1001 1002 disabled(-) paging(7000) enabled(1000) 1000 1001 disabled(-)");
  CHECK(target.times_given[0x1002] == 1);
}

TEST_CASE("supplied code needs an image and bytes") {
  const std::unique_ptr<pt_image, decltype(&pt_image_free)> image(pt_image_alloc(nullptr),
                                                                  pt_image_free);
  CHECK(iptng_image_add_memory(nullptr, "a", 1, nullptr, 0, 0) == -pte_invalid);
  CHECK(iptng_image_add_memory(image.get(), nullptr, 1, nullptr, 0, 0) == -pte_invalid);
  CHECK(iptng_image_add_memory(image.get(), "a", 0, nullptr, 0, 0) == -pte_invalid);
  CHECK(iptng_image_add_memory(image.get(), "a", 1, nullptr, 0, 2) == -pte_invalid);
  CHECK(iptng_image_invalidate(nullptr, 0, 1, nullptr) == -pte_invalid);
  CHECK(iptng_image_set_stable_callback(nullptr, Target::read, nullptr) == -pte_invalid);
  CHECK(iptng_image_set_stable_callback(image.get(), nullptr, nullptr) == 0);
}

}  // namespace iptng::test
