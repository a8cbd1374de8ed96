#include "iptng/counts/window_buffer.hpp"

#include <algorithm>
#include <future>

#include "common/trace.hpp"

namespace iptng::tools::counts {
namespace {

// Less than this is not worth a thread.
constexpr size_t min_read_per_thread = 4 << 20;

// A margin is doubled until it has enough PSBs. Hardware puts them 2 KiB to 64 MiB apart.
constexpr unsigned psbs_in_margin = 3;
constexpr uint64_t min_margin = 128 << 10;
constexpr uint64_t max_margin = 256 << 20;
constexpr uint64_t psb_size = 16;

bool has_psbs(std::span<uint8_t> bytes, unsigned count) {
  pt_config config;
  pt_config_init(&config);
  config.begin = bytes.data();
  config.end = bytes.data() + bytes.size();
  const PacketDecoder decoder(pt_pkt_alloc_decoder(&config));
  while (count != 0 && pt_pkt_sync_forward(decoder.get()) >= 0) --count;
  return count == 0;
}

}  // namespace

Recording::Window WindowBuffer::fill(const Recording::Stretch& stretch, uint64_t offset,
                                     uint64_t size, uint32_t threads, pt_config config) {
  const uint64_t rest = stretch.size - offset - size;
  for (uint64_t margin = min_margin;; margin *= 2) {
    const uint64_t before = std::min(margin, offset);
    const uint64_t after = std::min(margin, rest);
    if (bytes_.capacity() < before + size + after) {
      bytes_ = std::vector<uint8_t>();  // Growing would hold the old bytes and the new.
      bytes_.reserve(size + 2 * margin);
    }
    bytes_.resize(before + size + after);
    read(stretch, offset - before, threads);

    const std::span bytes(bytes_);
    if (!has_psbs(bytes.subspan(before, size + std::min(after, psb_size)), 1)) return {};
    if (margin >= max_margin ||
        ((before == offset || has_psbs(bytes.first(before), psbs_in_margin)) &&
         (after == rest || has_psbs(bytes.last(after), psbs_in_margin)))) {
      config.begin = bytes.data();
      config.end = bytes.data() + bytes.size();
      return {config, before, before + size, {}};
    }
  }
}

void WindowBuffer::read(const Recording::Stretch& stretch, uint64_t offset, uint32_t threads) {
  const size_t share = std::max(min_read_per_thread, bytes_.size() / threads + 1);
  const auto read_from = [&](size_t start) {
    recording_.read(stretch, offset + start,
                    {&bytes_[start], std::min(share, bytes_.size() - start)});
  };
  std::vector<std::future<void>> others;
  for (size_t start = share; start < bytes_.size(); start += share) {
    others.push_back(std::async(read_from, start));
  }
  read_from(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace iptng::tools::counts
