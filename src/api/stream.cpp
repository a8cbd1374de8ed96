#include <iptng/stream.h>

#include <array>

#include "api/image_handle.hpp"
#include "api/sized.hpp"
#include "stream/decoder.hpp"

struct iptng_stream {
  explicit iptng_stream(const iptng_stream_params& params) : core(params) {}
  iptng::stream::Decoder core;
};

namespace {

bool is_valid(const iptng_stream_params& params) {
  constexpr uint32_t known_flags = iptng_stream_fup_with_nlip | iptng_stream_host_only |
                                   iptng_stream_quick | iptng_stream_psb_only;
  const bool needs_period =
      params.period_type == iptng_period_instructions || params.period_type == iptng_period_ticks;
  return params.get_trace != nullptr && params.period_type <= iptng_period_mtc &&
         (params.period != 0 || !needs_period) && params.mtc_period <= 15 &&
         (params.flags & ~known_flags) == 0;
}

}  // namespace

iptng_stream* iptng_stream_alloc(const iptng_stream_params* params) {
  const iptng_stream_params copy = iptng::read_sized(params);
  if (!is_valid(copy)) return nullptr;
  iptng_stream* stream = nullptr;
  iptng::try_to([&] { stream = new iptng_stream(copy); });
  iptng_stream_set_image(stream, copy.image);
  return stream;
}

void iptng_stream_free(iptng_stream* stream) { delete stream; }

const iptng_state* iptng_stream_next(iptng_stream* stream) {
  return stream != nullptr ? &stream->core.next() : nullptr;
}

int iptng_stream_set_image(iptng_stream* stream, pt_image* image) {
  if (stream == nullptr) return -pte_invalid;
  stream->core.set_image(image != nullptr ? &image->core : nullptr);
  return 0;
}

int iptng_stream_skip_branches(iptng_stream* stream, uint64_t until) {
  if (stream == nullptr) return -pte_invalid;
  stream->core.skip_branches(until);
  return 0;
}

const char* iptng_stream_strerror(uint32_t error) {
  static constexpr std::array messages = {
      "No error",
      "Memory allocation failed",
      "Internal error",
      "Bad packet",
      "No more data",
      "Failed to get instruction",
      "Trace doesn't match instruction",
      "Overflow packet",
      "Lost trace data",
      "Unknown error!",
      "Never-ending loop (refer perf config intel-pt.max-loops)",
  };
  return messages[error < messages.size() ? error : uint32_t{iptng_error_unknown}];
}
