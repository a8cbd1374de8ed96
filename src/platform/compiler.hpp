// What the libraries ask of a compiler beyond standard C++. All but add_overflows() only make the
// code faster, so a compiler that has none of them still builds the same decoders.
#pragma once

#include <cstdint>

// These are attributes, as in [[nodiscard, IPTNG_ALWAYS_INLINE]].
#if defined(__GNUC__)
#define IPTNG_ALWAYS_INLINE gnu::always_inline
#define IPTNG_NOINLINE gnu::noinline
#define IPTNG_FLATTEN gnu::flatten
#elif defined(_MSC_VER)
#define IPTNG_ALWAYS_INLINE msvc::forceinline
#define IPTNG_NOINLINE msvc::noinline
#define IPTNG_FLATTEN msvc::flatten
#else
#define IPTNG_ALWAYS_INLINE
#define IPTNG_NOINLINE
#define IPTNG_FLATTEN
#endif

// An attribute for a table that another file defines. It saves a load of the table's address.
#if defined(__GNUC__) && defined(__ELF__)
#define IPTNG_INTERNAL gnu::visibility("hidden")
#else
#define IPTNG_INTERNAL
#endif

namespace iptng {

// Starts loading the cache line at `address`, which need not be valid.
[[IPTNG_ALWAYS_INLINE]] inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#endif
}

// Returns `value`, and hides from the optimiser how it was computed. So it is computed as written,
// and held in a register.
template <class Value>
[[nodiscard, IPTNG_ALWAYS_INLINE]] inline Value opaque(Value value) {
#if defined(__GNUC__)
  asm("" : "+r"(value));
#endif
  return value;
}

// Adds to `sum`, and returns whether that has wrapped around.
[[nodiscard, IPTNG_ALWAYS_INLINE]] inline bool add_overflows(uint64_t& sum, uint64_t addend) {
#if defined(__GNUC__)
  return __builtin_add_overflow(sum, addend, &sum);
#else
  return (sum += addend) < addend;
#endif
}

}  // namespace iptng
