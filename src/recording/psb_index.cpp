#include "recording/psb_index.hpp"

#include "packet/parse.hpp"
#include "packet/psb_search.hpp"
#include "stream/clock.hpp"

namespace iptng::recording {
namespace {

constexpr uint64_t usual_psb_period = 8 << 10;

pt_config config_of(std::span<uint8_t> bytes) {
  pt_config config{};
  config.begin = bytes.data();
  config.end = bytes.data() + bytes.size();
  return config;
}

}  // namespace

std::optional<Psb> PsbIndex::from(uint64_t offset) const {
  constexpr size_t largest_read = 256 << 10;
  std::vector<uint8_t> bytes;
  for (size_t size = usual_psb_period; offset < queue_.trace_size;
       size = std::min(2 * size, largest_read)) {
    bytes.resize(std::min<uint64_t>(size, queue_.trace_size - offset));
    queues_.read(queue_, offset, bytes);
    if (const Position psb = find_psb_forward(config_of(bytes), bytes.data())) {
      offset += static_cast<uint64_t>(psb - bytes.data());
      return Psb{offset, time_at(offset)};
    }
    offset += size - (psb_size - 1);
  }
  return std::nullopt;
}

std::optional<Psb> PsbIndex::before(uint64_t offset) const {
  for (uint64_t distance = usual_psb_period;; distance *= 2) {
    const uint64_t start = offset - std::min(offset, distance);
    std::optional<Psb> last;
    for (auto psb = from(start); psb && psb->offset < offset; psb = from(psb->offset + psb_size)) {
      last = psb;
    }
    if (last || start == 0) return last;
  }
}

uint64_t PsbIndex::reach(uint64_t tsc, uint64_t start, bool unknown_is_earlier) const {
  // The PSBs below `start` are earlier, and those from `end` on are not.
  uint64_t end = queue_.trace_size;
  for (uint64_t stride = 1; start < end; stride = std::max(2 * stride, usual_psb_period)) {
    const uint64_t probe = start + std::min(stride, end - start) / 2;
    const std::optional<Psb> psb = from(probe);
    if (psb && psb->offset < end && (psb->tsc != 0 ? psb->tsc < tsc : unknown_is_earlier)) {
      start = psb->offset + 1;
    } else {
      end = probe;
    }
    stride = std::min(stride, queue_.trace_size);
  }
  return start;
}

uint64_t PsbIndex::time_at(uint64_t offset) const {
  std::array<uint8_t, 256> header{};
  const auto bytes = std::span(header).first(std::min(header.size(), queue_.trace_size - offset));
  queues_.read(queue_, offset, bytes);
  const uint64_t reference = queues_.piece(queue_, queues_.piece_at(queue_, offset)).reference;
  const pt_config config = config_of(bytes);
  pt_packet packet;
  for (Position at = config.begin; reference != 0 && parse_packet(config, at, packet) > 0;) {
    if (packet.type == ppt_tsc) return stream::nearest_tsc(packet.payload.tsc.tsc, reference);
    if (packet.type == ppt_psbend) break;
  }
  return 0;
}

}  // namespace iptng::recording
