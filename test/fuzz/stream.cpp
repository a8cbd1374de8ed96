// The streaming decoder: a whole trace against chunks, and a section against the other ways to
// supply code. Pauses and gaps must do no harm.
#include "execution.hpp"
#include "support/states.hpp"

namespace iptng::fuzz {
namespace {

struct Settings {
  uint8_t switches;
  uint8_t flags;
  uint8_t period_type;
  uint8_t chunk_size;
  uint16_t period;
  uint16_t skip_until;
  uint64_t reference;
};

void set_up(States& states, const Execution& execution, const Settings& settings, pt_image* image) {
  const pt_config& config = execution.config();
  iptng_stream_params& params = states.params;
  params.image = image;
  params.return_compression = has_bit(settings.switches, 0) ? 0 : 1;
  params.branch_enable = has_bit(settings.switches, 1) ? 0 : 1;
  if (has_bit(settings.switches, 2)) {
    params.pgd_ip = [](uint64_t ip, void*) { return ip % 3 == 0 ? 1 : 0; };
  }
  params.max_non_turbo_ratio = config.nom_freq;
  params.mtc_period = config.mtc_freq % 16U;
  params.tsc_ctc_ratio_n = config.cpuid_0x15_ebx;
  params.tsc_ctc_ratio_d = config.cpuid_0x15_eax;
  params.flags = settings.flags % 16U;
  states.sample(static_cast<iptng_period_type>(settings.period_type % 4), settings.period);
  states.reference = settings.reference;
  iptng_stream_skip_branches(states.stream(), settings.skip_until);
}

}  // namespace

std::vector<Bytes> seeds() {
  // A PEBS record, which the encoder does not know.
  const Bytes pebs = Trace().header(Program::base).raw("026381 04 01020304 02b3").fup(0).bytes();
  return Execution::seeds([&](std::mt19937& random) {
    const auto below = [&](unsigned bound) { return static_cast<uint8_t>(random() % bound); };
    const auto switches = static_cast<uint8_t>(below(4) << 3);
    const Settings settings{switches, below(2), below(4), below(40), below(64), 0, 1 << 20};
    return std::vector<Bytes>{bytes_of(settings), below(8) == 0 ? pebs : Bytes()};
  });
}

void check(Input input) {
  const Execution execution(input);
  const auto settings = input.value<Settings>();
  const Trace trace(execution.trace());
  const Trace sequel(input.part());

  const auto transcript = [&](const ImageHandle& image, size_t chunk_size) {
    States states;
    set_up(states, execution, settings, image.get());
    if (states.stream() == nullptr) return std::vector<uint64_t>();
    states.feed(trace, chunk_size);
    if (has_bit(settings.switches, 3)) states.feed_after_gap(trace);
    std::vector<uint64_t> words = states.transcribe();
    const std::vector<uint64_t> after_pause = states.feed(sequel, chunk_size).transcribe();
    words.insert(words.end(), after_pause.begin(), after_pause.end());
    return words;
  };
  if (has_bit(settings.switches, 4)) {
    require(transcript(execution.image(Supply::section), SIZE_MAX) ==
                transcript(execution.image(execution.chosen_supply()), SIZE_MAX),
            "it does not matter how the code is supplied");
  } else {
    require(transcript(execution.chosen_image(), SIZE_MAX) ==
                transcript(execution.chosen_image(), settings.chunk_size + 1U),
            "chunks of any size give the states of the whole trace");
  }
}

}  // namespace iptng::fuzz
