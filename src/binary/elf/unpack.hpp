// ELF files that are compressed as a whole, with xz, zstd or gzip.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace iptng::elf {

inline constexpr size_t max_magic_size = 6;

// By its first bytes.
bool is_packed(std::span<const uint8_t> start);

// Empty if it is damaged, or would have more than `max_size` bytes.
std::vector<uint8_t> unpack(std::span<const uint8_t> packed, size_t max_size);

}  // namespace iptng::elf
