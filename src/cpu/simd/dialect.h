// The CPU's side of the kernel dialect: one call of a kernel runs a pixel in each SIMD lane.
#pragma once

#define KERNELS_BEGIN SIMD_BEGIN
#define KERNELS_END SIMD_END
#define KERNEL SIMD_INLINE
#define LARGE_KERNEL inline __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 32")
#define IN(T) const T&
#define UNUSED(T) [[maybe_unused]] const T&
#define OUT(T) [[maybe_unused]] T&
#define INOUT(T) [[maybe_unused]] T&

// A long array in a kernel's state. There may be only one of each type.
#define DECLARE_STACK(Type, Item, capacity) \
  struct Type {                             \
    Item items[capacity];                   \
  }
#define STACK_ITEM(Type, stack, index) (stack).items[index]

// For a formula that the CPU runs both on lanes of floats and on one double. On a GPU it is always a double.
#define FOR_ANY_REAL template <class Real>
#define OF_REAL(Struct) Struct<Real>

#include "cpu/simd/facet_table.h"
#include "cpu/simd/fetch.h"
#include "cpu/simd/image_access.h"
#include "cpu/simd/records.h"
#include "cpu/simd/texture_sampler.h"
#include "cpu/simd/vectors.h"
#include "cpu/simd/window.h"

SIMD_BEGIN

// Uniform floats must not match these, or they would be widened on their way to lanes.
template <class T>
concept WideScalar = std::same_as<T, double> || std::same_as<T, int64_t>;

template <WideScalar T>
SIMD_INLINE T abs(T x) {
  return std::abs(x);
}
template <WideScalar T>
SIMD_INLINE T min(T a, T b) {
  return std::min(a, b);
}
template <WideScalar T>
SIMD_INLINE T max(T a, T b) {
  return std::max(a, b);
}

SIMD_END
