#include "geometry/clusters.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>

namespace svetlo {
namespace {

// A big primitive is cut into compact regions of at most this many triangles, which are clustered in parallel and in
// cache.
constexpr size_t kRegionTriangles = 16384;
// How much meshoptimizer favours like normals over compactness.
constexpr float kConeWeight = 0.25F;

ClusteredTriangles cluster_region(std::span<const vec3> positions, std::span<const uint32_t> indices) {
  // meshoptimizer's work grows with the number of vertices, so give it only those that the region uses.
  const size_t table_size = std::bit_ceil(2 * std::min(indices.size(), positions.size()));
  std::vector<uint32_t> table(table_size, kNoId);
  std::vector<uint32_t> used;
  std::vector<vec3> local_positions;
  std::vector<uint32_t> local_indices(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) {
    size_t slot = (indices[i] * uint64_t{0x9E3779B97F4A7C15}) >> (64 - std::countr_zero(table_size));
    while (table[slot] != kNoId && used[table[slot]] != indices[i]) slot = (slot + 1) & (table_size - 1);
    if (table[slot] == kNoId) {
      table[slot] = used.size();
      used.push_back(indices[i]);
      local_positions.push_back(positions[indices[i]]);
    }
    local_indices[i] = table[slot];
  }

  const size_t most = meshopt_buildMeshletsBound(indices.size(), kMaxClusterVertices, kMaxClusterTriangles);
  std::vector<meshopt_Meshlet> meshlets(most);
  std::vector<uint32_t> vertices(most * kMaxClusterVertices);
  std::vector<uint8_t> bytes(most * kMaxClusterTriangles * 3);
  meshlets.resize(meshopt_buildMeshlets(meshlets.data(), vertices.data(), bytes.data(), local_indices.data(),
                                        local_indices.size(), &local_positions[0].x, local_positions.size(),
                                        sizeof(vec3), kMaxClusterVertices, kMaxClusterTriangles, kConeWeight));

  ClusteredTriangles result;
  for (const meshopt_Meshlet& meshlet : meshlets) {
    Cluster cluster{.first_triangle = static_cast<uint32_t>(result.corners.size()),
                    .triangle_count = meshlet.triangle_count,
                    .first_vertex = static_cast<uint32_t>(result.vertices.size()),
                    .vertex_count = meshlet.vertex_count};
    std::array<float, 3 * kMaxClusterVertices> rows;
    for (uint32_t i = 0; i < meshlet.vertex_count; ++i) {
      const vec3& point = positions[result.vertices.emplace_back(used[vertices[meshlet.vertex_offset + i]])];
      for (int axis = 0; axis < 3; ++axis) rows[axis * meshlet.vertex_count + i] = point[axis];
    }
    for (uint32_t i = 0; i < meshlet.triangle_count; ++i) {
      const uint8_t* corner = &bytes[meshlet.triangle_offset + 3 * i];
      result.corners.push_back(corner[0] | corner[1] << 8 | corner[2] << 16);
    }
    measure_cluster(cluster, rows.data(), &result.corners[cluster.first_triangle]);
    result.clusters.push_back(cluster);
  }
  return result;
}

void append(ClusteredTriangles& all, const ClusteredTriangles& more) {
  for (Cluster cluster : more.clusters) {
    cluster.first_triangle += all.corners.size();
    cluster.first_vertex += all.vertices.size();
    all.clusters.push_back(cluster);
  }
  all.vertices.insert(all.vertices.end(), more.vertices.begin(), more.vertices.end());
  all.corners.insert(all.corners.end(), more.corners.begin(), more.corners.end());
}

}  // namespace

// The loops over triangles are kept apart so that the long one has no branch and no sum, and becomes vector code.
void measure_cluster(Cluster& cluster, const float* rows, const uint32_t* corners) {
  std::array<vec3, kMaxClusterVertices> points;
  Box box;
  for (uint32_t i = 0, count = cluster.vertex_count; i < count; ++i)
    box.add(points[i] = {rows[i], rows[count + i], rows[2 * count + i]});
  cluster.centre = box.centre();
  cluster.half_extent = glm::max(box.max - cluster.centre, cluster.centre - box.min);
  cluster.radius = glm::length(cluster.half_extent);

  // In double precision the cross product of a sliver's edges is exact.
  const uint32_t count = cluster.triangle_count;
  const double scale =
      1 / std::max<double>(largest(cluster.half_extent) * double{largest(cluster.half_extent)}, 1e-300);
  std::array<std::array<float, kMaxClusterTriangles>, 3> normals;
  for (uint32_t i = 0; i < count; ++i) {
    const dvec3 a = points[corners[i] & 0xFF];
    const vec3 normal =
        glm::cross(dvec3(points[(corners[i] >> 8) & 0xFF]) - a, dvec3(points[corners[i] >> 16]) - a) * scale;
    for (int axis = 0; axis < 3; ++axis) normals[axis][i] = normal[axis];
  }
  const auto normal_at = [&](uint32_t i) { return vec3(normals[0][i], normals[1][i], normals[2][i]); };
  for (uint32_t i = 0; i < count; ++i) {
    const float inverse = 1 / std::sqrt(glm::dot(normal_at(i), normal_at(i)) + 1e-37F);
    for (int axis = 0; axis < 3; ++axis) normals[axis][i] *= inverse;
  }
  vec3 sum(0);
  for (uint32_t i = 0; i < count; ++i) sum += normal_at(i);
  cluster.cone_axis = sum / std::max(glm::length(sum), 1e-20F);
  float cosine = 1;
  for (uint32_t i = 0; i < count; ++i) {
    if (normal_at(i) != vec3(0)) cosine = std::min(cosine, glm::dot(normal_at(i), cluster.cone_axis));
  }
  // The margin keeps faces that rounding or snapping might turn to the front.
  cluster.cone_sine = cosine > 0 ? std::min(std::sqrt(1 - cosine * cosine) + 0.01F, 1.0F) : 1.0F;
}

ClusteredTriangles build_clusters(std::span<const vec3> positions, std::span<const uint32_t> indices,
                                  ThreadPool& pool) {
  if (indices.empty()) return {};
  const size_t triangle_count = indices.size() / 3;
  if (triangle_count <= kRegionTriangles) return cluster_region(positions, indices);

  std::vector<uint32_t> sorted(indices.size());
  meshopt_spatialSortTriangles(sorted.data(), indices.data(), indices.size(), &positions[0].x, positions.size(),
                               sizeof(vec3));
  std::vector<ClusteredTriangles> regions(divide_up(triangle_count, kRegionTriangles));
  pool.for_ranges(triangle_count, kRegionTriangles, [&](size_t begin, size_t end) {
    regions[begin / kRegionTriangles] =
        cluster_region(positions, std::span(sorted).subspan(3 * begin, 3 * (end - begin)));
  });
  ClusteredTriangles all;
  for (const ClusteredTriangles& region : regions) append(all, region);
  return all;
}

}  // namespace svetlo
