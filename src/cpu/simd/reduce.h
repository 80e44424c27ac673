// Sixteen horizontal reductions for the price of four.
#pragma once

#include "cpu/simd/lanes.h"

SIMD_BEGIN

/// The vectors in a group of 16 values: a block of pixels or rays, or a wide node's children.
inline constexpr int kGroupVectors = 16 / kLanes;

enum class Extreme { kMin, kMax };

template <Extreme Which, int Count = 16, class Load>
SIMD_INLINE Float reduce_groups(const Load& load, int first) {
  if constexpr (Count == 1) {
    return load(first);
  } else {
    const Float low = reduce_groups<Which, Count / 2>(load, first);
    const Float high = reduce_groups<Which, Count / 2>(load, first + Count / 2);
    const Float even = hn::ConcatEven(FloatTag(), high.v, low.v);
    const Float odd = hn::ConcatOdd(FloatTag(), high.v, low.v);
    return Which == Extreme::kMin ? min(even, odd) : max(even, odd);
  }
}

/// `load(i)` gives vector i of 256 values. Writes the extreme of each run of 16 to `result`.
template <Extreme Which, class Load>
SIMD_INLINE void reduce_sixteen_groups(const Load& load, float* result) {
  for (int part = 0; part < kGroupVectors; ++part)
    store_lanes(result + part * kLanes, reduce_groups<Which>(load, part * 16));
}

SIMD_END
