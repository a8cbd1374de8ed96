#include "iptng/samples.hpp"

#include "iptng/sample_source.hpp"

namespace iptng::tools {

Samples::Samples(const Program& program, const InputSettings& input, const Sampling& sampling)
    : binaries_(input),
      errors_(program, input),
      progress_(!input.quiet),
      source_(input.is_raw() ? raw_samples(program, input, sampling, binaries_)
                             : perf_samples(input, sampling, binaries_, errors_)) {}

Samples::~Samples() = default;

bool Samples::timed() const { return source_->timed(); }

const iptng_perf* Samples::perf() const { return source_->perf(); }

const Sample* Samples::next() {
  if (count_++ % 64 == 0) source_->show_progress(progress_);
  const Sample* const sample = source_->next();
  if (sample == nullptr) {
    progress_.clear();
  } else if (const iptng_state* const state = sample->state;
             state != nullptr && state->error != 0) {
    errors_.add(static_cast<iptng_error>(state->error), state->from_ip,
                mapping(state->from_ip).dso);
  }
  return sample;
}

Mapping Samples::mapping(uint64_t address) { return source_->mapping(address); }

int Samples::finish() {
  progress_.clear();
  return errors_.report();
}

}  // namespace iptng::tools
