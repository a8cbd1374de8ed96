// The address filters of `perf record --filter`.
#pragma once

#include <array>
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

// libipt's pt_conf_addr_filter, as arrays.
struct AddressRanges {
  static constexpr uint64_t trace = 1;
  static constexpr uint64_t stop = 2;

  uint64_t kinds = 0;                               // Four bits for each range.
  std::array<std::array<uint64_t, 2>, 8> bounds{};  // Its first and its last address.
};

// From a list of ACTION START[/SIZE][@PATH]. Nothing if `text` is not one.
std::optional<std::vector<Filter>> parse_filters(std::string_view text);

// Whether tracing is off at `offset` in the file `path`, or at this address if `path` is empty.
bool is_filtered_out(const std::vector<Filter>& filters, std::string_view path, uint64_t offset);

}  // namespace iptng::perf
