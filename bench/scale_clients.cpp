#include "scale_clients.hpp"

#include <iptng/bulk.h>
#include <iptng/perf-data.h>
#include <libipt-sb.h>

#include <array>
#include <utility>

#include "common/program.hpp"
#include "perf/record.hpp"

namespace iptng::bench {
namespace {

using tools::Owned;

struct Code {
  explicit Code(const Subject& subject) { subject.fill(image.get(), cache.get()); }

  Owned<pt_image_section_cache, pt_iscache_free> cache{pt_iscache_alloc(nullptr)};
  Owned<pt_image, pt_image_free> image{pt_image_alloc(nullptr)};
};

// `image_after` gives the image to go on with after an event.
template <class ImageAfter>
uint64_t count_in_blocks(const Subject& subject, ImageAfter image_after) {
  const pt_config config = subject.config();
  const Owned<pt_block_decoder, pt_blk_free_decoder> decoder(pt_blk_alloc_decoder(&config));
  uint64_t count = 0;
  pt_event event;
  pt_block block;
  for (int status = pt_blk_sync_forward(decoder.get()); status >= 0;) {
    if ((status & pts_event_pending) == 0) {
      status = pt_blk_next(decoder.get(), &block, sizeof block);
      count += block.ninsn;
      continue;
    }
    status = pt_blk_event(decoder.get(), &event, sizeof event);
    pt_image* const image = image_after(event);
    if (image != pt_blk_get_image(decoder.get())) pt_blk_set_image(decoder.get(), image);
  }
  return count;
}

uint64_t blocks(const Subject& subject) {
  const Code code(subject);
  return count_in_blocks(subject, [&](const pt_event&) { return code.image.get(); });
}

uint64_t sideband(const Subject& subject) {
  const Owned<pt_image_section_cache, pt_iscache_free> cache(pt_iscache_alloc(nullptr));
  const Owned<pt_sb_session, pt_sb_free> session(pt_sb_alloc(cache.get()));
  const std::string path = subject.sideband();
  pt_sb_pevent_config config{};
  config.size = sizeof config;
  config.filename = path.c_str();
  config.sample_type =
      perf::sample::tid | perf::sample::time | perf::sample::cpu | perf::sample::identifier;
  config.time_mult = 1;
  config.kernel_start = UINT64_MAX;
  config.primary = 1;
  pt_sb_alloc_pevent_decoder(session.get(), &config);
  pt_sb_init_decoders(session.get());
  pt_image* image = nullptr;
  return count_in_blocks(subject, [&](const pt_event& event) {
    pt_sb_event(session.get(), &image, &event, sizeof event, nullptr, 0);
    return image;
  });
}

uint64_t stream(const Subject& subject) {
  const Code code(subject);
  pt_config rest = subject.config();
  iptng_stream_params params{};
  params.size = sizeof params;
  params.get_trace = [](iptng_chunk* chunk, void* data) {
    pt_config& trace = *static_cast<pt_config*>(data);
    chunk->len = static_cast<size_t>(trace.end - trace.begin);
    chunk->buf = std::exchange(trace.begin, trace.end);
    return 0;
  };
  params.data = &rest;
  params.image = code.image.get();
  params.branch_enable = 1;
  const Owned<iptng_stream, iptng_stream_free> decoder(iptng_stream_alloc(&params));
  const iptng_state* state = iptng_stream_next(decoder.get());
  while (state->error == 0) state = iptng_stream_next(decoder.get());
  return state->instructions;
}

uint64_t counter(const Subject& subject) {
  const Code code(subject);
  const pt_config config = subject.config();
  iptng_counter_params params{};
  params.size = sizeof params;
  params.image = code.image.get();
  const Owned<iptng_counter, iptng_counter_free> counts(iptng_counter_alloc(&params));
  iptng_totals totals{};
  iptng_counter_add(counts.get(), &config, nullptr);
  iptng_counter_totals(counts.get(), &totals, sizeof totals);
  return totals.instructions;
}

uint64_t perf_data(const Subject& subject) {
  const Owned<iptng_perf, iptng_perf_close> perf(
      iptng_perf_open(subject.perf_data().c_str(), nullptr, nullptr, 0));
  uint64_t count = 0;
  while (const iptng_perf_sample* sample = iptng_perf_next(perf.get())) {
    if (sample->state != nullptr) count = sample->state->instructions;
  }
  return count;
}

}  // namespace

std::span<const Client> clients() {
  static constexpr std::array<Client, 5> all = {{
      {"blocks", blocks},
      {"sideband", sideband},
      {"stream", stream},
      {"counter", counter},
      {"perf.data", perf_data},
  }};
  return all;
}

}  // namespace iptng::bench
