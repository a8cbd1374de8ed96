#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace iptng::record {

struct Settings {
  std::vector<std::string> command;
  std::string output = "perf.data";  // "-" is standard output.
  std::string build_id_cache = {};   // The folder to fill, if any.
  std::string trigger = {};          // The function whose first call ends the recording, if any.
  uint64_t max_size = uint64_t{1} << 30;  // Of trace and sideband together.
  uint64_t snapshot = 0;                  // If not 0, each queue keeps only so many bytes.
  uint64_t psb_period = 16 << 10;         // In bytes of trace.
  bool per_cpu = false;
  uint32_t cpus = 2;
  bool return_compression = true;
  bool cyc = false;
  bool compress = false;
};

// One instruction is one cycle, one tick of the TSC and one nanosecond of perf's clock.
namespace virtual_clock {
inline constexpr uint64_t start = 1'000'000'000;
inline constexpr uint64_t kernel_ticks = 100;  // To enter or leave the kernel, or write a record.
inline constexpr uint8_t bus_ratio = 10;
inline constexpr uint64_t ticks_per_crystal = 40;
inline constexpr unsigned mtc_period = 3;  // An MTC every 2^3 crystal ticks.
inline constexpr uint64_t ticks_per_mtc = ticks_per_crystal << mtc_period;
}  // namespace virtual_clock

}  // namespace iptng::record
