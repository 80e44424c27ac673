// The dialect's image primitives.
#pragma once

#include <algorithm>

#include "cpu/simd/vectors.h"
#include "cpu/tile.h"
#include "kernels/params/types.h"

SIMD_BEGIN

inline constexpr int kBlockColumns = kLanes / kStripRows;

/// The block of pixels that one call of a kernel works on.
struct Pixel {
  const Tile* tile;
  int x;  // within the tile
  int strip;
};

SIMD_INLINE Int pixel_x(Pixel at) { return (lane_index() >> 2) + (at.tile->origin.x + at.x); }
SIMD_INLINE Int pixel_y(Pixel at) { return (lane_index() & 3) + (at.tile->origin.y + at.strip * kStripRows); }

SIMD_INLINE bool bound(Image image) { return image.binding != 0; }

SIMD_INLINE uint32_t* address_of(Image image, Pixel at, int channel) {
  return at.tile->images[image.binding].column(at.x, at.strip, channel);
}

SIMD_INLINE Uint load_bits(Image image, Pixel at, int channel) { return load_lanes(address_of(image, at, channel)); }

SIMD_INLINE void store_bits(Image image, Pixel at, int channel, Uint value) {
  store_lanes(address_of(image, at, channel), value);
}

SIMD_INLINE void store_bits_if(Bool condition, Image image, Pixel at, int channel, Uint value) {
  store_bits(image, at, channel, select(condition, value, load_bits(image, at, channel)));
}

/// True only if every pixel up to four away `is_inside`.
SIMD_INLINE bool is_well_inside(Pixel at) {
  const ivec2 first = at.tile->origin + ivec2(at.x, at.strip * kStripRows);
  return first.x >= 4 && first.y >= 4 && first.x + kBlockColumns + 4 <= at.tile->picture.x &&
         first.y + kStripRows + 4 <= at.tile->picture.y;
}

SIMD_INLINE Bool is_inside(Pixel at, int dx, int dy) {
  return Uint(pixel_x(at) + dx) < static_cast<uint>(at.tile->picture.x) &&
         Uint(pixel_y(at) + dy) < static_cast<uint>(at.tile->picture.y);
}

/// The pixel up to four away, or further if it `is_inside` for any lane. Where it is not, the value is arbitrary.
SIMD_INLINE Uint load_bits_near(Image image, Pixel at, int channel, int dx, int dy) {
  const ImageView& view = at.tile->images[image.binding];
  const int row = dy & 3;
  if (row == 0) return load_lanes(view.column(at.x + dx, at.strip + (dy >> 2), channel));
  const uint32_t* upper = view.column(at.x + dx, at.strip + (dy >> 2), channel) + row;
  return select((lane_index() & 3) < kStripRows - row, load_lanes(upper),
                load_lanes(upper + view.strip_stride - kStripRows));
}

/// True only if every pixel up to two away has the same bits under `mask` as this one. A hint: it may miss such cases.
SIMD_INLINE bool is_constant_near(Image image, Pixel at, int channel, uint mask) {
  const ImageView& view = at.tile->images[image.binding];
  const Uint own = *view.column(at.x, at.strip, channel);
  Uint difference = 0U;
  for (int strip = -1; strip <= 1; ++strip) {
    for (int dx = -2; dx <= 2; dx += std::min(kBlockColumns, 4)) {
      difference = difference | (load_lanes(view.column(at.x + dx, at.strip + strip, channel)) ^ own);
    }
  }
  return all_lanes((difference & mask) == 0U);
}

SIMD_INLINE Int offset_in(const ImageView& view, Pixel at, Int x, Int y) {
  const Int row = y - at.tile->origin.y;
  return (row >> 2) * static_cast<int>(view.strip_stride) + ((x - at.tile->origin.x) << 2) + (row & 3);
}

/// For path kernels: a word of the pixel that a lane began in.
SIMD_INLINE void store_bits_at(Bool condition, Image image, Pixel at, Int channel, Int x, Int y, Uint value) {
  const ImageView view = at.tile->images[image.binding];
  const Spilled offset(offset_in(view, at, x, y) + channel * static_cast<int>(view.channel_stride));
  const Spilled values(value);
  for (uint32_t lanes = lane_bits(condition); lanes != 0;) {
    const int lane = pop_bit(lanes);
    view.base[offset[lane]] = values[lane];
  }
}

/// For path kernels, whose lanes stray from their pixels: adds to four channels of the pixel that a lane began in.
SIMD_INLINE void add_at(Bool condition, Image image, Pixel at, int channel, Int x, Int y, const Vec4& value) {
  const ImageView view = at.tile->images[image.binding];
  auto* first = reinterpret_cast<float*>(view.column(0, 0, channel));
  const Spilled offset(offset_in(view, at, x, y));
  const Spilled<float> values[4] = {Spilled(value.x), Spilled(value.y), Spilled(value.z), Spilled(value.w)};
  // One by one, since two lanes may be samples of one pixel.
  for (uint32_t lanes = lane_bits(condition); lanes != 0;) {
    const int lane = pop_bit(lanes);
    for (int i = 0; i < 4; ++i) first[offset[lane] + i * view.channel_stride] += values[i][lane];
  }
}

SIMD_END
