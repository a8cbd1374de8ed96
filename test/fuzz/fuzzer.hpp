// What all fuzzers share. Each defines seeds() and check(); docs/testing.md describes them.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "support/scratch.hpp"

namespace iptng::fuzz {

using namespace test;

// An input is a row of parts, such as settings, code and trace. A marker stands between them, so
// that a mutation can lengthen one part and leave the others alone.
class Input {
 public:
  explicit Input(std::span<const uint8_t> bytes) : rest_(bytes) {}

  // The next part, or an empty one. It has its own allocation, so any read beyond it is caught.
  Bytes part();

  // The next part as a plain structure, cut to size or filled up with zeros.
  template <class Value>
  Value value() {
    Bytes bytes = part();
    bytes.resize(sizeof(Value));
    Value value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  [[nodiscard]] bool empty() const { return rest_.empty(); }

 private:
  std::span<const uint8_t> rest_;
};

// The input that has these parts.
Bytes join(const std::vector<Bytes>& parts);

template <class Value>
Bytes bytes_of(const Value& value) {
  const auto* const first = reinterpret_cast<const uint8_t*>(&value);
  return {first, first + sizeof value};
}

inline Bytes bytes_of(const std::string& text) { return {text.begin(), text.end()}; }

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr bool has_bit(unsigned bits, int index) { return (bits >> index & 1) != 0; }

// Unless `condition` holds, prints the claim and aborts, which libFuzzer takes for a finding.
void require(bool condition, std::string_view claim);

std::vector<Bytes> seeds();
void check(Input input);

}  // namespace iptng::fuzz
