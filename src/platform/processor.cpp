#include "platform/processor.hpp"

#if defined(IPTNG_AVX2)
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace iptng {

#if defined(IPTNG_AVX2)
namespace {

// __builtin_cpu_supports would add a global constructor to the library.
[[gnu::target("xsave")]] bool has_avx2() {
  constexpr int saves_sse_and_avx = 6;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_OSXSAVE) != 0 &&
         (_xgetbv(0) & saves_sse_and_avx) == saves_sse_and_avx &&
         __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_AVX2) != 0;
}

}  // namespace

VectorSupport detect_vector_support() {
  return has_avx2() ? VectorSupport::avx2 : VectorSupport::none;
}
#else
VectorSupport detect_vector_support() { return VectorSupport::none; }
#endif

}  // namespace iptng
