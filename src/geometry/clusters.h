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

/// A primitive as it goes into the shared arrays, once or for each of its deformed copies.
struct ClusteredPrimitive {
  const Primitive* source;
  std::optional<Primitive> completed;  // with tangents, if it needs them and had none
  ClusteredTriangles clustered;
  Part part{};

  [[nodiscard]] const Primitive& primitive() const { return completed ? *completed : *source; }
};

/// Sets the bounds and the cone. `rows` holds the x, then the y and then the z of the cluster's vertices.
void measure_cluster(Cluster& cluster, const float* rows, const uint32_t* corners);

ClusteredTriangles build_clusters(std::span<const vec3> positions, std::span<const uint32_t> indices, ThreadPool& pool);

}  // namespace svetlo
