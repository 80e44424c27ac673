#include "geometry/geometry.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/fail.h"
#include "geometry/clusters.h"
#include "geometry/posing.h"
#include "geometry/tangents.h"
#include "geometry/twins.h"
#include "scene/bounds.h"
#include "scene/upright.h"

namespace svetlo {
namespace {

constexpr size_t kSpareLanes = 16;
// A BVH leaf's reference has 27 bits for its first triangle.
constexpr size_t kMaxTriangles = size_t{1} << 27;
// Squares of areas must fit a float.
constexpr double kMaxCoordinate = 1e9;

// The texture coordinates along which a material's tangents run, if it uses any.
std::optional<uint32_t> tangent_set(const Material& material) {
  if (material.normal_texture) return material.normal_texture->mapping.set;
  if (material.clearcoat.weight > 0 && material.clearcoat.normal_texture)
    return material.clearcoat.normal_texture->mapping.set;
  if (material.anisotropy.strength == 0) return std::nullopt;
  return material.anisotropy.texture ? material.anisotropy.texture->mapping.set : 0;
}

uint32_t part_flags(const Primitive& primitive, const Material& material) {
  return (material.double_sided ? kPartDoubleSided : 0) | (material.alpha_mode == AlphaMode::kMask ? kPartMasked : 0) |
         (material.alpha_mode == AlphaMode::kBlend ? kPartBlended : 0) |
         (material.transmission.weight > 0 && !material.unlit ? kPartGlass : 0) |
         (tangent_set(material) && !primitive.tangents.empty() ? kPartHasTangents : 0) |
         (primitive.colors.empty() ? 0 : kPartHasColors) | (primitive.uvs[1].empty() ? 0 : kPartHasSecondUvs) |
         (material.alpha_mode != AlphaMode::kOpaque ? 0
          : primitive.exact == ExactShape::kSphere  ? kPartSphere
          : primitive.exact == ExactShape::kPlane   ? kPartPlane
                                                    : 0);
}

void prepare(ClusteredPrimitive& piece, std::span<const Material> materials, ThreadPool& pool) {
  const Material& material = materials[piece.source->material];
  // Where a material is only brushed, kernels have a grain of their own for meshes that give none.
  const std::optional<uint32_t> set = tangent_set(material);
  if (set && piece.source->tangents.empty() && piece.source->exact == ExactShape::kNone &&
      (material.normal_texture || !piece.source->uvs[*set].empty())) {
    piece.completed = with_tangents(*piece.source, *set);
  }
  piece.clustered = build_clusters(piece.primitive().positions, piece.primitive().indices, pool);
  piece.part = {.material = piece.source->material, .flags = part_flags(piece.primitive(), material)};
}

void lay_out(Geometry& geometry) {
  size_t vertices = 0;
  size_t triangles = 0;
  size_t clusters = 0;
  size_t cluster_vertices = 0;
  size_t tangents = 1;
  size_t colors = 1;
  size_t second_uvs = 1;
  const auto take = [](size_t& total, size_t count) {
    return Range{static_cast<uint32_t>(std::exchange(total, total + count)), static_cast<uint32_t>(count)};
  };
  for (Shape& shape : geometry.shapes) {
    const ClusteredPrimitive& piece = *shape.source;
    shape.vertices = take(vertices, piece.primitive().positions.size());
    shape.cluster_vertices = take(cluster_vertices, piece.clustered.vertices.size());
    shape.triangles = take(triangles, piece.clustered.corners.size());
    shape.clusters = take(clusters, piece.clustered.clusters.size());
    const auto offset = [&](size_t& total, uint32_t flag) {
      return take(total, (piece.part.flags & flag) != 0 ? shape.vertices.count : 0).first - shape.vertices.first;
    };
    shape.part = piece.part;
    shape.part.tangent_offset = offset(tangents, kPartHasTangents);
    shape.part.color_offset = offset(colors, kPartHasColors);
    shape.part.second_uv_offset = offset(second_uvs, kPartHasSecondUvs);
  }
  if (triangles > kMaxTriangles || vertices > 3 * kMaxTriangles) {
    fail(ErrorKind::kLimit, "the scene has {} distinct triangles and {} vertices; the limits are {} and {}", triangles,
         vertices, kMaxTriangles, 3 * kMaxTriangles);
  }
  geometry.triangles = RawArray<uvec4>(triangles);
  geometry.vertices = RawArray<vec4>(2 * vertices);
  geometry.tangents = RawArray<vec4>(tangents);
  geometry.colors = RawArray<vec4>(colors);
  geometry.second_uvs = RawArray<vec4>(second_uvs);
  geometry.tangents[0] = geometry.second_uvs[0] = vec4(0);
  geometry.colors[0] = vec4(1);
  geometry.cluster_points = RawArray<float>(3 * cluster_vertices + kSpareLanes);
  geometry.cluster_corners = RawArray<uint32_t>(triangles + kSpareLanes);
  geometry.clusters.resize(clusters);
}

void copy_clusters(Shape& shape, Geometry& geometry) {
  const ClusteredPrimitive& piece = *shape.source;
  const ClusteredTriangles& source = piece.clustered;
  std::ranges::copy(source.corners, geometry.cluster_corners.data() + shape.triangles.first);
  for (uint32_t index = 0; index < shape.clusters.count; ++index) {
    Cluster& cluster = geometry.clusters[shape.clusters.first + index] = source.clusters[index];
    cluster.first_triangle += shape.triangles.first;
    cluster.first_vertex += shape.cluster_vertices.first;
    shape.bounds.add(box_of(cluster));
    const uint32_t* vertices = &source.vertices[source.clusters[index].first_vertex];
    float* rows = &geometry.cluster_points[size_t{3} * cluster.first_vertex];
    for (uint32_t i = 0; i < cluster.vertex_count; ++i) {
      for (int axis = 0; axis < 3; ++axis)
        rows[axis * cluster.vertex_count + i] = piece.primitive().positions[vertices[i]][axis];
    }
    for (uint32_t triangle = cluster.first_triangle; triangle < cluster.first_triangle + cluster.triangle_count;
         ++triangle) {
      const uint32_t corners = geometry.cluster_corners[triangle];
      geometry.triangles[triangle] = {
          glm::uvec3(vertices[corners & 0xFF], vertices[(corners >> 8) & 0xFF], vertices[corners >> 16]) +
              shape.vertices.first,
          0};
    }
  }
}

// Moving the origin helps only a scene that lies far from it. Otherwise the author's origin is the better guess at
// where the detail is, for instance on a huge ground plane.
dvec3 choose_origin(const DBox& bounds) {
  const bool is_far = !bounds.empty() && largest(glm::abs(bounds.centre())) > 2 * largest(bounds.extent());
  return is_far ? bounds.centre() : dvec3(0);
}

// Gives each mesh its shapes: one set that its plain instances share, and one for each deformation of it.
class MeshList {
 public:
  MeshList(const Pose& pose, Geometry& geometry) : pose_(pose), geometry_(geometry) {
    const Model& model = pose.model();
    std::vector<bool> is_plain(model.meshes.size(), true);
    for (uint32_t index = 0; index < model.instances.size(); ++index) {
      const std::optional<uint32_t> deformation = pose.instances()[index].deformation;
      if (!deformation) continue;
      is_plain[model.instances[index].mesh] = false;
      deformed_[{*deformation, model.instances[index].mesh}] = 0;
    }
    for (uint32_t index = 0; index < model.instances.size(); ++index) {
      if (!pose.instances()[index].deformation) is_plain[model.instances[index].mesh] = true;
    }
    for (uint32_t mesh = 0; mesh < model.meshes.size(); ++mesh) {
      first_pieces_.push_back(pieces.size());
      for (const Primitive& primitive : model.meshes[mesh].primitives)
        pieces.push_back(std::make_shared<ClusteredPrimitive>(&primitive));
      shapes_.push_back(is_plain[mesh] ? add_shapes(mesh) : Range());
    }
    for (auto& [key, place] : deformed_) {
      place = geometry.deformed.size();
      geometry.deformed.push_back({key.first, pose.varies(key.first), shapes_.emplace_back(add_shapes(key.second))});
    }
  }

  /// All but what `place_instances` sets.
  void add_instance(uint32_t index, std::span<const Material> materials) {
    const Instance& instance = pose_.model().instances[index];
    const PosedInstance& posed = pose_.instances()[index];
    PlacedMesh placed{.mesh = instance.mesh, .ray_mask = instance.ray_mask, .moves = posed.moves};
    if (posed.deformation) {
      placed.deformed = deformed_.at({*posed.deformation, instance.mesh});
      placed.mesh = pose_.model().meshes.size() + *placed.deformed;
      geometry_.deformed[*placed.deformed].instances.push_back(index);
    }
    const Range shapes = shapes_[placed.mesh];
    placed.parts = {static_cast<uint32_t>(geometry_.parts.size()), shapes.count};
    geometry_.instances.push_back(placed);
    for (uint32_t shape = shapes.first; shape < shapes.end(); ++shape) {
      Part& part = geometry_.parts.emplace_back(geometry_.shapes[shape].part);
      part.instance = index;
      if (!instance.materials.empty()) part.material = instance.materials[shape - shapes.first];
      const Material& material = materials[part.material];
      if (material.unlit || material.emission != vec3(0)) part.flags |= kPartGlows;
      if ((instance.ray_mask & kSecondaryRays) == 0) part.flags |= kPartHiddenFromRays;
      geometry_.part_shapes.push_back(shape);
      geometry_.placed_triangles += geometry_.shapes[shape].triangles.count;
    }
  }

  std::vector<std::shared_ptr<ClusteredPrimitive>> pieces;

 private:
  Range add_shapes(uint32_t mesh) {
    const Range shapes{static_cast<uint32_t>(geometry_.shapes.size()),
                       static_cast<uint32_t>(pose_.model().meshes[mesh].primitives.size())};
    for (uint32_t i = 0; i < shapes.count; ++i)
      geometry_.shapes.push_back({.mesh = mesh, .source = pieces[first_pieces_[mesh] + i]});
    return shapes;
  }

  const Pose& pose_;
  Geometry& geometry_;
  std::vector<size_t> first_pieces_;
  std::vector<Range> shapes_;                                   // by the number of a placed mesh
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> deformed_;  // by deformation and mesh
};

std::vector<uint32_t> all_below(size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0U);
  return numbers;
}

double distance_to(const DBox& box, const dvec3& point) {
  return glm::distance(point, glm::clamp(point, box.min, box.max));
}

}  // namespace

bool is_flattened(const dmat4& render_from_mesh) {
  const dmat3 m(render_from_mesh);
  const auto span_area = [&](int a, int b) { return glm::cross(m[a], m[b]) != dvec3(0); };
  return !is_invertible(render_from_mesh) && (span_area(0, 1) || span_area(1, 2) || span_area(2, 0));
}

Geometry build_geometry(const Pose& pose, ThreadPool& pool) {
  const Model& model = pose.model();
  Geometry geometry;
  const DBox bounds = model_bounds(model, pool, pose.clip());
  geometry.origin = choose_origin(bounds);
  geometry.axes = upright_from(model.up);
  if (!bounds.empty()) {
    for (const dvec3& corner : {bounds.min, bounds.max}) geometry.bounds.add(geometry.to_render(corner));
  }
  if (!bounds.empty() && !(largest(bounds.extent()) <= kMaxCoordinate)) {
    fail(ErrorKind::kLimit, "the scene is {:g} units across; the limit is {:g}", largest(bounds.extent()),
         kMaxCoordinate);
  }

  const std::vector<Material> materials = widest_materials(model);
  MeshList meshes(pose, geometry);
  pool.for_each(meshes.pieces.size(), [&](size_t index) { prepare(*meshes.pieces[index], materials, pool); });
  lay_out(geometry);
  pool.for_each(geometry.shapes.size(), [&](size_t index) {
    Shape& shape = geometry.shapes[index];
    write_vertices(geometry, shape, shape.source->primitive(), shape.source->primitive(), {0, shape.vertices.count});
    copy_clusters(shape, geometry);
    if (geometry.deformed.empty() || index < geometry.deformed[0].shapes.first) shape.source.reset();
  });
  mark_twins(model, geometry, pool);
  for (DeformedMesh& mesh : geometry.deformed) {
    if (mesh.shapes.count == 0) continue;
    const uint32_t first = geometry.shapes[mesh.shapes.first].vertices.first;
    mesh.vertices = {first, geometry.shapes[mesh.shapes.end() - 1].vertices.end() - first};
  }
  for (uint32_t index = 0; index < model.instances.size(); ++index) meshes.add_instance(index, materials);
  geometry.placements.resize(geometry.instances.size());
  place_instances(geometry, pose, all_below(geometry.instances.size()));
  deform_meshes(geometry, pose, all_below(geometry.deformed.size()), pool);
  return geometry;
}

double clearance(const Geometry& geometry, const dvec3& point, bool of_moving, double limit) {
  for (size_t part = 0; part < geometry.parts.size(); ++part) {
    const PlacedMesh& instance = geometry.instances[geometry.parts[part].instance];
    if (!instance.is_visible || instance.moves != of_moving) continue;
    const dmat4& transform = instance.render_from_mesh;
    const Shape& shape = geometry.shapes[geometry.part_shapes[part]];
    if (shape.bounds.empty() || distance_to(transform_box(transform, shape.bounds), point) >= limit) continue;
    for (const Cluster& cluster : geometry.clusters_of(shape)) {
      if (distance_to(transform_box(transform, box_of(cluster)), point) >= limit) continue;
      for (uint32_t triangle = cluster.first_triangle; triangle < cluster.first_triangle + cluster.triangle_count;
           ++triangle) {
        std::array<dvec3, 3> corners;
        DBox bounds;
        for (int i = 0; i < 3; ++i) bounds.add(corners[i] = transform_point(transform, geometry.corner(triangle, i)));
        const dvec3 normal = glm::cross(corners[1] - corners[0], corners[2] - corners[0]);
        if (normal == dvec3(0)) continue;
        const double to_plane = std::abs(glm::dot(glm::normalize(normal), point - corners[0]));
        limit = std::min(limit, std::max(to_plane, distance_to(bounds, point)));
      }
    }
  }
  return limit;
}

}  // namespace svetlo
