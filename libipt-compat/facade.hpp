// What the pt_* entry points share: configurations, caller-supplied sizes and common queries.
#pragma once

#include <intel-pt.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <optional>

#include "api/config.hpp"
#include "api/sized.hpp"
#include "event/event_decoder.hpp"
#include "platform/compiler.hpp"

namespace iptng::compat {

// Most decoders keep their flags to themselves.
inline pt_config without_flags(pt_config config) {
  config.flags = {};
  return config;
}

template <class Flags>
EventOptions event_options(const Flags& flags) {
  return {.keep_calibration_on_overflow = flags.keep_tcal_on_ovf != 0,
          .iflags_events = flags.enable_iflags_events != 0};
}

// A handle's constructor must allocate nothing.
template <class Handle>
Handle* allocate(const pt_config* config) {
  const std::optional<pt_config> copy = read_config(config);
  return copy ? new (std::nothrow) Handle(*copy) : nullptr;
}

template <class Handle>
const pt_config* config_of(const Handle* handle) {
  return handle != nullptr ? &handle->config : nullptr;
}

// Out of line, so that the entry points need no stack frame.
template <class Handle, class Result>
[[IPTNG_NOINLINE]] int next_of_other_size(Handle* handle, Result* out, size_t size) {
  Result result;
  std::memset(&result, 0, sizeof result);
  const int status = handle->core.next(result);
  store_and_zero_excess(result, out, size);
  return status;
}

template <class Handle, class Result>
[[IPTNG_ALWAYS_INLINE]] inline int next(Handle* handle, Result* out, size_t size) {
  if (handle == nullptr || out == nullptr) [[unlikely]]
    return -pte_invalid;
  if (size != sizeof *out) [[unlikely]]
    return next_of_other_size(handle, out, size);
  // Offsets from the core fit one byte, and those from the handle do not. The shorter code is 4%
  // faster.
  return opaque(&handle->core)->next(*out);
}

// The `event` call of the query and flow decoders.
template <class Handle>
int event(Handle* handle, pt_event* out, size_t size) {
  if (handle == nullptr || out == nullptr) return -pte_invalid;
  if (size >= sizeof *out) return handle->core.event(*out);
  pt_event event;
  std::memcpy(&event, out, size);  // It stays as it is if there is no event.
  const int status = handle->core.event(event);
  std::memcpy(out, &event, size);
  return status;
}

inline int store_offset(const pt_config& config, Position position, uint64_t* offset) {
  if (offset == nullptr) return -pte_invalid;
  if (position == nullptr) return -pte_nosync;
  *offset = static_cast<uint64_t>(position - config.begin);
  return 0;
}

// A handle's reader() is whatever knows its place in the trace.
template <class Handle>
int get_offset(const Handle* handle, uint64_t* offset) {
  if (handle == nullptr) return -pte_invalid;
  return store_offset(handle->config, handle->reader().position(), offset);
}

template <class Handle>
int get_sync_offset(const Handle* handle, uint64_t* offset) {
  if (handle == nullptr) return -pte_invalid;
  return store_offset(handle->config, handle->reader().sync_position(), offset);
}

template <class Handle>
int get_time(const Handle* handle, uint64_t* tsc, uint32_t* lost_mtc, uint32_t* lost_cyc) {
  if (handle == nullptr || tsc == nullptr) return -pte_invalid;
  const Time time = handle->time();
  *tsc = time.tsc;
  if (lost_mtc != nullptr) *lost_mtc = 0;
  if (lost_cyc != nullptr) *lost_cyc = time.lost_cyc;
  return time.absolute ? 0 : -pte_no_time;
}

template <class Handle>
int get_ratio(const Handle* handle, uint32_t* ratio) {
  if (handle == nullptr || ratio == nullptr) return -pte_invalid;
  if (handle->time().ratio == 0) return -pte_no_cbr;
  *ratio = handle->time().ratio;
  return 0;
}

}  // namespace iptng::compat
