// Random programs and traces, sound and damaged. The counts must be those of a plain tally, however
// the trace is divided.
#include <iptng/image.h>

#include <algorithm>
#include <bit>

#include "support/catch.hpp"
#include "support/counts.hpp"
#include "support/simulation.hpp"

namespace iptng::test {
namespace {

constexpr unsigned seeds = 150;

// A program and its trace. Its code is in sections, some of them by address space, and a callback.
class Scenario {
 public:
  Scenario(unsigned seed, bool damaged, size_t steps = 3000)
      : random_(seed), program_(random_, 20 + random_() % 300) {
    const Manner manner = damaged && seed % 4 < 2 ? Manner::erratic : Manner::free;
    Recording recording = record(program_, random_, steps, manner, {.overflows = seed % 8 == 6});
    path_ = std::move(recording.path);
    trace_ = recording.trace.bytes();
    if (damaged) damage(seed);
    config_ = config_for(trace_);
    config_.nom_freq = 24;
    config_.cpuid_0x15_eax = 2;
    config_.cpuid_0x15_ebx = 100;
    if (damaged) config_.errata = std::bit_cast<pt_errata>(std::array<uint64_t, 8>{random_()});
    lay_out(seed, damaged && seed % 5 == 0);
  }

  [[nodiscard]] const pt_config& config() const { return config_; }
  [[nodiscard]] pt_image* image() const { return image_.get(); }
  [[nodiscard]] const std::vector<uint64_t>& path() const { return path_; }

 private:
  void damage(unsigned seed) {
    const auto spoil = [&](Bytes& bytes) {
      bytes[random_() % bytes.size()] = static_cast<uint8_t>(random_());
    };
    for (auto i = random_() % 3; i != 0; --i) spoil(program_.bytes);
    for (auto i = random_() % 12; i != 0; --i) spoil(trace_);
    if (seed % 3 == 0) trace_.resize(trace_.size() - random_() % 40);
    if (seed % 2 == 0) thin_out_headers();
    trace_.shrink_to_fit();
  }

  // Turns some of the packets that restate the time and the mode into padding.
  void thin_out_headers() {
    const Bytes psb = Trace().psb().bytes();
    const std::array<std::pair<int, int>, 3> packets = {{{16, 8}, {16, 19}, {35, 2}}};
    for (auto at = trace_.begin();; at += 16) {
      at = std::search(at, trace_.end(), psb.begin(), psb.end());
      if (trace_.end() - at < 64) return;
      const auto [offset, size] = packets.at(random_() % packets.size());
      if (random_() % 4 == 0) std::fill_n(at + offset, size, 0);
    }
  }

  void lay_out(unsigned seed, bool with_holes) {
    const Bytes& bytes = program_.bytes;
    if (seed % 7 == 1) pt_image_set_callback(image(), read, &program_.bytes);
    if (seed % 7 == 2) iptng_image_set_stable_callback(image(), read, &program_.bytes);
    const bool leaves_out = with_holes || seed % 7 == 1 || seed % 7 == 2;
    for (size_t offset = 0, size = 0; offset < bytes.size(); offset += size) {
      size = std::min<size_t>(1 + random_() % 600, bytes.size() - offset);
      if (leaves_out && random_() % 3 == 0) continue;
      const pt_asid one{sizeof one, 0x1000, pt_asid_no_vmcs};
      const pt_asid* const asid = with_holes && random_() % 4 == 0 ? &one : nullptr;
      REQUIRE(iptng_image_add_memory(image(), &bytes[offset], size, asid, Program::base + offset,
                                     0) == 0);
    }
  }

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    const std::span<const uint8_t> bytes = *static_cast<Bytes*>(context);
    if (ip - Program::base >= bytes.size()) return -pte_nomap;
    const auto rest = bytes.subspan(ip - Program::base);
    return static_cast<int>(std::copy_n(rest.begin(), std::min(size, rest.size()), buffer) -
                            buffer);
  }

  std::mt19937 random_;
  Program program_;
  std::vector<uint64_t> path_;
  Bytes trace_;
  pt_config config_{};
  std::unique_ptr<pt_image, decltype(&pt_image_free)> image_{pt_image_alloc(nullptr),
                                                             pt_image_free};
};

void check_divisions(const Scenario& scenario, unsigned seed) {
  const pt_config& config = scenario.config();
  const Counts expected = tally_instructions(config, scenario.image());
  Counter counter({0, scenario.image(), 1, 0, seed % 2, nullptr, nullptr, nullptr});
  CHECK(expected.difference(counter.add(config).counts()) == no_difference);
  for (const uint64_t parts : {1U, 5U, 37U}) {
    CAPTURE(parts);
    CHECK(expected.difference(counter.sum_of_parts(config, parts)) == no_difference);
  }
}

TEST_CASE("the counts of a sound trace are those of its path, in any number of parts") {
  for (unsigned seed = 0; seed < seeds / 3; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed, false);
    const iptng_totals totals = Counter(scenario.image()).add(scenario.config()).totals();
    CHECK(totals.instructions == scenario.path().size());
    CHECK(totals.errors == 0);
    check_divisions(scenario, seed);
  }
}

TEST_CASE("the counts of a damaged trace are those of a plain tally, in any number of parts") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    check_divisions(Scenario(seed, true), seed);
  }
}

TEST_CASE("any number of threads gives the same counts") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Scenario scenario(seed, seed != 3, 20000);
    const Counts expected = tally_instructions(scenario.config(), scenario.image());
    for (const uint32_t threads : {2U, 7U}) {
      CAPTURE(seed, threads);
      Counter counter(scenario.image(), threads);
      CHECK(expected.difference(counter.add(scenario.config()).counts()) == no_difference);
      CHECK(expected.difference(counter.reset().add(scenario.config()).counts()) == no_difference);
    }
  }
}

TEST_CASE("switches divide the counts among address spaces, alike in any number of parts") {
  std::vector<iptng_switch> switches;
  for (uint64_t tsc = 0; tsc < 3'000'000; tsc += 77'000) switches.push_back({tsc, tsc % 3 << 12});
  for (unsigned seed = 0; seed < seeds / 3; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed, seed % 3 != 0);
    Counter counter(scenario.image());
    const Counts whole = counter.add(scenario.config(), switches).counts();
    if (seed % 3 == 0) CHECK(counter.totals().instructions == scenario.path().size());
    CHECK(whole.difference(counter.sum_of_parts(scenario.config(), 23, switches)) == no_difference);
  }
}

// All that a caller sees of the blocks, with the time and the offset wherever the status is not 0.
// With a `capacity` of 0 it calls pt_blk_next().
std::vector<uint64_t> transcribe_blocks(const Scenario& scenario, size_t capacity) {
  const std::unique_ptr<pt_block_decoder, decltype(&pt_blk_free_decoder)> owner(
      pt_blk_alloc_decoder(&scenario.config()), pt_blk_free_decoder);
  pt_block_decoder* const decoder = owner.get();
  pt_blk_set_image(decoder, scenario.image());
  std::vector<uint64_t> words;
  std::vector<pt_block> blocks(capacity + 1);
  const auto next = [&] {
    size_t count = 1;
    const int status = capacity == 0 ? pt_blk_next(decoder, blocks.data(), sizeof(pt_block))
                                     : iptng_blk_next_batch(decoder, blocks.data(), capacity,
                                                            sizeof(pt_block), &count);
    for (const pt_block& block : std::span(blocks).first(count)) {
      const auto bits = std::bit_cast<std::array<uint64_t, sizeof block / 8>>(block);
      if (block.ninsn != 0) words.insert(words.end(), bits.begin(), bits.end());
    }
    return status;
  };
  for (int status = 0; (status = pt_blk_sync_forward(decoder)) != -pte_eos;) {
    while (status >= 0) {
      pt_event event;
      status =
          (status & pts_event_pending) != 0 ? pt_blk_event(decoder, &event, sizeof event) : next();
      if (status == 0) continue;
      uint64_t time = 0;
      uint64_t offset = 0;
      pt_blk_time(decoder, &time, nullptr, nullptr);
      pt_blk_get_offset(decoder, &offset);
      words.insert(words.end(), {static_cast<uint64_t>(status), time, offset});
    }
  }
  return words;
}

TEST_CASE("batches of any size give what single calls of pt_blk_next do") {
  for (unsigned seed = 0; seed < seeds / 2; ++seed) {
    const Scenario scenario(seed, seed % 3 != 0);
    const std::vector<uint64_t> expected = transcribe_blocks(scenario, 0);
    REQUIRE_FALSE(expected.empty());
    for (const size_t capacity : {1U, 3U, 256U}) {
      CAPTURE(seed, capacity);
      CHECK((transcribe_blocks(scenario, capacity) == expected));
    }
  }
}

}  // namespace
}  // namespace iptng::test
