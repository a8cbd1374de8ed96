// What Samples needs of each kind of input.
#pragma once

#include "iptng/samples.hpp"

namespace iptng::tools {

class SampleSource {
 public:
  virtual ~SampleSource() = default;

  // These are as in Samples.
  [[nodiscard]] virtual bool timed() const = 0;
  [[nodiscard]] virtual const iptng_perf* perf() const = 0;
  virtual const Sample* next() = 0;
  virtual Mapping mapping(uint64_t address) = 0;

  virtual void show_progress(ProgressBar& bar) const = 0;
};

std::unique_ptr<SampleSource> raw_samples(const Program& program, const InputSettings& input,
                                          const Sampling& sampling, Binaries& binaries);

// What is wrong with the file as a whole goes to `errors`.
std::unique_ptr<SampleSource> perf_samples(const InputSettings& input, const Sampling& sampling,
                                           Binaries& binaries, ErrorSummary& errors);

inline iptng_period_type period_type(const Sampling& sampling) {
  switch (sampling.unit) {
    case Sampling::Unit::none: return iptng_period_none;
    case Sampling::Unit::instructions: return iptng_period_instructions;
    default: return iptng_period_ticks;
  }
}

}  // namespace iptng::tools
