// Runs pixel kernels over a tile, a block at a time.
#pragma once

#include "cpu/simd/entry_points.h"
#include "cpu/simd/image_access.h"

SIMD_BEGIN

// A tile's strips are too short for the processor to see them coming. The last ones fetch for the next tile.
SIMD_INLINE void prefetch_ahead(const Tile& tile, int x, int strip) {
  constexpr int kStrips = kTileSide / kStripRows;
  constexpr int kLineWords = 16;
  if (x * kStripRows % kLineWords != 0 || tile.far_planes.empty()) return;
  const auto offset_of = [&](int ahead) SIMD_LAMBDA {
    return ahead % kStrips * tile.far_strip_stride + (ahead / kStrips * kTileSide + x) * kStripRows;
  };
  const auto prefetch = [&](std::span<const uint32_t* const> planes, ptrdiff_t offset) SIMD_LAMBDA {
    for (const uint32_t* plane : planes) {
      for (int word = 0; word < kLanes; word += kLineWords) __builtin_prefetch(plane + offset + word, 0, 2);
    }
  };
  if (tile.gate_count > 0) {
    prefetch(tile.far_planes.first(tile.gate_count), offset_of(strip + 5));
    if (strip + 2 >= kStrips || all_lanes(load_lanes(tile.far_planes[0] + offset_of(strip + 2)) == 0U)) return;
  }
  prefetch(tile.far_planes.subspan(tile.gate_count), offset_of(strip + 2));
}

// The copies tell the compiler that no store to an image changes the parameters.
#define RUN_PIXEL_KERNEL(kernel, Params)                                 \
  void run(const Params& params, const Tile& tile, Worker& /*worker*/) { \
    const Params own_params = params;                                    \
    const Tile own_tile = tile;                                          \
    for (int strip = 0; strip * kStripRows < own_tile.size.y; ++strip) { \
      for (int x = 0; x < own_tile.size.x; x += kBlockColumns) {         \
        prefetch_ahead(own_tile, x, strip);                              \
        kernel(own_params, Pixel{&own_tile, x, strip});                  \
      }                                                                  \
    }                                                                    \
  }

SIMD_END
