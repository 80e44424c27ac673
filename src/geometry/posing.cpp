#include "geometry/posing.h"

#include <algorithm>

#include "geometry/clusters.h"

namespace svetlo {
namespace {

constexpr size_t kVertexGrain = size_t{16} * VertexRun::kLength;
constexpr size_t kClusterGrain = 64;

Placement make_placement(const dmat4& render_from_mesh, uint32_t label) {
  const dmat3 m(render_from_mesh);
  const double scale = std::max({glm::length(m[0]), glm::length(m[1]), glm::length(m[2]), 1e-300});
  return {dvec4(m[0] / scale, scale), dvec4(m[1] / scale, largest(glm::abs(dvec3(render_from_mesh[3])))),
          dvec4(m[2] / scale, 0), render_from_mesh[3], label};
}

void deform_vertices(Geometry& geometry, const Shape& shape, const Deformation& deformation, size_t begin, size_t end) {
  const Primitive& source = shape.source->primitive();
  VertexRun run;
  for (; begin < end; begin += VertexRun::kLength) {
    const Range range{static_cast<uint32_t>(begin),
                      static_cast<uint32_t>(std::min<size_t>(end - begin, VertexRun::kLength))};
    deform(source, deformation, range, run);
    write_vertices(geometry, shape, source, run, range);
  }
}

void follow_vertices(Geometry& geometry, const Shape& shape, size_t index) {
  const ClusteredTriangles& source = shape.source->clustered;
  Cluster& cluster = geometry.clusters[shape.clusters.first + index];
  const uint32_t* vertices = &source.vertices[source.clusters[index].first_vertex];
  float* rows = &geometry.cluster_points[size_t{3} * cluster.first_vertex];
  const uint32_t count = cluster.vertex_count;
  for (uint32_t i = 0; i < count; ++i) {
    const vec4 point = geometry.vertices[size_t{2} * (shape.vertices.first + vertices[i])];
    for (int axis = 0; axis < 3; ++axis) rows[axis * count + i] = point[axis];
  }
  measure_cluster(cluster, rows, &geometry.cluster_corners[cluster.first_triangle]);
}

void deform_shape(Geometry& geometry, Shape& shape, const Deformation& deformation, ThreadPool& pool) {
  pool.for_ranges(shape.vertices.count, kVertexGrain,
                  [&](size_t begin, size_t end) { deform_vertices(geometry, shape, deformation, begin, end); });
  pool.for_ranges(shape.clusters.count, kClusterGrain, [&](size_t begin, size_t end) {
    for (size_t cluster = begin; cluster < end; ++cluster) follow_vertices(geometry, shape, cluster);
  });
  shape.bounds = {};
  for (const Cluster& cluster : geometry.clusters_of(shape)) shape.bounds.add(box_of(cluster));
}

}  // namespace

std::vector<uint32_t> meshes_bent_by(const Geometry& geometry, std::span<const uint32_t> deformations) {
  std::vector<uint32_t> places;
  for (const uint32_t deformation : deformations) {
    for (const DeformedMesh& mesh :
         std::ranges::equal_range(geometry.deformed, deformation, {}, &DeformedMesh::deformation))
      places.push_back(&mesh - geometry.deformed.data());
  }
  std::ranges::sort(places);
  return places;
}

void place_instances(Geometry& geometry, const Pose& pose, std::span<const uint32_t> instances) {
  for (const uint32_t index : instances) {
    PlacedMesh& instance = geometry.instances[index];
    instance.render_from_mesh = pose.instances()[index].world_from_mesh;
    instance.render_from_mesh[3] -= dvec4(geometry.origin, 0);
    instance.render_from_mesh = dmat4(geometry.axes) * instance.render_from_mesh;
    instance.is_visible = pose.instances()[index].is_visible;
    geometry.placements[index] = make_placement(instance.render_from_mesh, pose.model().instances[index].label);
    const uint32_t mirror = glm::determinant(dmat3(instance.render_from_mesh)) < 0 ? kPartMirrored : 0;
    for (Part& part : std::span(geometry.parts).subspan(instance.parts.first, instance.parts.count))
      part.flags = (part.flags & ~kPartMirrored) | mirror;
  }
  if (!instances.empty()) ++geometry.version;
}

void deform_meshes(Geometry& geometry, const Pose& pose, std::span<const uint32_t> deformed, ThreadPool& pool) {
  if (!deformed.empty()) ++geometry.version;
  pool.for_each(deformed.size(), [&](size_t index) {
    DeformedMesh& mesh = geometry.deformed[deformed[index]];
    mesh.version = geometry.version;
    pool.for_each(mesh.shapes.count, [&](size_t shape) {
      deform_shape(geometry, geometry.shapes[mesh.shapes.first + shape], pose.deformations()[mesh.deformation], pool);
    });
  });
}

}  // namespace svetlo
