#pragma once

#include <span>
#include <string>

#include "support/scratch.hpp"

namespace iptng::test {

// Little-endian fields and padded text.
struct Blob : Bytes {
  template <class... Values>
  Blob& put(const Values&... values) {
    (bytes({reinterpret_cast<const uint8_t*>(&values), sizeof values}), ...);
    return *this;
  }
  Blob& words(const std::vector<uint64_t>& values);
  Blob& bytes(std::span<const uint8_t> more);
  Blob& padded(Bytes more);
  Blob& name(const std::string& text);
  Blob& string(const std::string& text);
};

}  // namespace iptng::test
