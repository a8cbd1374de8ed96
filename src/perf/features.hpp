// What the recorder says about the traced machine. A file has it at its end, a pipe in records.
#pragma once

#include <map>
#include <string>

#include "perf/bpf.hpp"
#include "perf/events.hpp"

namespace iptng::perf {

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

  std::string hostname;
  std::string os_release;
  std::string perf_version;
  std::string cpu_description;
  std::string command_line;  // Each word is followed by a space.
  std::string arch;
  std::string cpuid;
  std::string vmlinux;  // The path of the kernel, if the recorder knew it.
  std::map<std::string, std::string, std::less<>> build_ids;
  std::optional<SchedSwitch> sched_switch;
  BpfPrograms bpf;

  // These are 0 if they were not recorded, and are otherwise as the file gives them, unchecked.
  uint32_t online_cpu_count = 0;
  uint64_t total_memory = 0;       // In KiB.
  uint32_t cpu_count = 0;          // That the machine has, whether they are online or not.
  uint64_t first_sample_time = 0;  // Of the SAMPLE records, and not of the trace.
  uint64_t last_sample_time = 0;

 private:
  uint64_t name_bytes_ = 0;
};

}  // namespace iptng::perf
