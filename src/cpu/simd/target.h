// Every file in this folder is compiled once for each instruction set, which the build names in
// HWY_BASELINE_TARGETS. No -m flag is involved: only what stands between SIMD_BEGIN and SIMD_END gets the wider
// instructions, in a namespace of its own, so the linker cannot hand an AVX copy of a shared template to other code.
#pragma once

#include <hwy/highway.h>

// A translation unit that runs kernels defines SVETLO_PAIRED_LANES: see paired.h.
#ifdef SVETLO_PAIRED_LANES
#define SIMD_BEGIN SIMD_BEGIN_IN(paired)
#else
#define SIMD_BEGIN SIMD_BEGIN_IN(single)
#endif

// The pragmas come last because g++ 14 drops whatever follows a target pragma in a macro's expansion.
// clang-format off
#define SIMD_BEGIN_IN(lanes) namespace svetlo::HWY_NAMESPACE::inline lanes { HWY_BEFORE_NAMESPACE();
#define SIMD_END } HWY_AFTER_NAMESPACE();
// clang-format on

#define SIMD_LAMBDA __attribute__((always_inline))
#define SIMD_INLINE inline __attribute__((always_inline))
