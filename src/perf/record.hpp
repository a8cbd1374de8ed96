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

#include "perf/format.hpp"

namespace iptng::perf {

struct Header {
  RecordType type = RecordType::none;
  uint16_t misc = 0;
  uint16_t size = 0;  // Of the whole record.

  [[nodiscard]] CpuMode cpu_mode() const { return CpuMode{misc & misc_bit::cpu_mode_mask}; }
  [[nodiscard]] bool from_guest() const { return cpu_mode() >= CpuMode::guest_kernel; }
};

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

  [[nodiscard]] bool truncated() const { return (flags & aux_flag::truncated) != 0; }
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
