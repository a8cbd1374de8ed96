// The life of a handle on a trace: described, allocated, then attached to a block.
//
// Each function returns 0 or a negated iptng_trace_error, and changes no handle if it fails.
// Reserving is inline in the public header.
#pragma once

#include <span>

#include "buffer/format.hpp"

namespace iptng::buffer {

using Trace = iptng_trace;
using CallerMemory = std::span<uint8_t>;

[[nodiscard]] int describe(Trace& trace, const iptng_trace_config& config);
[[nodiscard]] int allocate(Trace& trace, iptng_trace_allocator_t& allocator, void* context);
[[nodiscard]] int initialise(Trace& trace, CallerMemory block, bool zero_records);
[[nodiscard]] int open(Trace& trace, CallerMemory block, uint64_t offset);

// Fills in what it can even if it fails.
[[nodiscard]] int query(const Trace& trace, iptng_trace_info& info);

[[nodiscard]] int read(const Trace& trace, uint64_t position, std::span<uint8_t> bytes);
[[nodiscard]] int write(const Trace& trace, uint64_t position, std::span<const uint8_t> bytes);

}  // namespace iptng::buffer
