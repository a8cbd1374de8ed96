// The ELF reader, as the readers of symbols use it.
#pragma once

#include <cstring>

#include "elf/elf_file.hpp"

namespace iptng::symbols {

using elf::ElfFile;
using elf::Layout;

// The 32 bits at `at`, with their sign extended. 0 if they are not all there.
inline uint64_t signed_word(std::span<const uint8_t> bytes, uint64_t at) {
  int32_t word = 0;
  if (at < bytes.size() && bytes.size() - at >= sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
  }
  return static_cast<uint64_t>(word);
}

}  // namespace iptng::symbols
