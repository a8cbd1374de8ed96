// Structures that callers may know in an older, shorter version or a newer, longer one.
#pragma once

#include <algorithm>
#include <cstring>

namespace iptng {

// Of one that starts with its size, or is null. Fields that it lacks are zero.
template <class Sized>
Sized read_sized(const Sized* given) {
  Sized copy{};
  if (given != nullptr) std::memcpy(&copy, given, std::min(given->size, sizeof copy));
  return copy;
}

// Copies a result into a caller's structure of any size.
template <class Result>
void store_and_zero_excess(const Result& result, Result* out, size_t size) {
  if (size < sizeof result) {
    std::memcpy(out, &result, size);
    return;
  }
  std::memcpy(out, &result, sizeof result);
  if (size > sizeof result) std::memset(out + 1, 0, size - sizeof result);
}

}  // namespace iptng
