// Samples from a perf.data file.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "iptng/perf_input.hpp"
#include "iptng/sample_source.hpp"

namespace iptng::tools {
namespace {

iptng_perf_options options_for(const Sampling& sampling) {
  iptng_perf_options options{};
  options.period = sampling.period;
  options.period_type = period_type(sampling);
  if (sampling.unit == Sampling::Unit::nanoseconds) options.flags |= iptng_perf_period_in_ns;
  if (!sampling.plain_branches) options.flags |= iptng_perf_skip_branches;
  if (sampling.timeless) options.flags |= iptng_perf_timeless;
  if (sampling.quick == 1) options.flags |= iptng_perf_quick;
  if (sampling.quick > 1) options.flags |= iptng_perf_psb_only;
  return options;
}

class PerfSamples final : public SampleSource {
 public:
  PerfSamples(const InputSettings& input, const Sampling& sampling, Binaries& binaries,
              ErrorSummary& errors)
      : perf_(open_perf_data(input, options_for(sampling))),
        info_(*iptng_perf_get_info(perf_.get())),
        binaries_(binaries),
        errors_(errors),
        other_events_(sampling.other_events) {
    binaries.use_kallsyms(info_.kallsyms);
  }

  [[nodiscard]] bool timed() const override {
    return (info_.properties & iptng_perf_is_timed) != 0;
  }
  [[nodiscard]] const iptng_perf* perf() const override { return perf_.get(); }

  const Sample* next() override {
    while (const iptng_perf_sample* const record = iptng_perf_next(perf_.get())) {
      switch (record->kind) {
        case iptng_perf_state: return take(*record);
        case iptng_perf_event_sample:
          if (other_events_) return take(*record);
          break;
        case iptng_perf_lost_sideband: ++sideband_losses_; break;
        case iptng_perf_damage: errors_.add_damage(record->message); break;
        default: break;
      }
    }
    if (const uint64_t losses = std::exchange(sideband_losses_, 0); losses != 0) {
      errors_.add_damage(fmt::format(
          "records of threads and mappings were lost in {} place{}; record with a larger buffer "
          "(`perf record -m`, `iptng record --max-size`)",
          with_commas(losses), losses == 1 ? "" : "s"));
    }
    if (const std::string_view failure = iptng_perf_message(perf_.get()); !failure.empty()) {
      errors_.add_failure(std::string(failure));
    }
    return nullptr;
  }

  Mapping mapping(uint64_t address) override {
    for (const Mapping& known : recent_) {
      if (known.contains(address)) return known;
    }
    const iptng_perf_mapping* const found = iptng_perf_find_mapping(perf_.get(), address);
    if (found == nullptr) return {};
    std::shift_right(recent_.begin(), recent_.end(), 1);
    recent_[0] = {found->start, found->end, found->offset,
                  &binaries_.get(*found->binary, sample_.pid)};
    return recent_[0];
  }

  void show_progress(ProgressBar& bar) const override {
    bar.show(iptng_perf_progress(perf_.get()), info_.trace_size);
  }

 private:
  const Sample* take(const iptng_perf_sample& record) {
    if (record.generation != generation_) {
      generation_ = sample_.generation = record.generation;
      recent_ = {};
      sample_.comm = comm_ = record.comm;
    }
    sample_.state = record.state;
    sample_.time = record.time;
    sample_.pid = record.pid;
    sample_.tid = record.tid;
    sample_.cpu = record.cpu;
    sample_.queue = static_cast<uint32_t>(std::max(record.queue, 0));
    sample_.record = &record;
    return &sample_;
  }

  PerfData perf_;
  const iptng_perf_info& info_;
  Binaries& binaries_;
  ErrorSummary& errors_;
  bool other_events_;
  uint64_t sideband_losses_ = 0;
  Sample sample_;

  // These hold for one generation of samples.
  std::optional<uint64_t> generation_;
  std::string comm_;
  std::array<Mapping, 8> recent_{};
};

}  // namespace

std::unique_ptr<SampleSource> perf_samples(const InputSettings& input, const Sampling& sampling,
                                           Binaries& binaries, ErrorSummary& errors) {
  return std::make_unique<PerfSamples>(input, sampling, binaries, errors);
}

}  // namespace iptng::tools
