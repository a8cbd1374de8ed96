// The address filters of `perf record --filter`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace iptng::perf {

struct Filter {
  bool enables = false;  // Otherwise it stops tracing.
  uint64_t start = 0;    // An offset in the file, or without one a kernel address.
  uint64_t size = 0;
  std::string path;
};

// From a list of ACTION START[/SIZE][@PATH]. Nothing if `text` is not one.
std::optional<std::vector<Filter>> parse_filters(std::string_view text);

// Whether tracing is off at `offset` in the file `path`, or at this address if `path` is empty.
bool is_filtered_out(const std::vector<Filter>& filters, std::string_view path, uint64_t offset);

}  // namespace iptng::perf
