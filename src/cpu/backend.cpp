#include "cpu/backend.h"

#include <hwy/detect_targets.h>

#if HWY_ARCH_X86
#include <xmmintrin.h>
#endif

namespace svetlo {

// The build defines SVETLO_BACKENDS as BACKEND(AVX3) BACKEND(AVX2) and so on.
#define BACKEND(target)            \
  namespace N_##target {           \
    extern const Backend kBackend; \
  }
SVETLO_BACKENDS
#undef BACKEND

namespace {

// Highway's library would answer this too, but it calibrates a timer when it loads, which takes milliseconds.
int64_t supported_targets() {
#if HWY_ARCH_X86
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  if (!(HAS("sse4.2") && HAS("aes") && HAS("pclmul"))) return 0;
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return HWY_SSE4;
  if (!(HAS("avx512f") && HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw"))) return HWY_SSE4 | HWY_AVX2;
  return HWY_SSE4 | HWY_AVX2 | HWY_AVX3;
#undef HAS
#else
  return HWY_NEON;
#endif
}

}  // namespace

std::vector<const Backend*> supported_backends() {
  const int64_t supported = supported_targets();
  std::vector<const Backend*> backends;
#define BACKEND(target) \
  if ((supported & HWY_##target) != 0) backends.push_back(&N_##target::kBackend);
  SVETLO_BACKENDS
#undef BACKEND
  return backends;
}

#if HWY_ARCH_X86
FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040); }
FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }
#else
FlushDenormals::FlushDenormals() = default;
FlushDenormals::~FlushDenormals() = default;
#endif

}  // namespace svetlo
