#include "buffer/trace.hpp"

#include <algorithm>
#include <cstring>

namespace iptng::buffer {
namespace {

constexpr uint32_t default_max_writers = 4096;
constexpr uint32_t default_alignment = 64;

// Whether `size` bytes at `offset` end by `end`.
bool fits(uint64_t offset, uint64_t size, uint64_t end) {
  return offset <= end && size <= end - offset;
}

Limits limits_of(const Trace& trace) {
  return {trace.max_size, trace.max_record_size, trace.max_writers, trace.alignment};
}

Trace described(const Limits& limits) {
  Trace trace{};
  trace.max_size = limits.max_size;
  trace.max_record_size = limits.max_record_size;
  trace.max_writers = limits.max_writers;
  trace.alignment = limits.alignment;
  return trace;
}

void place(Trace& trace, uint64_t offset) {
  trace.begin = offset + limits_of(trace).header_room();
  trace.allocated = limits_of(trace).room();
}

Header* header_at(CallerMemory block, uint64_t offset) {
  return reinterpret_cast<Header*>(block.data() + offset);
}

void attach(Trace& trace, CallerMemory block, uint64_t offset) {
  trace.block = block.data();
  trace.header = header_at(block, offset);
}

int check_room(CallerMemory block, uint64_t offset, uint64_t size) {
  if (!fits(offset, size, block.size())) return -iptng_trace_no_room;
  const auto address = reinterpret_cast<uintptr_t>(block.data() + offset);
  return address % header_alignment == 0 ? 0 : -iptng_trace_misaligned;
}

int check_reserved(const Trace& trace, uint64_t position, uint64_t size) {
  if (trace.header == nullptr) return -iptng_trace_bad_order;
  const std::optional<Fill> fill = read_fill(*trace.header, limits_of(trace));
  if (!fill) return -iptng_trace_damaged;
  // The owners of records must not have to wait for the writer that filled the trace.
  return fits(position, size, fill->size.value_or(trace.max_size)) ? 0 : -iptng_trace_bad_range;
}

}  // namespace

int describe(Trace& trace, const iptng_trace_config& config) {
  const Limits limits = {
      .max_size = config.max_size,
      .max_record_size = config.max_record_size,
      .max_writers = config.max_writers != 0 ? config.max_writers : default_max_writers,
      .alignment = config.alignment != 0 ? config.alignment : default_alignment};
  if (!limits.possible()) return -iptng_trace_bad_config;
  trace = described(limits);
  return 0;
}

int allocate(Trace& trace, iptng_trace_allocator_t& allocator, void* context) {
  const Limits limits = limits_of(trace);
  if (!limits.possible() || trace.allocated != 0) return -iptng_trace_bad_order;
  const uint64_t alignment = std::max<uint64_t>(limits.alignment, header_alignment);
  uint64_t offset = 0;
  if (allocator(limits.room(), alignment, &offset, context) != 0) return -iptng_trace_no_room;
  if (offset % alignment != 0) return -iptng_trace_misaligned;
  if (!fits(offset, limits.room(), UINT64_MAX)) return -iptng_trace_no_room;
  place(trace, offset);
  return 0;
}

int initialise(Trace& trace, CallerMemory block, bool zero_records) {
  if (trace.allocated == 0) return -iptng_trace_bad_order;
  const Limits limits = limits_of(trace);
  const uint64_t offset = trace.begin - limits.header_room();
  if (const int status = check_room(block, offset, limits.room()); status < 0) return status;
  attach(trace, block, offset);

  // The magic number stays untouched until last: another process may be waiting for it.
  const uint64_t end = zero_records ? limits.room() : limits.header_room();
  std::memset(trace.header + 1, 0, static_cast<size_t>(end - sizeof(Header)));
  write_header(*trace.header, limits);
  return 0;
}

int open(Trace& trace, CallerMemory block, uint64_t offset) {
  if (const int status = check_room(block, offset, sizeof(Header)); status < 0) return status;
  const Header& header = *header_at(block, offset);
  Limits limits{};
  if (const int status = read_limits(header, limits); status < 0) return status;
  if (!read_fill(header, limits)) return -iptng_trace_damaged;
  if (!fits(offset, limits.room(), block.size())) return -iptng_trace_no_room;
  trace = described(limits);
  place(trace, offset);
  attach(trace, block, offset);
  return 0;
}

int query(const Trace& trace, iptng_trace_info& info) {
  info = {.size = 0,
          .truncated = 0,
          .allocated = trace.allocated,
          .begin = trace.begin,
          .max_size = trace.max_size,
          .max_record_size = trace.max_record_size};
  if (trace.header == nullptr) return limits_of(trace).possible() ? 0 : -iptng_trace_bad_order;
  const std::optional<Fill> fill = read_fill(*trace.header, limits_of(trace));
  if (!fill) return -iptng_trace_damaged;
  info.size = fill->size.value_or(0);
  info.truncated = fill->truncated;
  return fill->size ? 0 : -iptng_trace_busy;
}

int read(const Trace& trace, uint64_t position, std::span<uint8_t> bytes) {
  if (const int status = check_reserved(trace, position, bytes.size()); status < 0) return status;
  std::memmove(bytes.data(), trace.block + trace.begin + position, bytes.size());
  return 0;
}

int write(const Trace& trace, uint64_t position, std::span<const uint8_t> bytes) {
  if (const int status = check_reserved(trace, position, bytes.size()); status < 0) return status;
  std::memmove(trace.block + trace.begin + position, bytes.data(), bytes.size());
  return 0;
}

}  // namespace iptng::buffer
