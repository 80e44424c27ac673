#pragma once

#include <array>

#include "cpu/raster.h"

namespace svetlo {

/// A vertex in fixed-point pixels from the picture's centre.
struct ScreenVertex {
  int32_t x;
  int32_t y;
  float key;
};

struct ClipVertex {
  dvec4 rows;           // the values of a Projection's rows
  ScreenVertex screen;  // valid if the vertex needs no clipping
};

/// Five planes add at most five corners.
struct ClippedPolygon {
  std::array<ScreenVertex, 8> corners;
  int count = 0;
};

/// Clips to the near plane and the guard band. Triangles that share an edge get the same points on it.
ClippedPolygon clip_triangle(const std::array<ClipVertex, 3>& triangle, const RasterView& view);

}  // namespace svetlo
