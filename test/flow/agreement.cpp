// Random programs and traces. The decoders must find the path that was recorded; and on damaged
// input, under any sequence of calls, the fast paths must do exactly what the careful ones do.
#include <algorithm>

#include "event/query_decoder.hpp"
#include "flow/block_decoder.hpp"
#include "flow/insn_decoder.hpp"
#include "image/section_cache.hpp"
#include "support/catch.hpp"
#include "support/simulation.hpp"

namespace iptng::test {
namespace {

// Everything that a caller sees, as numbers.
using Log = std::vector<uint64_t>;

template <class... Values>
void note(Log& log, Values... values) {
  (log.push_back(static_cast<uint64_t>(values)), ...);
}

template <class Item>
void note_item(Log& log, const Item& item) {
  note(log, item.ip, item.isid, item.mode, item.iclass, item.size, item.speculative,
       item.truncated);
  log.insert(log.end(), item.raw, item.raw + item.size);
  if constexpr (std::is_same_v<Item, pt_block>) note(log, item.end_ip, item.ninsn);
}

void note_event(Log& log, const pt_event& event) {
  for (const uint64_t word : std::bit_cast<std::array<uint64_t, 9>>(event)) note(log, word);
}

void note_state(Log& log, int status, const EventDecoder& events, const Time& time) {
  note(log, status, std::bit_cast<uintptr_t>(events.position()),
       std::bit_cast<uintptr_t>(events.sync_position()), time.tsc, time.lost_cyc, time.absolute,
       time.ratio);
}

// A program and its trace, each perhaps damaged, with the code cut at random into cached sections,
// plain ones and callback memory.
class Scenario {
 public:
  Scenario(unsigned seed, bool damaged)
      : random_(seed),
        program_(random_, 20 + random_() % 300),
        recording_(record(program_, random_, 1500,
                          damaged && seed % 4 < 2 ? Manner::erratic : Manner::free)),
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
  void damage(Bytes& bytes) { bytes[random_() % bytes.size()] = static_cast<uint8_t>(random_()); }

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    const Bytes& bytes = *static_cast<Bytes*>(context);
    const uint64_t offset = ip - Program::base;
    if (offset >= bytes.size()) return -pte_nomap;
    size = std::min(size, bytes.size() - offset);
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

// Decodes the whole trace. With `whims`, makes calls out of turn and changes the image.
template <class Decoder, class Item>
Log drive(Scenario& scenario, bool fast, bool whims, std::vector<Item>& items) {
  Image image;
  scenario.fill(image);
  Decoder decoder(scenario.config(), scenario.options(fast), image);
  std::mt19937 random(9);
  Log log;
  for (int calls = 0, status = 0; (status = decoder.sync_forward()) != -pte_eos;) {
    for (bool stuck = status < 0; !stuck;) {
      if (++calls == 1000000) FAIL("decoding does not end");
      const auto whim = whims ? random() % 400 : 400;
      if (whim == 0) scenario.add_section(image, random);
      if (whim == 1 || (status < 0 && whim > 100)) {
        stuck = (status = decoder.resync()) < 0;
      } else if (whim == 2 || (whim > 4 && status > 0 && (status & pts_event_pending) != 0)) {
        pt_event event{};
        status = decoder.event(event);
        note_event(log, event);
      } else {
        Item item;
        status = decoder.next(item);
        note_item(log, item);
        if (item.iclass != ptic_unknown) items.push_back(item);
      }
      note_state(log, status, decoder.flow().events(), decoder.flow().time());
    }
  }
  return log;
}

Log query(const Scenario& scenario, bool fast) {
  QueryDecoder decoder(scenario.config(), scenario.options(fast).events);
  std::mt19937 random(10);
  Log log;
  uint64_t ip = 0;
  int taken = 0;
  pt_event event{};
  for (int status = 0; (status = decoder.sync_forward(&ip)) != -pte_eos;) {
    while (status >= 0 || status == -pte_bad_query || status == -pte_overflow) {
      switch (random() % 4) {
        case 0: status = decoder.indirect_branch(ip); break;
        case 1: status = decoder.event(event); break;
        default: status = decoder.conditional_branch(taken);
      }
      note(log, ip, taken, event.type, event.tsc);
      note_state(log, status, decoder.events(), decoder.time());
    }
  }
  return log;
}

}  // namespace

TEST_CASE("instructions and blocks follow the path that was recorded") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Scenario scenario(seed, false);
    std::vector<pt_insn> insns;
    drive<InsnDecoder>(scenario, true, false, insns);
    REQUIRE(std::ranges::equal(insns, scenario.path(), {}, &pt_insn::ip));

    std::vector<pt_block> blocks;
    drive<BlockDecoder>(scenario, true, false, blocks);
    size_t count = 0;
    for (const pt_block& block : blocks) {
      const pt_insn& first = insns.at(count);
      const pt_insn& last = insns.at((count += block.ninsn) - 1);
      if (block.ip != first.ip || block.end_ip != last.ip || block.iclass != last.iclass)
        FAIL(count);
    }
    REQUIRE(count == insns.size());
  }
}

TEST_CASE("the fast paths agree with the careful ones") {
  for (unsigned seed = 0; seed < 240; ++seed) {
    CAPTURE(seed);
    Scenario scenario(seed, seed >= 40);
    const bool whims = seed % 2 == 0;
    std::vector<pt_insn> insns;
    std::vector<pt_block> blocks;
    REQUIRE((drive<InsnDecoder>(scenario, true, whims, insns) ==
             drive<InsnDecoder>(scenario, false, whims, insns)));
    REQUIRE((drive<BlockDecoder>(scenario, true, whims, blocks) ==
             drive<BlockDecoder>(scenario, false, whims, blocks)));
    REQUIRE((query(scenario, true) == query(scenario, false)));
  }
}

}  // namespace iptng::test
