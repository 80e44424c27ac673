// Runs pixel kernels over a tile, a block at a time.
#pragma once

#include "cpu/simd/entry_points.h"

SIMD_BEGIN

// The copies tell the compiler that no store to an image changes the parameters.
#define RUN_PIXEL_KERNEL(kernel, Params)                                                                           \
  void run(const Params& params, const Tile& tile, Worker& /*worker*/) {                                       \
    const Params own_params = params;                                                                          \
    const Tile own_tile = tile;                                                                                \
    for (int strip = 0; strip * kStripRows < own_tile.size.y; ++strip) {                                       \
      for (int x = 0; x < own_tile.size.x; x += kBlockColumns) kernel(own_params, Pixel{&own_tile, x, strip}); \
    }                                                                                                          \
  }

SIMD_END
