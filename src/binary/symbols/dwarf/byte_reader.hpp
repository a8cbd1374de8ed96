// The numbers and strings of a DWARF section, for the few tables that we read without libdw.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace iptng::symbols {

// Whatever lies beyond the end reads as 0, or as empty.
class ByteReader {
 public:
  explicit ByteReader(std::span<const uint8_t> bytes, uint64_t start = 0) : rest_(bytes) {
    skip(start);
  }

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] size_t size() const { return rest_.size(); }

  std::span<const uint8_t> bytes(uint64_t count) {
    const auto taken = rest_.first(std::min<uint64_t>(count, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  void skip(uint64_t count) { bytes(count); }

  uint8_t byte() {
    const auto taken = bytes(1);
    return taken.empty() ? 0 : taken[0];
  }

  // Little-endian, of `count` bytes.
  uint64_t number(uint64_t count) {
    uint64_t value = 0;
    const auto taken = bytes(count);
    for (size_t at = taken.size(); at-- != 0;) value = value << 8 | taken[at];
    return value;
  }

  uint64_t unsigned_leb() { return leb(false); }
  uint64_t signed_leb() { return leb(true); }  // In two's complement.

  // Up to a NUL, which is passed over.
  std::string_view text() {
    const auto taken = bytes(static_cast<size_t>(std::ranges::find(rest_, 0) - rest_.begin()));
    skip(1);
    return {reinterpret_cast<const char*>(taken.data()), taken.size()};
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const uint8_t next = byte();
      value |= uint64_t{next & 0x7fU} << shift;
      shift += 7;
      if ((next & 0x80) != 0) continue;
      if (is_signed && (next & 0x40) != 0 && shift < 64) value |= UINT64_MAX << shift;
      break;
    }
    return value;
  }

  std::span<const uint8_t> rest_;
};

// The entries of DWARF refer to each other, so a small file can ask for work without end. This
// counts steps, and allows far more for each byte of a file than a compiler's output needs.
class StepBudget {
 public:
  void allow_for(uint64_t bytes) { left_ += steps_per_byte * bytes; }

  // False once it is spent.
  bool spend(uint64_t steps = 1) {
    left_ -= std::min(left_, steps);
    return left_ != 0;
  }

 private:
  static constexpr uint64_t steps_per_byte = 2;

  uint64_t left_ = 1 << 16;
};

}  // namespace iptng::symbols
