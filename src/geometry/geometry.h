// A model's triangles, arranged for rendering.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/memory.h"
#include "core/thread_pool.h"
#include "kernels/params/raster.h"
#include "scene/pose.h"

namespace svetlo {

struct ClusteredPrimitive;

/// Where one primitive's data lies.
struct Shape {
  uint32_t mesh = 0;  // in the model
  Range triangles;
  Range clusters;
  Range vertices;
  Range cluster_vertices;
  Part part{};  // as its instances' parts start out
  Box bounds;
  std::shared_ptr<const ClusteredPrimitive> source;  // kept only to deform it
};

/// A copy of a mesh that a skin or morph targets bend.
struct DeformedMesh {
  uint32_t deformation;  // in the pose
  bool varies;
  Range shapes;
  Range vertices;
  std::vector<uint32_t> instances;
  uint64_t version = 0;  // the geometry's, when it was last deformed
};

struct PlacedMesh {
  uint32_t mesh;  // deformed meshes are numbered after the model's
  Range parts;
  dmat4 render_from_mesh;
  uint8_t ray_mask;
  bool is_visible = true;  // if not, neither the camera nor any ray meets it
  bool moves = false;      // whether its place, shape or visibility may depend on the time
  std::optional<uint32_t> deformed;
};

inline Box box_of(const Cluster& cluster) {
  return {cluster.centre - cluster.half_extent, cluster.centre + cluster.half_extent};
}

/// Whether rays cannot be taken into its space, although it leaves triangles some area.
bool is_flattened(const dmat4& render_from_mesh);

struct Geometry {
  // These are the buffers of SceneData. Arrays that are read a vector at a time have one to spare.
  RawArray<uvec4> triangles;
  RawArray<vec4> vertices;
  RawArray<vec4> tangents;
  RawArray<vec4> colors;
  RawArray<vec4> second_uvs;
  std::vector<Part> parts;
  std::vector<Placement> placements;

  RawArray<float> cluster_points;      // a copy that the rasteriser can read without gathers
  RawArray<uint32_t> cluster_corners;  // for each triangle, a byte for each corner's place among its cluster's
                                       // vertices, then kCornersOfTwin
  std::vector<Cluster> clusters;
  std::vector<Shape> shapes;
  std::vector<uint32_t> part_shapes;
  std::vector<PlacedMesh> instances;
  std::vector<DeformedMesh> deformed;  // in order of deformation
  uint64_t version = 0;                // grows whenever anything is moved

  uint64_t placed_triangles = 0;  // of all instances, hidden or not
  dvec3 origin{0};                // of render space, in the file's coordinates
  dmat3 axes{1};                  // the file's, in render space: they turn its up axis to +Y
  DBox bounds;                    // in render space, over the whole clip

  [[nodiscard]] dvec3 to_render(const dvec3& point) const { return axes * (point - origin); }
  [[nodiscard]] vec3 corner(uint32_t triangle, int index) const {
    return vertices[size_t{2} * triangles[triangle][index]];
  }
  [[nodiscard]] std::span<const Cluster> clusters_of(const Shape& shape) const {
    return std::span(clusters).subspan(shape.clusters.first, shape.clusters.count);
  }
  [[nodiscard]] bool bends(const PlacedMesh& instance) const {
    return instance.deformed && deformed[*instance.deformed].varies;
  }
  /// It changes when the instance's vertices do.
  [[nodiscard]] uint64_t version_of(const PlacedMesh& instance) const {
    return instance.deformed ? deformed[*instance.deformed].version : 0;
  }
  /// The length that defaults are relative to.
  [[nodiscard]] double diameter() const { return bounds.empty() ? 1 : glm::length(bounds.extent()); }
};

/// The pose's model must outlive the result. Only places and vertices depend on the pose's time.
Geometry build_geometry(const Pose& pose, ThreadPool& pool);
inline Geometry build_geometry(const Model& model, ThreadPool& pool) { return build_geometry(Pose(model), pool); }

/// Copies attributes, whose arrays start at the range's first vertex, to a shape. `source` says which exist.
template <class Attributes>
void write_vertices(Geometry& geometry, const Shape& shape, const Primitive& source, const Attributes& from,
                    Range range) {
  const Part& part = shape.part;
  for (uint32_t i = 0; i < range.count; ++i) {
    const uint32_t vertex = shape.vertices.first + range.first + i;
    const vec2 uv = source.uvs[0].empty() ? vec2(0) : from.uvs[0][i];
    geometry.vertices[size_t{2} * vertex] = {from.positions[i], uv.x};
    geometry.vertices[size_t{2} * vertex + 1] = {source.normals.empty() ? vec3(0) : from.normals[i], uv.y};
    if ((part.flags & kPartHasTangents) != 0) geometry.tangents[vertex + part.tangent_offset] = from.tangents[i];
    if ((part.flags & kPartHasColors) != 0)
      geometry.colors[vertex + part.color_offset] = glm::max(from.colors[i], 0.0F);
    if ((part.flags & kPartHasSecondUvs) != 0)
      geometry.second_uvs[vertex + part.second_uv_offset] = {from.uvs[1][i], 0, 0};
  }
}

/// A lower bound on the distance from a point of render space to any triangle of the visible instances that move, or of
/// those that do not, capped at `limit`.
double clearance(const Geometry& geometry, const dvec3& point, bool of_moving, double limit);

}  // namespace svetlo
