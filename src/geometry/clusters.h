#pragma once

#include <span>
#include <vector>

#include "geometry/geometry.h"

namespace svetlo {

/// Triangles in cluster order. Every index counts from the start of the primitive, or of these arrays.
struct ClusteredTriangles {
  std::vector<Cluster> clusters;
  std::vector<uint32_t> vertices;
  std::vector<uint32_t> corners;
};

ClusteredTriangles build_clusters(std::span<const vec3> positions, std::span<const uint32_t> indices, ThreadPool& pool);

}  // namespace svetlo
