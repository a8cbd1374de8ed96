// The values of options, as people type them and as iptng prints them. Each function throws a
// Failure that shows a right one.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace iptng::tools {

// As "1.5us", "10 µs" or "2.740 ms", in nanoseconds.
uint64_t parse_duration(std::string_view text);

// The same, or a count as in "1,200", "1200 insns" or "1200 ticks", for a trace without time.
uint64_t parse_duration_or_count(std::string_view text);

// As "4096", "1.5M" or "2.5 MiB", in bytes. A K is 1024, however it is spelt.
uint64_t parse_size(std::string_view text);

// As "0,2-3".
void add_cpus(std::string_view text, std::set<int32_t>& cpus);

// Of threads or processes, as "7,9". -1 is the unknown one.
void add_ids(std::string_view text, std::set<int32_t>& ids);

}  // namespace iptng::tools
