#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/math.h"

namespace svetlo::mesh {

/// The corners of triangles, two fewer than the polygon's, that cover it and keep its winding. It may be concave, or
/// reach its holes through slits. One that crosses itself is covered somehow.
std::vector<uint32_t> triangulate(std::span<const dvec3> corners);

/// Cuts a polygon into the same triangles from whichever corner, and in whichever direction, it is listed. So a face
/// and its reversed twin coincide triangle by triangle. It keeps its buffers from one polygon to the next.
class PolygonCutter {
 public:
  /// As `triangulate`, but empty if the fan round the first corner will do. The corners must be finite.
  std::span<const uint32_t> cut(std::span<const dvec3> corners);

 private:
  std::vector<dvec3> ordered_;
  std::vector<uint32_t> triangles_;
};

}  // namespace svetlo::mesh
