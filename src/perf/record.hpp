// The records that the Linux kernel writes to a perf_event ring buffer.
//
// A record is a header, a body whose layout the header's type selects, and a trailer that says when
// and where it was written. Names follow <linux/perf_event.h>. Text points into the record's bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

namespace iptng::perf {

enum class RecordType : uint32_t {
  none = 0,
  mmap = 1,
  lost = 2,
  comm = 3,
  exit = 4,
  throttle = 5,
  unthrottle = 6,
  fork = 7,
  sample = 9,
  mmap2 = 10,
  aux = 11,
  itrace_start = 12,
  lost_samples = 13,
  context_switch = 14,
  context_switch_cpu_wide = 15,
  ksymbol = 17,
  text_poke = 20,
  aux_output_hw_id = 21,

  // The rest come from the recorder, and have no trailer.
  header_attr = 64,
  header_tracing_data = 66,
  header_build_id = 67,
  finished_round = 68,
  id_index = 69,
  auxtrace_info = 70,
  auxtrace = 71,
  auxtrace_error = 72,
  event_update = 78,
  header_feature = 80,
  compressed = 81,
  compressed2 = 83,
};

enum class CpuMode { unknown, kernel, user, hypervisor, guest_kernel, guest_user };

struct Header {
  RecordType type = RecordType::none;
  uint16_t misc = 0;
  uint16_t size = 0;  // Of the whole record.

  [[nodiscard]] CpuMode cpu_mode() const { return CpuMode{misc & 7}; }
  [[nodiscard]] bool from_guest() const { return cpu_mode() >= CpuMode::guest_kernel; }
};

inline constexpr size_t header_size = 8;
inline constexpr size_t max_build_id_size = 20;

struct Thread {
  uint32_t pid = 0;
  uint32_t tid = 0;

  bool operator==(const Thread&) const = default;
};

// A type whose body is not parsed.
struct Unknown {};

// MMAP and MMAP2.
struct Mmap {
  // What only MMAP2 has.
  struct Details {
    uint32_t maj = 0;
    uint32_t min = 0;
    uint64_t ino = 0;
    uint64_t ino_generation = 0;
    uint32_t prot = 0;
    uint32_t flags = 0;
  };

  Thread thread;
  uint64_t addr = 0;
  uint64_t len = 0;
  uint64_t pgoff = 0;  // In bytes.
  std::optional<Details> details;
  std::string_view filename;
  bool kernel = false;
  std::span<const uint8_t> build_id = {};  // Of the file, if the kernel was asked for it.
};

struct Lost {
  uint64_t id = 0;
  uint64_t lost = 0;
};

struct Comm {
  Thread thread;
  std::string_view comm;
  bool exec = false;
};

struct Task {
  Thread thread;
  Thread parent;
  uint64_t time = 0;
};
struct Fork : Task {};
struct Exit : Task {};

// THROTTLE and UNTHROTTLE.
struct Throttle {
  uint64_t time = 0;
  uint64_t id = 0;
  uint64_t stream_id = 0;
  bool lifted = false;
};

struct Aux {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t flags = 0;

  [[nodiscard]] bool truncated() const { return (flags & 1) != 0; }
};

struct ItraceStart {
  Thread thread;
};

struct LostSamples {
  uint64_t lost = 0;
};

// SWITCH and SWITCH_CPU_WIDE: the trailer's thread comes onto the CPU, or goes out.
struct Switch {
  bool out = false;
  std::optional<Thread> other;  // The thread it swaps with. Only SWITCH_CPU_WIDE names it.
};

using Body = std::variant<Unknown, Mmap, Lost, Comm, Fork, Exit, Throttle, Aux, ItraceStart,
                          LostSamples, Switch>;

// The bits of perf_event_attr.sample_type that select the fields of a trailer.
namespace sample {
inline constexpr uint64_t tid = 0x2;
inline constexpr uint64_t time = 0x4;
inline constexpr uint64_t id = 0x40;
inline constexpr uint64_t cpu = 0x80;
inline constexpr uint64_t stream_id = 0x200;
inline constexpr uint64_t identifier = 0x10000;
}  // namespace sample

struct Trailer {
  std::optional<Thread> thread;
  std::optional<uint64_t> time;
  std::optional<uint64_t> id;
  std::optional<uint64_t> stream_id;
  std::optional<uint32_t> cpu;
  std::optional<uint64_t> identifier;
};

struct Record {
  Header header;
  Body body;
  Trailer trailer;
};

}  // namespace iptng::perf
