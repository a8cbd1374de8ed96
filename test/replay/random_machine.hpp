// Random recordings, shaped like those of real machines, for comparing decoders.
#pragma once

#include "recording/recording.hpp"
#include "support/scratch.hpp"

namespace iptng::test {

// What a recording has. Every one has several threads that take turns, and forks.
struct Traits {
  enum Bit : uint32_t {
    per_cpu = 1 << 0,
    kernel = 1 << 1,  // With its code, patches to it, and switches at __switch_to.
    cycles = 1 << 2,
    timeless = 1 << 3,
    changing_code = 1 << 4,  // Mappings are replaced by other code, missing files and JIT memory.
    damage = 1 << 5,         // Stray packets, overflows and flipped bytes.
    gaps = 1 << 6,           // Lost trace.
    wild_clock = 1 << 7,     // Cycles carry the time far beyond the next TSC packet.
    other_samples = 1 << 8,
    snapshots = 1 << 9,
    sampled_trace = 1 << 10,  // The trace comes in the other samples.
    all = (1 << 11) - 1
  };

  [[nodiscard]] bool has(Bit bit) const { return (bits & bit) != 0; }

  uint32_t bits = 0;
};

// It writes itself into a folder, with its code, and is open.
class RandomMachine {
 public:
  // `extra_trace` goes into the middle of the first queue.
  RandomMachine(uint32_t seed, Traits traits, const Bytes& extra_trace = {});

  recording::Recording& recording() { return *recording_; }
  [[nodiscard]] std::string path() const { return folder_.path(""); }

  // In nanoseconds.
  static constexpr uint64_t turn_time = 360'000;
  static constexpr uint64_t turns = 12;

 private:
  Scratch folder_;
  std::unique_ptr<recording::Recording> recording_;
};

}  // namespace iptng::test
