// Reading any pixels of an image of any size.
//
// Reprojection and upsampling mostly take a block's lanes to pixels that lie within one block again. Then two loads
// and a permutation do the work of a gather, in a tenth of the time.
#pragma once

#include "cpu/simd/image_access.h"

SIMD_BEGIN

/// A pixel for each lane, and those up to two away. Beyond the image they repeat its edge.
struct Window {
  Int x;
  Int y;
  bool is_single;  // all lanes have the same pixel
  bool is_compact;
  ivec2 corners[kRegisters];  // of each register's block, from the tile's origin
  Int columns;                // where each lane's column starts in its block
};

SIMD_INLINE Window window_at(Image image, Pixel at, Int x, Int y) {
  constexpr int kColumns = kRegisterLanes / kStripRows;
  const ivec2 size = at.tile->images[image.binding].size;
  Window window{x, y, false, true, {}, {}};
  for (int i = 0; i < kRegisters; ++i) {
    const ivec2 corner(native::GetLane(register_of(x.v, i)), native::GetLane(register_of(y.v, i)));
    window.is_compact &=
        corner.x >= 2 && corner.y >= 2 && corner.x <= size.x - kColumns - 2 && corner.y <= size.y - kStripRows - 2;
    window.corners[i] = corner - at.tile->origin;
  }
  const auto from_corner = [&](Int value) SIMD_LAMBDA {
    return Uint(value - Int(from_registers([&](int i) SIMD_LAMBDA {
                  return native::Set(native::ScalableTag<int32_t>(), native::GetLane(register_of(value.v, i)));
                })));
  };
  window.is_compact &= all_lanes(from_corner(x) < uint32_t{kColumns} && from_corner(y) < uint32_t{kStripRows});
  window.columns = Int(from_corner(x)) << 2;
  return window;
}

/// The same if all lanes have the same pixel. It is quicker only where the compiler can see which was called.
SIMD_INLINE Window single_window(Int x, Int y) { return {x, y, true, false, {}, {}}; }

/// One pixel of a window. It serves every image of that size.
struct Tap {
  bool is_single;
  bool is_compact;
  Int index;  // in the block if compact, else in the image
  Bool is_upper;
  ptrdiff_t blocks[kRegisters];
};

SIMD_INLINE Tap tap_of(Image image, Pixel at, const Window& window, int dx, int dy) {
  const ImageView& view = at.tile->images[image.binding];
  Tap tap{window.is_single, window.is_compact, {}, {}, {}};
  if (window.is_single) {
    const ivec2 pixel =
        glm::clamp(ivec2(hn::GetLane(window.x.v) + dx, hn::GetLane(window.y.v) + dy), ivec2(0), view.size - 1) -
        at.tile->origin;
    tap.blocks[0] = view.pixel(pixel.x, pixel.y, 0) - view.base;
    return tap;
  }
  if (!window.is_compact) {
    tap.index = offset_in(view, at, clamp(window.x + dx, 0, view.size.x - 1), clamp(window.y + dy, 0, view.size.y - 1));
    return tap;
  }
  for (int i = 0; i < kRegisters; ++i)
    tap.blocks[i] =
        ((window.corners[i].y + dy) >> 2) * view.strip_stride + ptrdiff_t{window.corners[i].x + dx} * kStripRows;
  // The block's rows are the last of one strip and the first of the next, and each keeps its place in its strip.
  const Int first_row = from_registers(
      [&](int i) SIMD_LAMBDA { return native::Set(native::ScalableTag<int32_t>(), (window.corners[i].y + dy) & 3); });
  tap.is_upper = (lane_index() & 3) >= first_row;
  tap.index = window.columns | ((window.y + dy) & 3);
  return tap;
}

SIMD_INLINE Uint load_bits(Image image, Pixel at, int channel, const Tap& tap) {
  const ImageView& view = at.tile->images[image.binding];
  const uint32_t* plane = view.column(0, 0, channel);
  if (tap.is_single) return plane[tap.blocks[0]];
  if (!tap.is_compact) return hn::GatherIndex(UintTag(), plane, tap.index.v);
  const auto strip = [&](ptrdiff_t offset) SIMD_LAMBDA {
    return Uint(from_registers([&](int i) SIMD_LAMBDA {
      return native::LoadU(native::ScalableTag<uint32_t>(), plane + tap.blocks[i] + offset);
    }));
  };
  return hn::TableLookupLanes(select(tap.is_upper, strip(0), strip(view.strip_stride)).v,
                              hn::IndicesFromVec(UintTag(), tap.index.v));
}

SIMD_END
