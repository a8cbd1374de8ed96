// The stored form of a trace, which docs/trace-buffer-format.md defines.
//
// A header may come from a damaged file, or be shared with a process that scribbles on it. So each
// field is read once and then checked, and all bounds come from the handle's copy of the limits.
#pragma once

#include <iptng/trace-buffer.h>

#include <cstdint>
#include <optional>

namespace iptng::buffer {

using Header = iptng_trace_header;

// What the atomic operations on a header need.
inline constexpr uint64_t header_alignment = 8;

struct Limits {
  uint64_t max_size;
  uint64_t max_record_size;
  uint32_t max_writers;
  uint32_t alignment;

  // The other members need this to be true.
  [[nodiscard]] bool possible() const;

  // From the start of the header to the first record, and to the end of the trace.
  [[nodiscard]] uint64_t header_room() const;
  [[nodiscard]] uint64_t room() const { return header_room() + max_size; }

  // Every writer may add the largest record to a full trace before one of them closes it.
  [[nodiscard]] uint64_t max_cursor() const { return max_size + max_writers * max_record_size; }
};

// How far the writers have come.
struct Fill {
  std::optional<uint64_t> size;  // Unknown until the first writer to fail has noted it.
  bool truncated;
};

// Writes the header of an empty trace. Whoever then finds its magic number sees all earlier stores.
void write_header(Header& header, const Limits& limits);

// Returns 0 or a negated iptng_trace_error.
[[nodiscard]] int read_limits(const Header& header, Limits& limits);

// Nothing if no writers could have left the header so. They may be at work.
std::optional<Fill> read_fill(const Header& header, const Limits& limits);

}  // namespace iptng::buffer
