#pragma once

#include <compare>
#include <cstdint>

namespace iptng {

struct Asid {
  static constexpr uint64_t any = UINT64_MAX;

  uint64_t cr3 = any;
  uint64_t vmcs = any;

  [[nodiscard]] bool matches(const Asid& other) const {
    const auto fit = [](uint64_t a, uint64_t b) { return a == b || a == any || b == any; };
    return fit(cr3, other.cr3) && fit(vmcs, other.vmcs);
  }
  auto operator<=>(const Asid&) const = default;  // NOLINT(modernize-use-nullptr): its own 0
};

// Addresses, up to and including 2^64 - 1.
struct AddressRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;

  [[nodiscard]] bool contains(uint64_t address) const {
    return first <= address && address <= last;
  }
};

}  // namespace iptng
