#include "recording/overlap.hpp"

#include <optional>

#include "packet/parse.hpp"
#include "packet/psb_search.hpp"

namespace iptng::recording {
namespace {

constexpr size_t search_window = 16 << 10;
constexpr size_t max_header_size = 512;  // From a PSB to its TSC.

// Without TSC, a trace that repeats itself could be compared once for every PSB in it.
constexpr uint64_t max_comparisons_per_byte = 64;

using Offset = std::optional<uint64_t>;

// Searches one buffer, a window at a time, since a snapshot can be larger than memory.
class Snapshot {
 public:
  Snapshot(const TraceBytes& bytes, const Buffer& buffer) : bytes_(bytes), buffer_(buffer) {}

  [[nodiscard]] uint64_t size() const { return buffer_.size; }
  void read(uint64_t offset, std::span<uint8_t> bytes) const {
    bytes_.read(buffer_.position + offset, bytes);
  }

  // Fewer at the end. They are valid until the next call of any function.
  ByteSpan at(uint64_t offset, size_t count) {
    return window_.at(offset, std::min<uint64_t>(count, size() - offset));
  }

  Offset psb_from(uint64_t offset) {
    constexpr size_t step = 2 << 10;
    constexpr size_t margin = size_t{2} * psb_size;  // To see where a run of PSB bytes ends.
    for (; offset < size(); offset += step) {
      const pt_config config = config_at(offset, step + margin);
      const Position psb = find_psb_forward(config, config.begin);
      if (psb != nullptr && psb < config.begin + std::min<uint64_t>(step, size() - offset)) {
        return offset + static_cast<uint64_t>(psb - config.begin);
      }
    }
    return std::nullopt;
  }

  Offset psb_after(uint64_t psb) { return psb_from(psb + psb_size); }

  Offset psb_before(uint64_t end) {
    for (uint64_t start = end, reach = search_window; start != 0; reach *= 2) {
      start -= std::min(start, reach);
      Offset last;
      for (Offset psb = psb_from(start); psb && *psb < end; psb = psb_after(*psb)) last = psb;
      if (last) return last;
    }
    return std::nullopt;
  }

  std::optional<uint64_t> tsc_of(uint64_t psb) {
    const pt_config config = config_at(psb, max_header_size);
    Position position = config.begin;
    for (pt_packet packet{}; parse_packet(config, position, packet) > 0;) {
      if (packet.type == ppt_tsc) return packet.payload.tsc.tsc;
      if (packet.type == ppt_psbend) break;
    }
    return std::nullopt;
  }

 private:
  pt_config config_at(uint64_t offset, size_t count) {
    const ByteSpan bytes = at(offset, count);
    pt_config config;
    pt_config_init(&config);
    config.begin = const_cast<uint8_t*>(bytes.data());
    config.end = config.begin + bytes.size();
    return config;
  }

  const TraceBytes& bytes_;
  const Buffer& buffer_;
  Window<Snapshot> window_{*this, search_window};
};

// How many of `count` bytes are equal before the first that is not. Both must have them.
uint64_t common_size(Snapshot& a, uint64_t in_a, Snapshot& b, uint64_t in_b, uint64_t count) {
  uint64_t done = 0;
  while (done < count) {
    const size_t size = std::min<uint64_t>(count - done, 4 << 10);
    const ByteSpan left = a.at(in_a + done, size);
    const auto differing = std::ranges::mismatch(left, b.at(in_b + done, size)).in1;
    done += static_cast<uint64_t>(differing - left.begin());
    if (differing != left.end()) break;
  }
  return done;
}

struct Seam {
  uint64_t later_begin;
  Offset earlier_end;  // Only if the later one is consecutive.
};

// For buffers that line up at these PSBs. Nothing if the later one ends first.
std::optional<Seam> seam_of(Snapshot& earlier, uint64_t earlier_psb, Snapshot& later,
                            uint64_t later_psb) {
  const uint64_t tail = earlier.size() - earlier_psb;
  if (tail > later.size() - later_psb) return std::nullopt;
  uint64_t shared = tail - max_padding;
  shared += common_size(earlier, earlier_psb + shared, later, later_psb + shared, max_padding);
  return Seam{later_psb + shared, earlier_psb + shared};
}

Seam seam_by_time(Snapshot& earlier, Snapshot& later, uint64_t first_psb) {
  Offset anchor = earlier.psb_before(earlier.size());
  if (anchor && !earlier.tsc_of(*anchor)) anchor = earlier.psb_before(*anchor);
  const auto anchor_tsc = anchor ? earlier.tsc_of(*anchor) : std::nullopt;
  if (!anchor || !anchor_tsc) return {first_psb, std::nullopt};

  for (Offset psb = first_psb; psb; psb = later.psb_after(*psb)) {
    const auto tsc = later.tsc_of(*psb);
    if (!tsc) continue;
    const auto lead = static_cast<int64_t>((*tsc - *anchor_tsc) << 8);  // TSC packets have 56 bits.
    if (lead > 0) return {*psb, std::nullopt};
    if (lead < 0) continue;
    if (const auto seam = seam_of(earlier, *anchor, later, *psb)) return *seam;
  }
  return {later.size(), std::nullopt};
}

Seam seam_by_content(Snapshot& earlier, Snapshot& later, uint64_t first_psb) {
  const uint64_t room = later.size() - first_psb;
  const uint64_t start = earlier.size() - std::min(room, earlier.size());
  uint64_t padding = 0;
  while (padding < std::min<uint64_t>(max_padding, earlier.size()) &&
         earlier.at(earlier.size() - padding - 1, 1)[0] == 0) {
    ++padding;
  }

  uint64_t budget = max_comparisons_per_byte * earlier.size();
  for (Offset psb = earlier.psb_from(start); psb && budget != 0; psb = earlier.psb_after(*psb)) {
    const uint64_t tail = earlier.size() - *psb;
    const uint64_t shared = common_size(earlier, *psb, later, first_psb, tail);
    if (shared >= tail - padding) return {first_psb + shared, *psb + shared};
    budget -= std::min(budget, shared);
  }
  return {first_psb, std::nullopt};
}

}  // namespace

void remove_overlap(const TraceBytes& bytes, Buffer* earlier, Buffer& later, bool has_tsc) {
  Snapshot second(bytes, later);
  const Offset first_psb = second.psb_from(0);
  later.use_begin = first_psb.value_or(later.size);
  later.use_end = later.size;
  if (!first_psb || earlier == nullptr) return;

  Snapshot first(bytes, *earlier);
  const Seam seam = has_tsc ? seam_by_time(first, second, *first_psb)
                            : seam_by_content(first, second, *first_psb);
  later.use_begin = seam.later_begin;
  later.consecutive = seam.earlier_end.has_value();
  if (seam.earlier_end && later.use_begin < later.use_end) {
    earlier->use_end = std::max(*seam.earlier_end, earlier->use_begin);
  }
}

}  // namespace iptng::recording
