#include "cpu/backend.h"

#include <hwy/targets.h>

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

std::vector<const Backend*> supported_backends() {
  const int64_t supported = hwy::SupportedTargets();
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
