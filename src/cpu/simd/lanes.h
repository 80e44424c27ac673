// Numbers that hold one value for each SIMD lane, with GLSL's operators and functions.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>

#include "cpu/simd/paired.h"

SIMD_BEGIN

namespace native = hwy::HWY_NAMESPACE;
using RegisterTag = native::ScalableTag<float>;
inline constexpr int kRegisterLanes = static_cast<int>(native::MaxLanes(RegisterTag()));
static_assert(kRegisterLanes == 4 || kRegisterLanes == 8 || kRegisterLanes == 16);

// A value is kRegisters registers. `from_registers(make)` builds one from `make(index)`.
#ifdef SVETLO_PAIRED_LANES
namespace hn = paired_ops;
inline constexpr int kRegisters = 2;
SIMD_INLINE auto from_registers(const auto& make) { return hn::Two<decltype(make(0))>{make(0), make(1)}; }
SIMD_INLINE auto register_of(const auto& value, int index) { return index == 0 ? value.low : value.high; }
#else
namespace hn = native;
inline constexpr int kRegisters = 1;
SIMD_INLINE auto from_registers(const auto& make) { return make(0); }
SIMD_INLINE auto register_of(const auto& value, int /*index*/) { return value; }
#endif

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using UintTag = hn::ScalableTag<uint32_t>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(FloatTag()));
inline constexpr uint32_t kAllLanes = ~0U >> (32 - kLanes);

struct Bool {
  hn::Mask<FloatTag> m;
};

// A uniform converts only to the lanes of its own type, so that overloads resolve as they do in GLSL.
struct Int;
struct Uint;

struct Float {
  hn::Vec<FloatTag> v;
  Float() = default;
  SIMD_INLINE Float(hn::Vec<FloatTag> lanes) : v(lanes) {}
  SIMD_INLINE Float(std::same_as<float> auto uniform) : v(hn::Set(FloatTag(), uniform)) {}
  SIMD_INLINE explicit Float(Int value);
};

struct Int {
  hn::Vec<IntTag> v;
  Int() = default;
  SIMD_INLINE Int(hn::Vec<IntTag> lanes) : v(lanes) {}
  SIMD_INLINE Int(std::same_as<int32_t> auto uniform) : v(hn::Set(IntTag(), uniform)) {}
  /// Towards zero. As in GLSL, the result is arbitrary if it does not fit.
  SIMD_INLINE explicit Int(Float value) : v(hn::ConvertTo(IntTag(), value.v)) {}
  SIMD_INLINE explicit Int(Uint value);
};

struct Uint {
  hn::Vec<UintTag> v;
  Uint() = default;
  SIMD_INLINE Uint(hn::Vec<UintTag> lanes) : v(lanes) {}
  SIMD_INLINE Uint(std::same_as<uint32_t> auto uniform) : v(hn::Set(UintTag(), uniform)) {}
  SIMD_INLINE explicit Uint(Int value) : v(hn::BitCast(UintTag(), value.v)) {}
};

SIMD_INLINE Float::Float(Int value) : v(hn::ConvertTo(FloatTag(), value.v)) {}
SIMD_INLINE Int::Int(Uint value) : v(hn::BitCast(IntTag(), value.v)) {}

template <class Mask>
SIMD_INLINE Bool to_bool(Mask mask) {
  return {hn::RebindMask(FloatTag(), mask)};
}

// Both sides are always evaluated.
SIMD_INLINE Bool operator&&(Bool a, Bool b) { return {hn::And(a.m, b.m)}; }
SIMD_INLINE Bool operator||(Bool a, Bool b) { return {hn::Or(a.m, b.m)}; }
SIMD_INLINE Bool operator!=(Bool a, Bool b) { return {hn::Xor(a.m, b.m)}; }
SIMD_INLINE Bool operator!(Bool a) { return {hn::Not(a.m)}; }
SIMD_INLINE bool any_lane(Bool condition) { return !hn::AllFalse(FloatTag(), condition.m); }
SIMD_INLINE bool all_lanes(Bool condition) { return hn::AllTrue(FloatTag(), condition.m); }

#define SVETLO_ARITHMETIC(Type, Tag)                                                          \
  SIMD_INLINE Type operator+(Type a, Type b) { return hn::Add(a.v, b.v); }                    \
  SIMD_INLINE Type operator-(Type a, Type b) { return hn::Sub(a.v, b.v); }                    \
  SIMD_INLINE Type operator*(Type a, Type b) { return hn::Mul(a.v, b.v); }                    \
  SIMD_INLINE void operator+=(Type& a, Type b) { a = a + b; }                                 \
  SIMD_INLINE void operator-=(Type& a, Type b) { a = a - b; }                                 \
  SIMD_INLINE void operator*=(Type& a, Type b) { a = a * b; }                                 \
  SIMD_INLINE Bool operator==(Type a, Type b) { return to_bool(hn::Eq(a.v, b.v)); }           \
  SIMD_INLINE Bool operator!=(Type a, Type b) { return to_bool(hn::Ne(a.v, b.v)); }           \
  SIMD_INLINE Bool operator<(Type a, Type b) { return to_bool(hn::Lt(a.v, b.v)); }            \
  SIMD_INLINE Bool operator>(Type a, Type b) { return to_bool(hn::Gt(a.v, b.v)); }            \
  SIMD_INLINE Type min(Type a, Type b) { return hn::Min(a.v, b.v); }                          \
  SIMD_INLINE Type max(Type a, Type b) { return hn::Max(a.v, b.v); }                          \
  SIMD_INLINE Type clamp(Type x, Type low, Type high) { return min(max(x, low), high); }      \
  SIMD_INLINE Type select(Bool condition, Type a, Type b) {                                   \
    return hn::IfThenElse(hn::RebindMask(Tag(), condition.m), a.v, b.v);                      \
  }                                                                                           \
  SIMD_INLINE Type load_lanes(const hn::TFromD<Tag>* from) { return hn::LoadU(Tag(), from); } \
  SIMD_INLINE void store_lanes(hn::TFromD<Tag>* to, Type value) { hn::StoreU(value.v, Tag(), to); }
SVETLO_ARITHMETIC(Float, FloatTag)
SVETLO_ARITHMETIC(Int, IntTag)
SVETLO_ARITHMETIC(Uint, UintTag)
#undef SVETLO_ARITHMETIC

#define SVETLO_BITWISE(Type)                                                              \
  SIMD_INLINE Type operator&(Type a, Type b) { return hn::And(a.v, b.v); }                \
  SIMD_INLINE Type operator|(Type a, Type b) { return hn::Or(a.v, b.v); }                 \
  SIMD_INLINE Type operator^(Type a, Type b) { return hn::Xor(a.v, b.v); }                \
  SIMD_INLINE Type operator<<(Type a, int bits) { return hn::ShiftLeftSame(a.v, bits); }  \
  SIMD_INLINE Type operator>>(Type a, int bits) { return hn::ShiftRightSame(a.v, bits); } \
  SIMD_INLINE Bool operator<=(Type a, Type b) { return !(a > b); }                        \
  SIMD_INLINE Bool operator>=(Type a, Type b) { return !(a < b); }
SVETLO_BITWISE(Int)
SVETLO_BITWISE(Uint)
#undef SVETLO_BITWISE

SIMD_INLINE Int operator-(Int a) { return hn::Neg(a.v); }
SIMD_INLINE Int operator>>(Int a, Int bits) { return hn::Shr(a.v, bits.v); }

SIMD_INLINE Float operator-(Float a) { return hn::Neg(a.v); }
SIMD_INLINE Float operator/(Float a, Float b) { return hn::Div(a.v, b.v); }
SIMD_INLINE Bool operator<=(Float a, Float b) { return {hn::Le(a.v, b.v)}; }
SIMD_INLINE Bool operator>=(Float a, Float b) { return {hn::Ge(a.v, b.v)}; }
SIMD_INLINE Float abs(Float x) { return hn::Abs(x.v); }
SIMD_INLINE Float floor(Float x) { return hn::Floor(x.v); }
SIMD_INLINE Float fract(Float x) { return x - floor(x); }
SIMD_INLINE Float sqrt(Float x) { return hn::Sqrt(x.v); }
SIMD_INLINE Float inversesqrt(Float x) { return 1.0F / sqrt(x); }
/// Good to 1 part in 2500, in a fifth of the time.
SIMD_INLINE Float rough_inversesqrt(Float x) {
  const Float guess = hn::ApproximateReciprocalSqrt(x.v);
  if constexpr (HWY_ARCH_X86) return guess;
  return guess * (1.5F - 0.5F * x * guess * guess);
}
SIMD_INLINE Float fma(Float a, Float b, Float c) { return hn::MulAdd(a.v, b.v, c.v); }
SIMD_INLINE Float mix(Float a, Float b, Float t) { return fma(b - a, t, a); }
SIMD_INLINE Float copy_sign(Float magnitude, Float sign) { return hn::CopySign(magnitude.v, sign.v); }
SIMD_INLINE Uint as_bits(Float x) { return hn::BitCast(UintTag(), x.v); }
SIMD_INLINE Float as_float(Uint bits) { return hn::BitCast(FloatTag(), bits.v); }

/// The nearest integer, for magnitudes below 2^22. Adding 1.5 * 2^23 leaves it in the low bits, in two instructions
/// where Highway's saturating conversion takes five.
SIMD_INLINE Int round_to_int(Float x) { return Int(as_bits(x + 12582912.0F)) - 0x4B400000; }

// What follows is for the CPU's own schedules, not for kernels.

/// c - a * b
SIMD_INLINE Float fnma(Float a, Float b, Float c) { return hn::NegMulAdd(a.v, b.v, c.v); }
SIMD_INLINE Int lane_index() { return hn::Iota(IntTag(), 0); }
SIMD_INLINE Bool first_lanes(int count) { return lane_index() < count; }

SIMD_INLINE uint32_t register_bits(native::Mask<RegisterTag> mask) {
#if HWY_TARGET <= HWY_AVX3
  return mask.raw;
#else
  uint8_t bytes[8] = {};
  native::StoreMaskBits(RegisterTag(), mask, bytes);
  return bytes[0];
#endif
}

#ifdef SVETLO_PAIRED_LANES
SIMD_INLINE uint32_t lane_bits(Bool c) { return register_bits(c.m.low) | register_bits(c.m.high) << kRegisterLanes; }
#else
SIMD_INLINE uint32_t lane_bits(Bool c) { return register_bits(c.m); }
SIMD_INLINE float min_of_lanes(Float x) { return hn::GetLane(hn::MinOfLanes(FloatTag(), x.v)); }
SIMD_INLINE float max_of_lanes(Float x) { return hn::GetLane(hn::MaxOfLanes(FloatTag(), x.v)); }

/// Writes the chosen lanes side by side. May write a whole vector.
SIMD_INLINE void store_compressed(uint32_t* to, Uint value, Bool keep) {
  store_lanes(to, hn::Compress(value.v, hn::RebindMask(UintTag(), keep.m)));
}
SIMD_INLINE void store_compressed(int32_t* to, Int value, Bool keep) {
  store_lanes(to, hn::Compress(value.v, hn::RebindMask(IntTag(), keep.m)));
}
SIMD_INLINE void store_compressed(float* to, Float value, Bool keep) { store_lanes(to, hn::Compress(value.v, keep.m)); }
#endif

/// Removes the lowest set bit and returns its position.
SIMD_INLINE int pop_bit(uint32_t& bits) {
  const int position = std::countr_zero(bits);
  bits &= bits - 1;
  return position;
}

/// A vector's lanes, one by one.
template <class T>
struct Spilled {
  alignas(sizeof(T) * kRegisterLanes) T lane[kLanes];

  template <class Lanes>
  SIMD_INLINE explicit Spilled(Lanes value) {
    store_lanes(lane, value);
    // Without this the compiler extracts each lane with shuffles, which costs three times the loads.
    asm("" : "+m"(lane));
  }
  SIMD_INLINE T operator[](int index) const { return lane[index]; }
};
Spilled(Float) -> Spilled<float>;
Spilled(Int) -> Spilled<int32_t>;
Spilled(Uint) -> Spilled<uint32_t>;

SIMD_INLINE uint32_t first_lane(Uint value) { return hn::GetLane(value.v); }

/// The value in the first lane where `condition` holds; there must be one.
SIMD_INLINE uint32_t first_lane(Uint value, Bool condition) {
  return Spilled(value)[std::countr_zero(lane_bits(condition)) % kLanes];
}

SIMD_END
