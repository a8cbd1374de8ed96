// A replay whose samples are those of <iptng/perf-data.h>.
#pragma once

#include "replay/replay.hpp"

namespace iptng::api {

inline constexpr uint32_t every_kind = (iptng_perf_other_samples << 1) - 1;

// The iptng_perf_kind bits of a sample. `state` may be null.
uint32_t kinds_of(iptng_perf_sample_kind kind, const iptng_state* state);

class Cursor {
 public:
  // Reads nothing yet. `kinds` are iptng_perf_kind bits, which take the place of the request's
  // interest.
  Cursor(const recording::Recording& recording, replay::Request request, uint32_t kinds,
         bool skips_plain_branches = false);

  // Valid until the next call. Empty at the end. Once it has thrown, it always does.
  std::span<const iptng_perf_sample* const> read();

  // `sample` is one of the last read().
  [[nodiscard]] const recording::Mapping* find_mapping(const iptng_perf_sample& sample,
                                                       uint64_t address) const;

  [[nodiscard]] uint64_t progress() const;

 private:
  // With all that it points to.
  struct WholeSample : iptng_perf_sample {
    recording::View view;
    iptng_state own_state;
    std::string own_message;
    std::vector<uint64_t> own_callchain;
    std::vector<pt_packet_evd> own_event_data;
    std::vector<iptng_pebs> own_pebs;  // One, or none.
  };

  class Packer;

  void fill();
  void unpack(WholeSample& sample);

  const recording::Recording& recording_;
  replay::Request request_;
  uint32_t kinds_;
  std::optional<replay::Replay> replay_;
  replay::Slice unread_;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::vector<WholeSample> samples_;
  std::vector<const iptng_perf_sample*> pointers_;
  size_t count_ = 0;
  recording::View last_view_;
  uint64_t generation_ = 0;
};

}  // namespace iptng::api
