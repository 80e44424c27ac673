// Reading a different record in each lane.
#pragma once

#include "cpu/simd/vectors.h"
#include "kernels/params/types.h"

SIMD_BEGIN

// Lanes `first`, `first + 4` and so on each contribute 16 bytes.
template <size_t Stride, class Tag>
SIMD_INLINE native::Vec<Tag> load_quads(Tag tag, const void* base, const Spilled<uint32_t>& index, int first) {
  constexpr int kWidth = static_cast<int>(native::MaxLanes(Tag()));
  if constexpr (kWidth == 4) {
    return native::LoadU(tag, reinterpret_cast<const float*>(static_cast<const char*>(base) + index[first] * Stride));
  } else {
    const native::Half<Tag> half;
    return native::Combine(tag, load_quads<Stride>(half, base, index, first + kWidth / 2),
                           load_quads<Stride>(half, base, index, first));
  }
}

/// Swaps rows and columns in each group of four lanes.
SIMD_INLINE Vec4 transpose_quads(const Vec4& rows) {
  const FloatTag tag;
  const hn::Repartition<uint64_t, FloatTag> pairs;
  const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(tag, rows.x.v, rows.y.v));
  const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(tag, rows.x.v, rows.y.v));
  const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(tag, rows.z.v, rows.w.v));
  const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(tag, rows.z.v, rows.w.v));
  return {hn::BitCast(tag, hn::InterleaveLower(pairs, low01, low23)),
          hn::BitCast(tag, hn::InterleaveUpper(pairs, low01, low23)),
          hn::BitCast(tag, hn::InterleaveLower(pairs, high01, high23)),
          hn::BitCast(tag, hn::InterleaveUpper(pairs, high01, high23))};
}

/// The four words at `base + index * Stride` in each lane. Plain loads and a transpose cost what one gather does.
template <size_t Stride>
SIMD_INLINE Vec4 gather_quads(const void* base, const Spilled<uint32_t>& index) {
  const auto row = [&](int lane) SIMD_LAMBDA {
    return Float(from_registers(
        [&](int first) SIMD_LAMBDA { return load_quads<Stride>(RegisterTag(), base, index, first + lane); }));
  };
  return transpose_quads({row(0), row(1), row(2), row(3)});
}

SIMD_INLINE UVec4 as_bits(const Vec4& v) { return {as_bits(v.x), as_bits(v.y), as_bits(v.z), as_bits(v.w)}; }

// The index must be valid in every lane, also in those whose result is not used.
SIMD_INLINE Vec4 fetch(Buffer<vec4> buffer, Uint index) { return gather_quads<16>(buffer.items, Spilled(index)); }
SIMD_INLINE UVec4 fetch(Buffer<uvec4> buffer, Uint index) {
  return as_bits(gather_quads<16>(buffer.items, Spilled(index)));
}
/// Reads a word past the element, so the buffer needs one to spare.
SIMD_INLINE Vec3 fetch(Buffer<vec3> buffer, Uint index) { return Vec3(gather_quads<12>(buffer.items, Spilled(index))); }

SIMD_END
