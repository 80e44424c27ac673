// The dialect's facet primitives.
//
// Facets are set up a register's worth at a time, in a "window" with a row for each field. All the pixels of a
// register find their facets in one window, so reading a field is one permute: no gather, and no branch.
#pragma once

#include "cpu/simd/vectors.h"
#include "kernels/params/surface.h"

SIMD_BEGIN

struct alignas(64) FacetWindow {
  float fields[kFacetFields][kRegisterLanes];
};

/// Where set_up_facet writes: a window for each register.
struct FacetSlots {
  FacetWindow* windows;
};

struct Facet {
  const FacetWindow* windows[kRegisters];
  Int slot;
  Vec2 offset;
};

SIMD_INLINE void put(FacetSlots& slots, int field, Float value) {
  for (int i = 0; i < kRegisters; ++i)
    native::Store(register_of(value.v, i), RegisterTag(), slots.windows[i].fields[field]);
}

SIMD_INLINE Float get(const Facet& facet, int field) {
  const auto row =
      from_registers([&](int i) SIMD_LAMBDA { return native::Load(RegisterTag(), facet.windows[i]->fields[field]); });
  return hn::TableLookupLanes(row, hn::IndicesFromVec(FloatTag(), facet.slot.v));
}

SIMD_INLINE Vec2 offset_from_anchor(const Facet& facet) { return facet.offset; }

SIMD_END
