// How the CPU lays out images.
//
// An image is cut into strips of four rows, each stored column by column. So 16, 8 or 4 consecutive words are a block
// of 4x4, 2x4 or 1x4 pixels: one layout serves every vector width, lanes are as close on screen as they can be, and
// a neighbouring block is two unaligned loads and a blend away.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/math.h"

namespace svetlo {

inline constexpr int kStripRows = 4;
/// A tile's intermediate images together stay in the second-level cache.
inline constexpr int kTileSide = 64;
inline constexpr int kTilePixels = kTileSide * kTileSide;

/// A place in an image's memory, normally the current tile's first pixel.
struct ImageView {
  uint32_t* base;
  ptrdiff_t strip_stride;
  ptrdiff_t channel_stride;
  ivec2 size{};  // of the whole image

  [[nodiscard]] uint32_t* column(int x, int strip, int channel) const {
    return base + strip * strip_stride + channel * channel_stride + x * kStripRows;
  }
  [[nodiscard]] uint32_t* pixel(int x, int y, int channel) const { return column(x, y >> 2, channel) + (y & 3); }
};

struct Tile {
  ivec2 origin;
  ivec2 size;  // cut by the picture's edges
  ivec2 picture;
  const ImageView* images;  // by binding
  /// The tile's start in each of the pass's planes that is not in the cache.
  std::span<const uint32_t* const> far_planes;
  size_t gate_count =
      0;  // those that lead sparse images come first; where the very first is 0, the rest are not needed
  ptrdiff_t far_strip_stride = 0;
};

}  // namespace svetlo
