// Samples from a raw trace. It has one queue and no threads, and a TSC tick counts as a nanosecond.
#include <algorithm>
#include <utility>

#include "iptng/raw_trace.hpp"
#include "iptng/sample_source.hpp"

namespace iptng::tools {
namespace {

// The value nearest to this one that has a TSC packet's 56 bits is the packet's own.
constexpr uint64_t tsc_reference = uint64_t{1} << 55;

bool is_user(uint64_t address) { return address != 0 && address >> 63 == 0; }

class RawSamples final : public SampleSource {
 public:
  RawSamples(const Program& program, const InputSettings& input, const Sampling& sampling,
             Binaries& binaries)
      : trace_(program, input),
        timed_(!sampling.timeless && trace_.has_time()),
        stream_(open_stream(sampling)) {
    if (!sampling.plain_branches) iptng_stream_skip_branches(stream_.get(), UINT64_MAX);
    for (const RawTrace::Section& section : trace_.sections()) {
      mappings_.push_back({section.address, section.address + section.size, section.offset,
                           &binaries.get(section.path, section.path, Dso::Status::found)});
    }
    sample_.comm = ":-1";  // perf's name for a thread that it does not know.
  }

  [[nodiscard]] bool timed() const override { return timed_; }
  [[nodiscard]] const iptng_perf* perf() const override { return nullptr; }

  const Sample* next() override {
    const iptng_state& state = *iptng_stream_next(stream_.get());
    if (state.error == iptng_error_no_data) return nullptr;
    sample_.state = &state;
    if (timed_) {
      // As in perf: where the trace has just been silent about time, the estimate is better.
      const bool enters_user_code = (state.types & iptng_state_branch) != 0 &&
                                    is_user(state.to_ip) && !is_user(state.from_ip);
      sample_.time = state.error != 0 || enters_user_code ? state.est_timestamp
                                                          : std::max(sample_.time, state.timestamp);
    }
    return &sample_;
  }

  Mapping mapping(uint64_t address) override {
    const RawTrace::Section* const section = trace_.section_at(address);
    if (section == nullptr) return {};
    return mappings_[static_cast<size_t>(section - trace_.sections().data())];
  }

  void show_progress(ProgressBar& bar) const override {
    bar.show(sample_.state == nullptr ? 0 : sample_.state->offset, trace_.bytes().size());
  }

 private:
  static int get_trace(iptng_chunk* chunk, void* data) {
    auto& self = *static_cast<RawSamples*>(data);
    if (std::exchange(self.given_, true)) return 0;
    chunk->buf = self.trace_.bytes().data();
    chunk->len = self.trace_.bytes().size();
    chunk->ref_timestamp = tsc_reference;
    return 0;
  }

  iptng_stream* open_stream(const Sampling& sampling) {
    const pt_config& config = trace_.config();
    const bool is_goldmont = config.cpu.family == 6 && config.cpu.model == 92;
    iptng_stream_params params{};
    params.size = sizeof params;
    params.get_trace = get_trace;
    params.data = this;
    params.image = trace_.image();
    params.return_compression = 1;  // A trace without it decodes just as well.
    params.branch_enable = 1;
    params.period = sampling.period;
    params.period_type = period_type(sampling);
    params.max_non_turbo_ratio = config.nom_freq;
    params.mtc_period = config.mtc_freq;
    params.tsc_ctc_ratio_n = config.cpuid_0x15_ebx;
    params.tsc_ctc_ratio_d = config.cpuid_0x15_eax;
    if (is_goldmont) params.flags |= iptng_stream_fup_with_nlip;
    if (sampling.quick == 1) params.flags |= iptng_stream_quick;
    if (sampling.quick > 1) params.flags |= iptng_stream_psb_only;
    return iptng_stream_alloc(&params);
  }

  RawTrace trace_;
  bool timed_;
  bool given_ = false;
  Owned<iptng_stream, iptng_stream_free> stream_;
  std::vector<Mapping> mappings_;  // One for each section.
  Sample sample_;
};

}  // namespace

std::unique_ptr<SampleSource> raw_samples(const Program& program, const InputSettings& input,
                                          const Sampling& sampling, Binaries& binaries) {
  return std::make_unique<RawSamples>(program, input, sampling, binaries);
}

}  // namespace iptng::tools
