// Files that go away, descriptors that run out, and callbacks that misbehave.
#include <iptng/image.h>
#include <sys/resource.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/states.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;

Trace twice() { return Trace{}.header(0x1000).pgd().pge(0x1000).pgd(); }
constexpr auto both_times = "1000 1001 disabled(-) enabled(1000) 1000 1001 disabled(-)";

// Small sections are read, and large ones mapped.
Bytes code_of_size(size_t size) {
  Bytes code = hex("90 c3");
  code.resize(size);
  return code;
}

class NoDescriptors {
 public:
  NoDescriptors() {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit none{0, before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
  }
  NoDescriptors(const NoDescriptors&) = delete;
  NoDescriptors& operator=(const NoDescriptors&) = delete;
  ~NoDescriptors() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

// Has "90 c3" at 1000.
struct Unruly {
  int throws = 0;  // So many times.
  std::optional<int> claims{};

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    Unruly& self = *static_cast<Unruly*>(context);
    if (self.throws-- > 0) throw std::bad_alloc();
    for (size_t i = 0; i < size; ++i) buffer[i] = ip + i == 0x1000 ? 0x90 : 0xc3;
    return self.claims.value_or(static_cast<int>(size));
  }

  void serve(pt_image* image) {
    const bool stable = GENERATE(false, true);
    (stable ? iptng_image_set_stable_callback : pt_image_set_callback)(image, read, this);
  }
};

}  // namespace

TEST_CASE("a file that is deleted or replaced after its first use is still read") {
  Scratch scratch;
  const std::string path = scratch.write("code", code_of_size(GENERATE(100U, 100'000U)));
  const bool replace = GENERATE(false, true);
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  pt_image_add_file(session.image(), path.c_str(), 0, UINT64_MAX, nullptr, 0x1000);
  session.on_event = [&](const pt_event& event) {
    if (event.type != ptev_disabled) return;
    fs::remove(path);
    if (replace) scratch.write("code", "\xcc");
  };
  CHECK(session.decode() == both_times);
}

TEST_CASE("a file that is deleted or cut short before its first use is an error") {
  Scratch scratch;
  const std::string path = scratch.write("code", code_of_size(GENERATE(100U, 100'000U)));
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  pt_image_add_file(session.image(), path.c_str(), 0, UINT64_MAX, nullptr, 0x1000);
  fs::resize_file(path, 1);
  CHECK(session.decode() == "@1000 !bad_image");
  fs::remove(path);
  CHECK(session.go_on() == "@1000 !bad_file");
}

TEST_CASE("without a free descriptor code is unreadable, until there is one") {
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  session.code("90 c3");
  pt_event event;
  int status = pt_insn_sync_forward(session.decoder());
  while (status == pts_event_pending)
    status = pt_insn_event(session.decoder(), &event, sizeof event);
  {
    const NoDescriptors none;
    pt_insn insn;
    status = pt_insn_next(session.decoder(), &insn, sizeof insn);
  }
  CHECK(status == -pte_bad_file);
  CHECK(session.go_on() == both_times);
}

TEST_CASE("a read callback's exception passes through, even std::bad_alloc, and decoding goes on") {
  Unruly callback{.throws = 1};
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  callback.serve(session.image());
  CHECK_THROWS_AS(session.decode(), std::bad_alloc);
  CHECK(session.go_on() == both_times);
}

TEST_CASE("the streaming decoder lets its callbacks' exceptions through") {
  Unruly callback{.throws = 1};
  States states;
  callback.serve(states.image());
  CHECK_THROWS_AS(states.decode(twice()), std::bad_alloc);
  CHECK(states.decode() == "end:1001>0 begin:0>1000 end:1001>0");

  States unfed;
  unfed.params.get_trace = [](iptng_chunk*, void*) -> int { throw std::runtime_error("no trace"); };
  CHECK_THROWS_WITH(unfed.decode(), "no trace");
  CHECK_THROWS_WITH(unfed.decode(), "no trace");
}

TEST_CASE("a read callback that lies about its count is not believed") {
  const auto [claim, expected] = GENERATE(table<int, std::string>({
      {INT32_MAX, both_times},
      {1, both_times},
      {0, "@1000 !internal"},
  }));
  Unruly callback{.claims = claim};
  const Trace trace = twice();
  Session<Insns> session(trace.config());
  callback.serve(session.image());
  CHECK(session.decode() == expected);
}

TEST_CASE("a callback that never gives the same bytes twice does no harm") {
  static std::minstd_rand random;
  Trace trace = Trace{}.header(0x1000);
  for (uint64_t i = 0; i < 300; ++i) trace.tnt("tnt").tip(0x1000 + i % 8).header(0x1000);
  States states;
  const bool stable = GENERATE(false, true);
  (stable ? iptng_image_set_stable_callback : pt_image_set_callback)(
      states.image(),
      [](uint8_t* buffer, size_t size, const pt_asid*, uint64_t, void*) {
        std::generate_n(buffer, size, [] { return static_cast<uint8_t>(random()); });
        return static_cast<int>(size);
      },
      nullptr);
  uint64_t reached = 0;
  states.on_state = [&](const iptng_state& state) { reached = state.offset; };
  states.sample(iptng_period_instructions, 3).decode(trace);
  CHECK(reached > trace.bytes().size() - 50);
}

}  // namespace iptng::test
