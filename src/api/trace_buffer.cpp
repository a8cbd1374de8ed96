// The entry points of <iptng/trace-buffer.h>.
#include <iptng/trace-buffer.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "buffer/trace.hpp"

namespace buffer = iptng::buffer;

const char* iptng_trace_strerror(int status) {
  switch (status) {
    case 0: return "success";
    case -iptng_trace_invalid: return "an argument is NULL or out of range";
    case -iptng_trace_bad_order: return "the trace has missed a step, or is already allocated";
    case -iptng_trace_bad_config: return "no trace can have this description";
    case -iptng_trace_no_room: return "the trace does not fit in the block";
    case -iptng_trace_misaligned: return "the block or the offset in it is not aligned";
    case -iptng_trace_bad_magic: return "no trace starts at this offset";
    case -iptng_trace_bad_version: return "the trace has an unknown format version";
    case -iptng_trace_damaged: return "the trace's header is damaged";
    case -iptng_trace_full: return "the trace is full";
    case -iptng_trace_bad_range: return "the bytes are not all in reserved records";
    case -iptng_trace_busy: return "the writer that filled the trace has not noted its size";
    default: return "unknown error";
  }
}

int iptng_trace_describe(iptng_trace* trace, const iptng_trace_config* config) {
  if (trace == nullptr || config == nullptr) return -iptng_trace_invalid;
  if (config->size < sizeof *config) return -iptng_trace_bad_config;
  // A caller with a newer header must not be left thinking that its settings took effect.
  const std::span newer(reinterpret_cast<const uint8_t*>(config + 1),
                        config->size - sizeof *config);
  if (std::ranges::any_of(newer, std::identity{})) return -iptng_trace_bad_config;
  return buffer::describe(*trace, *config);
}

int iptng_trace_allocate(iptng_trace* trace, iptng_trace_allocator_t* allocator, void* context) {
  if (trace == nullptr || allocator == nullptr) return -iptng_trace_invalid;
  return buffer::allocate(*trace, *allocator, context);
}

int iptng_trace_init(iptng_trace* trace, void* block, size_t block_size, uint32_t flags) {
  if (trace == nullptr || block == nullptr) return -iptng_trace_invalid;
  if ((flags & ~uint32_t{iptng_trace_no_zero}) != 0) return -iptng_trace_invalid;
  return buffer::initialise(*trace, {static_cast<uint8_t*>(block), block_size},
                            (flags & iptng_trace_no_zero) == 0);
}

int iptng_trace_open(iptng_trace* trace, void* block, size_t block_size, uint64_t offset) {
  if (trace == nullptr || block == nullptr) return -iptng_trace_invalid;
  return buffer::open(*trace, {static_cast<uint8_t*>(block), block_size}, offset);
}

int iptng_trace_query(const iptng_trace* trace, iptng_trace_info* info, size_t size) {
  if (trace == nullptr || info == nullptr) return -iptng_trace_invalid;
  iptng_trace_info whole;
  const int status = buffer::query(*trace, whole);
  std::memset(info, 0, size);
  std::memcpy(info, &whole, std::min(size, sizeof whole));
  return status;
}

int iptng_trace_read(const iptng_trace* trace, uint64_t position, void* buffer, size_t size) {
  if (trace == nullptr || buffer == nullptr) return -iptng_trace_invalid;
  return buffer::read(*trace, position, {static_cast<uint8_t*>(buffer), size});
}

int iptng_trace_write(const iptng_trace* trace, uint64_t position, const void* buffer,
                      size_t size) {
  if (trace == nullptr || buffer == nullptr) return -iptng_trace_invalid;
  return buffer::write(*trace, position, {static_cast<const uint8_t*>(buffer), size});
}
