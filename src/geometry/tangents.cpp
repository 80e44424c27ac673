// After Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (2008), whose tangents glTF's normal maps are baked for.
#include "geometry/tangents.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace svetlo {
namespace {

constexpr uint32_t kNoId = UINT32_MAX;

/// Which way round a triangle lies on the texture. One with no area there goes along with its neighbours.
enum Side : uint8_t { kPlain, kMirrored, kEitherSide };

/// A vertex's sum of weighted tangents for each side.
using TangentSums = std::array<vec3, 2>;

/// In double precision, where no product of floats overflows or vanishes.
vec3 unit_or_zero(const dvec3& v) {
  const double length = glm::length(v);
  return length > 0 ? v * (1 / length) : v;
}

/// The unit direction of `v` across `normal`, or zero if only rounding error is left of it. `v` is at most a few units.
vec3 flatten(const vec3& v, const vec3& normal) {
  const vec3 across = v - normal * glm::dot(normal, v);
  const float square = glm::dot(across, across);
  return square > 1e-8F * glm::dot(v, v) + std::numeric_limits<float>::min() ? across * (1 / std::sqrt(square))
                                                                             : vec3(0);
}

vec3 any_across(const vec3& normal) {
  return flatten(std::abs(normal.x) < 0.9F ? vec3(1, 0, 0) : vec3(0, 1, 0), normal);
}

/// Appends to each attribute of `to` the values that `from` has at `vertices`. The two may be the same.
void append_vertices(Primitive& to, const Primitive& from, std::span<const uint32_t> vertices) {
  const auto append = [&](auto& target, const auto& source) {
    if (source.empty()) return;
    target.reserve(target.size() + vertices.size());
    for (const uint32_t vertex : vertices) target.push_back(source[vertex]);
  };
  const auto append_attributes = [&](auto& target, const auto& source) {
    append(target.positions, source.positions);
    append(target.normals, source.normals);
    append(target.uvs[0], source.uvs[0]);
    append(target.uvs[1], source.uvs[1]);
    append(target.colors, source.colors);
  };
  append_attributes(to, from);
  to.targets.resize(from.targets.size());
  for (size_t target = 0; target < from.targets.size(); ++target)
    append_attributes(to.targets[target], from.targets[target]);
  const size_t width = to.influences_per_vertex = from.influences_per_vertex;
  to.influences.reserve(to.influences.size() + width * vertices.size());
  for (const uint32_t vertex : vertices) {
    for (size_t i = 0; i < width; ++i) to.influences.push_back(from.influences[vertex * width + i]);
  }
}

/// For a mesh whose triangles share no vertices.
void set_face_normals(Primitive& mesh) {
  mesh.normals.resize(mesh.positions.size());
  for (size_t first = 0; first < mesh.indices.size(); first += 3) {
    const std::span corners = std::span(mesh.indices).subspan(first, 3);
    const dvec3 origin = mesh.positions[corners[0]];
    const dvec3 normal =
        glm::cross(dvec3(mesh.positions[corners[1]]) - origin, dvec3(mesh.positions[corners[2]]) - origin);
    for (const uint32_t vertex : corners) mesh.normals[vertex] = unit_or_zero(normal);
  }
}

/// Gives each triangle three vertices of its own, with the face's normal.
Primitive faceted(const Primitive& primitive) {
  Primitive result{.indices = std::vector<uint32_t>(primitive.indices.size()), .material = primitive.material};
  std::iota(result.indices.begin(), result.indices.end(), 0U);
  append_vertices(result, primitive, primitive.indices);
  set_face_normals(result);
  return result;
}

/// For each vertex, the first one with the same position, normal and texture coordinates. Sharing tangents between
/// these makes the result independent of how the file happens to be indexed.
std::vector<uint32_t> find_twins(const Primitive& mesh, std::span<const vec2> uvs) {
  const auto key_of = [&](uint32_t vertex) {
    // Adding zero turns -0 into 0, so that equal values have equal bits.
    const std::array<vec4, 2> values{vec4(mesh.positions[vertex], uvs[vertex].x) + 0.0F,
                                     vec4(mesh.normals[vertex], uvs[vertex].y) + 0.0F};
    return std::bit_cast<std::array<uint64_t, 4>>(values);
  };
  std::vector<uint32_t> twins(mesh.positions.size());
  std::vector<uint32_t> table(std::bit_ceil(2 * twins.size()), kNoId);
  for (uint32_t vertex = 0; vertex < twins.size(); ++vertex) {
    const auto key = key_of(vertex);
    uint64_t hash = 0;
    for (const uint64_t word : key) hash = std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 23);
    size_t slot = hash & (table.size() - 1);
    while (table[slot] != kNoId && key_of(table[slot]) != key) slot = (slot + 1) & (table.size() - 1);
    if (table[slot] == kNoId) table[slot] = vertex;
    twins[vertex] = table[slot];
  }
  return twins;
}

struct Votes {
  std::vector<TangentSums> sums;  // for each vertex; twins add to the first of them
  std::vector<Side> sides;        // for each triangle
};

/// Each triangle offers its corners the direction in which u grows, weighted by the corner's angle.
Votes collect_votes(const Primitive& mesh, std::span<const vec2> uvs, std::span<const uint32_t> twins) {
  Votes votes{std::vector<TangentSums>(twins.size()), std::vector<Side>(mesh.indices.size() / 3, kEitherSide)};
  for (size_t triangle = 0; triangle < votes.sides.size(); ++triangle) {
    const uint32_t* vertices = &mesh.indices[3 * triangle];
    const auto edge = [&](int from, int to) {
      return dvec3(mesh.positions[vertices[to]]) - dvec3(mesh.positions[vertices[from]]);
    };
    const dvec2 uv1 = dvec2(uvs[vertices[1]]) - dvec2(uvs[vertices[0]]);
    const dvec2 uv2 = dvec2(uvs[vertices[2]]) - dvec2(uvs[vertices[0]]);
    const double area = uv1.x * uv2.y - uv2.x * uv1.y;
    const vec3 tangent = unit_or_zero((edge(0, 1) * uv2.y - edge(0, 2) * uv1.y) * area);
    if (tangent == vec3(0)) continue;

    // glTF's v points down the picture, so it is the unmirrored triangle whose area is negative.
    const Side side = votes.sides[triangle] = area < 0 ? kPlain : kMirrored;
    const std::array<vec3, 3> edges{unit_or_zero(edge(0, 1)), unit_or_zero(edge(1, 2)), unit_or_zero(edge(2, 0))};
    for (int corner = 0; corner < 3; ++corner) {
      const vec3& normal = mesh.normals[vertices[corner]];
      const float cosine = -glm::dot(flatten(edges[corner], normal), flatten(edges[(corner + 2) % 3], normal));
      votes.sums[twins[vertices[corner]]][side] +=
          flatten(tangent, normal) * std::acos(std::clamp(cosine, -1.0F, 1.0F));
    }
  }
  return votes;
}

/// glTF asks for each morph target's tangents to be found as the mesh's own were.
void add_tangent_changes(const Primitive& mesh, uint32_t uv_set, bool is_faceted, MorphTarget& target) {
  if (mesh.uvs[uv_set].empty() || (target.positions.empty() && target.normals.empty() && target.uvs[uv_set].empty()))
    return;
  const auto sum = [](auto values, const auto& changes) {
    for (size_t i = 0; i < changes.size(); ++i) values[i] += changes[i];
    return values;
  };
  Primitive morphed{.positions = sum(mesh.positions, target.positions),
                    .normals = sum(mesh.normals, target.normals),
                    .indices = mesh.indices};
  for (vec3& normal : morphed.normals) normal = unit_or_zero(normal);
  if (is_faceted) set_face_normals(morphed);
  const std::vector<vec2> uvs = sum(mesh.uvs[uv_set], target.uvs[uv_set]);
  const std::vector<uint32_t> twins = find_twins(morphed, uvs);
  const Votes votes = collect_votes(morphed, uvs, twins);
  target.tangents.resize(mesh.tangents.size());
  for (size_t vertex = 0; vertex < twins.size(); ++vertex) {
    const vec4& own = mesh.tangents[vertex];
    const vec3 tangent = flatten(votes.sums[twins[vertex]][own.w > 0 ? kPlain : kMirrored], morphed.normals[vertex]);
    if (tangent != vec3(0)) target.tangents[vertex] = {tangent - vec3(own), 0};
  }
}

}  // namespace

Primitive with_tangents(const Primitive& primitive, uint32_t uv_set) {
  Primitive mesh = primitive.normals.empty() ? faceted(primitive) : primitive;
  const size_t vertex_count = mesh.positions.size();
  const std::vector<vec2> no_uvs(mesh.uvs[uv_set].empty() ? vertex_count : 0);
  const std::span<const vec2> uvs = no_uvs.empty() ? mesh.uvs[uv_set] : no_uvs;
  const std::vector<uint32_t> twins = find_twins(mesh, uvs);
  const Votes votes = collect_votes(mesh, uvs, twins);

  const auto tangent_at = [&](uint32_t vertex, Side side) {
    const vec3 tangent = flatten(votes.sums[twins[vertex]][side], mesh.normals[vertex]);
    return vec4(tangent == vec3(0) ? any_across(mesh.normals[vertex]) : tangent, side == kPlain ? 1 : -1);
  };

  // A vertex takes the plain side unless it has only mirrored votes. Triangles of the other side get a copy of it.
  std::vector<Side> sides(vertex_count);
  mesh.tangents.resize(vertex_count);
  for (uint32_t vertex = 0; vertex < vertex_count; ++vertex) {
    const TangentSums& sums = votes.sums[twins[vertex]];
    sides[vertex] = sums[kPlain] == vec3(0) && sums[kMirrored] != vec3(0) ? kMirrored : kPlain;
    mesh.tangents[vertex] = tangent_at(vertex, sides[vertex]);
  }
  std::vector<uint32_t> copies(vertex_count, kNoId);
  std::vector<uint32_t> copied;
  for (size_t corner = 0; corner < mesh.indices.size(); ++corner) {
    const uint32_t vertex = mesh.indices[corner];
    const Side side = votes.sides[corner / 3];
    if (side == kEitherSide || side == sides[vertex]) continue;
    if (copies[vertex] == kNoId) {
      copies[vertex] = mesh.tangents.size();
      mesh.tangents.push_back(tangent_at(vertex, side));
      copied.push_back(vertex);
    }
    mesh.indices[corner] = copies[vertex];
  }
  append_vertices(mesh, mesh, copied);
  const bool is_faceted = primitive.normals.empty();
  for (MorphTarget& target : mesh.targets) add_tangent_changes(mesh, uv_set, is_faceted, target);
  // Without normals, kernels use that of each face as it is bent.
  if (is_faceted && (!mesh.targets.empty() || !mesh.influences.empty())) mesh.normals.clear();
  return mesh;
}

}  // namespace svetlo
