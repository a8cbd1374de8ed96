#include "packet/psb_search.hpp"

#include <algorithm>

#include "platform/processor.hpp"

#if defined(IPTNG_AVX2)
#include <immintrin.h>
#endif

namespace iptng {
namespace {

// The two phases of the pattern differ only in the top bit of each byte.
constexpr uint64_t top_bits = 0x8080808080808080;
constexpr uint64_t either_phase = psb_half | top_bits;

Position scan_scalar(Position from, Position end) {
  while (end - from >= 8 && (load_word(from) | top_bits) != either_phase) from += 8;
  return from;
}

#if defined(IPTNG_AVX2)
// NOLINTBEGIN(portability-simd-intrinsics): scan_scalar is the portable twin.
[[IPTNG_AVX2]] __m256i matches(Position at) {
  const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  return _mm256_cmpeq_epi64(
      _mm256_or_si256(words, _mm256_set1_epi64x(static_cast<int64_t>(top_bits))),
      _mm256_set1_epi64x(static_cast<int64_t>(either_phase)));
}

[[IPTNG_AVX2]] unsigned one_bit_per_word(__m256i words) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(words)));
}

[[IPTNG_AVX2]] Position scan_avx2(Position from, Position end) {
  for (; end - from >= 128; from += 128) {
    const __m256i first = matches(from);
    const __m256i second = matches(from + 32);
    const __m256i third = matches(from + 64);
    const __m256i fourth = matches(from + 96);
    const __m256i any =
        _mm256_or_si256(_mm256_or_si256(first, second), _mm256_or_si256(third, fourth));
    if (one_bit_per_word(any) == 0) continue;
    const unsigned found = one_bit_per_word(first) | one_bit_per_word(second) << 4 |
                           one_bit_per_word(third) << 8 | one_bit_per_word(fourth) << 12;
    return from + ptrdiff_t{8} * std::countr_zero(found);
  }
  return scan_scalar(from, end);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

bool is_pattern(Position word) {
  const uint64_t bytes = load_word(word);
  return bytes == psb_half || bytes == std::rotl(psb_half, 8);
}

// The end of the run of pairs in which `word` lies.
Position end_of_run(Position word, Position end) {
  Position pair = word + 7 + (word[0] == opcode::extended ? 1 : 0);
  for (; end - pair >= 8; pair += 8) {
    const uint64_t difference = load_word(pair) ^ psb_half;
    if (difference != 0) return pair + ptrdiff_t{2} * (std::countr_zero(difference) / 16);
  }
  while (end - pair >= 2 && pair[0] == opcode::extended && pair[1] == extended::psb) pair += 2;
  return pair;
}

}  // namespace

std::span<const WordScanner> word_scanners() {
#if defined(IPTNG_AVX2)
  static constexpr std::array<WordScanner, 2> scanners = {scan_scalar, scan_avx2};
  return std::span(scanners).first(vector_support() >= VectorSupport::avx2 ? 2 : 1);
#else
  static constexpr std::array<WordScanner, 1> scanners = {scan_scalar};
  return scanners;
#endif
}

Position find_psb_forward(const pt_config& config, Position from, WordScanner scan) {
  const Position end = config.end;
  if (end - from < psb_size) return nullptr;
  // Any PSB from here on covers a later word than the first, and the one just left does not.
  for (Position word = scan(from + 8, end); end - word >= 8; word = scan(word, end)) {
    if (!is_pattern(word)) {
      word += 8;
      continue;
    }
    word = end_of_run(word, end);
    if (word - from >= psb_size && is_psb(word - psb_size, end)) return word - psb_size;
  }
  return nullptr;
}

Position find_psb_backward(const pt_config& config, Position bound) {
  const Position begin = config.begin;
  const auto misalignment = static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(bound) % 8);
  for (ptrdiff_t offset = bound - begin - misalignment - 8; offset >= 0; offset -= 8) {
    if (!is_pattern(begin + offset)) continue;
    const ptrdiff_t last = end_of_run(begin + offset, config.end) - begin - psb_size;
    if (last >= 0 && begin + last < bound && is_psb(begin + last, config.end)) return begin + last;
    // Leave this run, or a long one would be measured again from each of its words.
    while (offset >= 8 && load_word(begin + offset - 8) == load_word(begin + offset)) offset -= 8;
  }
  return nullptr;
}

}  // namespace iptng
