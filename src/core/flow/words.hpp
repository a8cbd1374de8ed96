// Filling a caller's structure on the fast path.
//
// The structure may lie across two pages, as it does for one stack address in 256. A store that
// straddles them makes the whole decoder two to three times slower, and an aligned word never does.
// (On i386 the structures are aligned to only four bytes, and so are the processor's stores.)
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace iptng {

template <class Word>
Word word_at(const uint8_t* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <size_t offset, class Result, class Word>
void store_word(Result& result, Word word) {
  static_assert(offset % sizeof word == 0);
  static_assert(offset + sizeof word <= sizeof result);
  std::memcpy(reinterpret_cast<char*>(&result) + offset, &word, sizeof word);
}

}  // namespace iptng
