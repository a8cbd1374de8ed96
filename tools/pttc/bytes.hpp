#pragma once

#include <cstdint>
#include <string>

namespace iptng::pttc {

// Appends the low `size` bytes of `value`, the least significant first.
inline void append(std::string& bytes, uint64_t value, int size) {
  for (int byte = 0; byte < size; ++byte) bytes += static_cast<char>(value >> 8 * byte);
}

}  // namespace iptng::pttc
