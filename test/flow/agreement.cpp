// Random programs and traces. The decoders must find the path that was recorded; and on damaged
// input, under any sequence of calls, the fast paths must do exactly what the careful ones do.
#include <algorithm>

#include "image/section_cache.hpp"
#include "support/catch.hpp"
#include "support/simulation.hpp"
#include "support/transcript.hpp"

namespace iptng::test {
namespace {

// A program and its trace, each perhaps damaged, with the code cut at random into cached sections,
// plain ones and callback memory.
class Scenario {
 public:
  Scenario(unsigned seed, bool damaged)
      : random_(seed),
        program_(random_, 20 + random_() % 300),
        recording_(record(program_, random_, 1500,
                          damaged && seed % 4 < 2 ? Manner::erratic : Manner::free,
                          {.overflows = seed % 3 == 1, .compresses_returns = seed % 11 != 1})),
        trace_(recording_.trace.bytes()) {
    if (damaged) {
      for (auto i = random_() % 4; i != 0; --i) damage(program_.bytes);
      for (auto i = random_() % 12; i != 0; --i) damage(trace_);
      if (seed % 3 == 0) trace_.resize(trace_.size() - random_() % 40);
      trace_.shrink_to_fit();
    }
    file_ = scratch_.write("code", program_.bytes);
    config_ = config_for(trace_);
    config_.nom_freq = 24;
    config_.cpuid_0x15_eax = 2;
    config_.cpuid_0x15_ebx = 100;
    if (damaged) config_.errata = std::bit_cast<pt_errata>(std::array<uint64_t, 8>{random_()});
    options_.tick_events = seed % 4 == 1;
    options_.shape = {.end_on_call = seed % 5 == 1, .end_on_jump = seed % 7 == 1};
    if (seed % 6 == 2) cache_.set_limit(0);
    layout_seed_ = static_cast<unsigned>(random_());
  }

  [[nodiscard]] const pt_config& config() const { return config_; }
  [[nodiscard]] const std::vector<uint64_t>& path() const { return recording_.path; }
  [[nodiscard]] const auto& headers() const { return recording_.headers; }

  void damage_trace_before(size_t offset) {
    for (auto i = 1 + random_() % 12; i != 0; --i) damage(std::span(trace_).first(offset));
    damage(std::span(trace_).subspan(offset - 4, 4));
  }

  [[nodiscard]] FlowOptions options(bool fast) const {
    FlowOptions options = options_;
    options.events.fast_path = fast;
    return options;
  }

  void fill(Image& image) {
    std::mt19937 random(layout_seed_);
    image.set_callback({read, &program_.bytes});
    for (auto count = random() % 8; count != 0; --count) add_section(image, random);
  }

  void add_section(Image& image, std::mt19937& random) {
    FileRange range{file_, random() % 2 == 0 ? 0 : random() % program_.bytes.size(),
                    random() % 2000};
    const uint64_t address = Program::base + range.offset;
    REQUIRE(range.examine() == 0);
    if (random() % 3 == 0) return image.add(std::make_shared<Section>(range), address, 0, {});
    const int isid = cache_.add(range, address);
    image.add(cache_.find(isid)->section, address, isid, {});
  }

 private:
  void damage(std::span<uint8_t> bytes) {
    bytes[random_() % bytes.size()] = static_cast<uint8_t>(random_());
  }

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    const Bytes& bytes = *static_cast<Bytes*>(context);
    const uint64_t offset = ip - Program::base;
    if (offset >= bytes.size()) return -pte_nomap;
    size = std::min<uint64_t>(size, bytes.size() - offset);
    std::copy_n(&bytes[offset], size, buffer);
    return static_cast<int>(size);
  }

  std::mt19937 random_;
  Program program_;
  Recording recording_;
  Bytes trace_;
  Scratch scratch_;
  std::string file_;
  SectionCache cache_;
  pt_config config_{};
  FlowOptions options_;
  unsigned layout_seed_ = 0;
};

// With `whimsical`, makes calls out of turn and changes the image.
template <class Decoder, class Item>
Transcript<Item> drive(Scenario& scenario, bool fast, bool whimsical = false) {
  Image image;
  scenario.fill(image);
  std::mt19937 random(9);
  const auto whims = [&](int status) {
    const auto lot = random() % 400;
    if (lot == 0) scenario.add_section(image, random);
    if (lot == 1) return Whim::resync;
    if (lot == 2) return Whim::event;
    return lot <= (status < 0 ? 100 : 4) ? Whim::next : Whim::none;
  };
  return transcribe<Decoder, Item>(scenario.config(), scenario.options(fast), image,
                                   whimsical ? whims : Whims());
}

// Decodes up to the first error, and then from the PSB at `offset`. Returns only the latter.
template <class Decoder, class Item>
std::vector<Item> decode_after_trouble(Scenario& scenario, uint64_t offset) {
  Image image;
  scenario.fill(image);
  Decoder decoder(scenario.config(), scenario.options(true), image);
  const auto decode = [&](int status) {
    Transcript<Item> transcript;
    for (pt_event event; status >= 0;) {
      Item item{};
      status = (status & pts_event_pending) != 0 ? decoder.event(event) : decoder.next(item);
      transcript.add(item);
    }
    return transcript.items;
  };
  decode(decoder.sync_forward());
  return decode(decoder.sync_set(offset));
}

}  // namespace

TEST_CASE("instructions and blocks follow the path that was recorded") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Scenario scenario(seed, false);
    const auto insns = drive<InsnDecoder, pt_insn>(scenario, true).items;
    REQUIRE(std::ranges::equal(insns, scenario.path(), {}, &pt_insn::ip));
    REQUIRE(are_made_of(drive<BlockDecoder, pt_block>(scenario, true).items, insns));
  }
}

TEST_CASE("after damage, everything from the next intact PSB on is exact") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Scenario scenario(seed, false);
    if (scenario.headers().size() == 1) continue;
    const auto [offset, steps] = scenario.headers()[scenario.headers().size() / 2];
    scenario.damage_trace_before(offset);
    const auto insns = decode_after_trouble<InsnDecoder, pt_insn>(scenario, offset);
    REQUIRE(std::ranges::equal(insns, std::span(scenario.path()).subspan(steps), {}, &pt_insn::ip));
    REQUIRE(are_made_of(decode_after_trouble<BlockDecoder, pt_block>(scenario, offset), insns));
  }
}

TEST_CASE("the fast paths agree with the careful ones") {
  for (unsigned seed = 0; seed < 240; ++seed) {
    CAPTURE(seed);
    Scenario scenario(seed, seed >= 40);
    const bool whimsical = seed % 2 == 0;
    const auto logs = [&](bool fast) {
      return std::array{drive<InsnDecoder, pt_insn>(scenario, fast, whimsical).log,
                        drive<BlockDecoder, pt_block>(scenario, fast, whimsical).log,
                        transcribe_queries(scenario.config(), scenario.options(fast).events)};
    };
    REQUIRE((logs(true) == logs(false)));
  }
}

}  // namespace iptng::test
