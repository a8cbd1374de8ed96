// The bytes of the records in a perf.data file.
#pragma once

#include <string>
#include <type_traits>

#include "perf/record.hpp"
#include "record/settings.hpp"

namespace iptng::record {

// The one event of a recording.
inline constexpr uint64_t event_id = 1;
inline constexpr uint32_t pmu_type = 8;

// Bits of the event's configuration.
namespace pt_config_bit {
inline constexpr uint64_t pass_through = 0x1;
inline constexpr uint64_t cyc = 0x2;
inline constexpr uint64_t mtc = 0x200;
inline constexpr uint64_t tsc = 0x400;
inline constexpr uint64_t no_return_compression = 0x800;
inline constexpr uint64_t branches = 0x2000;
inline constexpr unsigned mtc_period_shift = 14;
inline constexpr unsigned psb_period_shift = 24;
}  // namespace pt_config_bit

struct Bytes {
  template <class... Field>
  Bytes& add(const Field&... fields) {
    static_assert((std::is_trivially_copyable_v<Field> && ...));
    (data.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
    return *this;
  }

  // With a NUL, and padded to a multiple of 8.
  Bytes& text(std::string_view text) {
    data.append(text).append(8 - text.size() % 8, '\0');
    return *this;
  }

  std::string data;
};

// When and where something happened.
struct Origin {
  perf::Thread thread;
  uint64_t time = 0;
  std::optional<uint32_t> cpu;  // In per-CPU recordings.
};

// Takes the bodies that a recording holds: Mmap, Comm, Fork, Exit, Aux, Lost, ItraceStart, Switch.
std::string kernel_record(const perf::Body& body, const Origin& origin);

std::string auxtrace_info_record(const Settings& settings);

// With its trace, which starts at `offset` in the stream of `queue`.
std::string auxtrace_record(uint32_t queue, const Origin& origin, uint64_t offset,
                            std::string_view trace);

std::string build_id_record(std::string_view path, std::string_view id);

}  // namespace iptng::record
