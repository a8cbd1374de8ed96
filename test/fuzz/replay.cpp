// The engine against the serial decoder: a random machine, with arbitrary trace in its midst.
#include "fuzzer.hpp"
#include "replay/comparison.hpp"
#include "replay/random_machine.hpp"
#include "support/simulation.hpp"

namespace iptng::fuzz {
namespace {

struct Settings {
  uint16_t seed;
  uint16_t traits;
  uint8_t decoding;
  uint8_t request;
  uint8_t kinds;
  uint8_t first_turn;  // Of a range of time.
};

}  // namespace

std::vector<Bytes> seeds() {
  std::mt19937 random(1);
  const Program program(random, 20);
  std::vector<Bytes> seeds;
  for (uint8_t i = 0; i < 30; ++i) {
    const Settings settings{
        i, static_cast<uint16_t>(random() & 0x3f7), i, static_cast<uint8_t>(random()), i, i};
    const Hardware hardware{.bias = 0x470000 - Program::base,
                            .kernel_bias = 0x470000 - Program::base};
    seeds.push_back(join({bytes_of(settings),
                          record(program, random, 40, Manner::erratic, hardware).trace.bytes()}));
  }
  return seeds;
}

void check(Input input) {
  const auto settings = input.value<Settings>();
  RandomMachine machine(settings.seed, {settings.traits}, input.part());
  recording::Recording& recording = machine.recording();
  replay::Request request = some_request(settings.request, some_decoding(settings.decoding));
  const uint32_t kinds = every_kind - settings.kinds % every_kind;

  Listing expected = serial_listing(recording, request.decoding);
  std::erase_if(expected, [&](const Line& line) { return (line.kinds & kinds) == 0; });
  const std::string difference =
      first_difference(expected, engines_listing(recording, request, kinds));
  require(difference.empty(), "the engine gives the serial decoder's samples: " + difference);

  request.decoding = {};
  require(count(recording, request) == count(recording, {}),
          "the counts do not depend on the threads");

  // A range is found by the times of PSBs, which must ascend.
  RandomMachine calm(settings.seed,
                     {settings.traits & (Traits::per_cpu | Traits::cycles | Traits::gaps)});
  const uint64_t first = settings.first_turn * RandomMachine::turn_time / 20;
  request.selection.times = {{first, first + RandomMachine::turn_time}};
  Listing slice = serial_listing(calm.recording(), {});
  std::erase_if(slice, [&](const Line& line) { return !request.selection.has_time(line.time); });
  require(by_queue(slice) == by_queue(engines_listing(calm.recording(), request)),
          "a range of time is a slice of the whole");
}

}  // namespace iptng::fuzz
