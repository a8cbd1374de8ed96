// Which vector instructions this processor can run, for code that picks a kernel at run time.
#pragma once

#include <atomic>
#include <cstdint>

// Where a function can be compiled for AVX2 by itself, this is the attribute for that. GCC for
// Windows can, but does not align the stack for it.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
#define IPTNG_AVX2 gnu::target("avx2")
#endif

namespace iptng {

// Each includes those before it.
enum class VectorSupport : uint8_t { unknown, none, avx2 };

// Asks the processor and the system, which is slow in a virtual machine.
VectorSupport detect_vector_support();

// After the first call this is one load. It never gives `unknown`.
inline VectorSupport vector_support() {
  static constinit std::atomic<VectorSupport> known = VectorSupport::unknown;
  VectorSupport support = known.load(std::memory_order_relaxed);
  if (support == VectorSupport::unknown) [[unlikely]]
    known.store(support = detect_vector_support(), std::memory_order_relaxed);
  return support;
}

}  // namespace iptng
