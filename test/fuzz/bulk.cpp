// The counter against a plain tally of instructions: cold and warm, whole and in parts, on one
// thread and on several.
#include "execution.hpp"
#include "support/counts.hpp"

namespace iptng::fuzz {
namespace {

struct Settings {
  uint8_t memo_limit;  // In KiB.
  uint8_t parts;
  uint8_t threads;
  uint8_t switches;
  uint16_t padding;
  uint16_t time_slice;
};

void require_equal(const Counts& expected, const Counts& counts, const std::string& claim) {
  if (expected != counts) require(false, claim + "\n" + expected.difference(counts));
}

// A thread gets at least 4 KiB. So `padding` decides where in the trace the second one begins.
Bytes shared_out(const Bytes& trace, size_t threads, size_t padding) {
  constexpr size_t share = 4096;
  Bytes bytes(share - padding % (std::min(trace.size(), share) + 1));
  for (size_t i = 1; i < threads; ++i) {
    bytes.insert(bytes.end(), trace.begin(), trace.end());
    bytes.resize(std::max(bytes.size(), (i + 1) * share - (i + 1 < threads ? padding % 256 : 0)));
  }
  return bytes;
}

}  // namespace

std::vector<Bytes> seeds() {
  return Execution::seeds([](std::mt19937& random) {
    const auto below = [&](unsigned bound) { return static_cast<uint8_t>(random() % bound); };
    return std::vector<Bytes>{
        bytes_of(Settings{below(2), below(8), below(8), below(8), 100, 7000})};
  });
}

void check(Input input) {
  const Execution execution(input);
  const auto settings = input.value<Settings>();
  const uint32_t threads = settings.threads % 16 < 14 ? 1 : settings.threads % 16 - 12;

  pt_config config = execution.config();
  const Bytes longer =
      threads > 1 ? shared_out(execution.trace(), threads, settings.padding) : execution.trace();
  config.begin = config_for(longer).begin;
  config.end = config_for(longer).end;

  // While the trace names no address space, the code that was read last would win an overlap.
  const ImageHandle image = execution.chosen_image(false);
  Counter counter(
      {0, image.get(), threads, 0, uint64_t{settings.memo_limit} << 10, nullptr, nullptr, nullptr});

  std::vector<iptng_switch> switches;
  for (uint64_t i = 0; i + 4 < settings.switches % 8U; ++i) {
    switches.push_back({i * settings.time_slice, i << 12});
  }
  const Counts expected = switches.empty() ? tally_instructions(config, image.get())
                                           : Counter(image.get()).add(config, switches).counts();
  require_equal(expected, counter.add(config, switches).counts(), "the counts are the tally's");
  require_equal(expected, counter.sum_of_parts(config, 1 + settings.parts % 8U, switches),
                "the counts of the parts add up to those of the whole");
}

}  // namespace iptng::fuzz
