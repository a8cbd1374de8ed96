// What the recorder says about the traced machine. A file has it at its end, a pipe in records.
#pragma once

#include <map>
#include <string>

#include "perf/data/events.hpp"

namespace iptng::perf {

namespace feature {
enum : unsigned {
  tracing_data = 1,
  build_id = 2,
  os_release = 4,
  arch = 6,
  cpuid = 9,
  event_descriptions = 12,
  auxtrace_index = 18,
  directory = 24,
};
}  // namespace feature

inline constexpr std::string_view kernel_name = "[kernel.kallsyms]";

// In lower case.
std::string hex_of(ByteSpan bytes);

struct Features {
  // The tracepoint sched:sched_switch.
  struct SchedSwitch {
    uint64_t id;
    size_t next_pid_offset;
  };

  static bool is_read(uint64_t number);

  // Returns false if `content` is damaged.
  [[nodiscard]] bool read(uint64_t number, ByteSpan content, Events& events);
  [[nodiscard]] bool read_build_id(const Header& header, ByteSpan body);

  // Empty if none was recorded.
  [[nodiscard]] std::string build_id_of(std::string_view name) const;

  std::string os_release;
  std::string arch;
  std::string cpuid;
  std::string vmlinux;  // The path of the kernel, if the recorder knew it.
  std::map<std::string, std::string, std::less<>> build_ids;
  std::optional<SchedSwitch> sched_switch;

 private:
  uint64_t name_bytes_ = 0;
};

}  // namespace iptng::perf
