// How threads, functions and times are written, in text and in JSON.
#pragma once

#include "analysis/calls/call.hpp"

namespace iptng::analysis::calls {

// As "sqlite3 (pid 7, tid 7)". A sum has all the tasks of a process.
std::string heading_of(const Thread& thread, bool is_sum);

std::string_view unit_name(TimeUnit unit);

// As "812 us" or "1.20 ms", with three digits. Counts are exact.
std::string duration_text(uint64_t duration, TimeUnit unit);

// In the form that --time takes.
std::string start_text(uint64_t start, TimeUnit unit);

// Some members of an object, without its braces.
std::string json_members(const Thread& thread);
std::string json_members(std::string_view name);

}  // namespace iptng::analysis::calls
