#include "io/mesh/strokes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"

namespace svetlo {
namespace {

constexpr size_t kGrain = 1 << 14;
constexpr size_t kMaxTriangles = size_t{1} << 27;  // all that a scene may have

/// What stands in for one point or segment.
struct Solid {
  std::vector<vec3> directions;  // from its middle or its axis to each vertex; unit
  std::vector<uint32_t> indices;
  uint32_t ends = 1;  // the vertices are shared out evenly between them, in order
};

/// The regular solid with these vertices, whose faces are the triples at the least distance from each other.
Solid regular_solid(std::vector<vec3> vertices) {
  for (vec3& vertex : vertices) vertex = glm::normalize(vertex);
  const auto count = static_cast<uint32_t>(vertices.size());
  float edge = kInfinity;
  for (uint32_t i = 1; i < count; ++i) edge = std::min(edge, glm::distance(vertices[0], vertices[i]));
  const auto joined = [&](uint32_t a, uint32_t b) { return glm::distance(vertices[a], vertices[b]) < 1.1F * edge; };
  std::vector<uint32_t> indices;
  for (uint32_t a = 0; a < count; ++a) {
    for (uint32_t b = a + 1; b < count; ++b) {
      for (uint32_t c = a + 1; c < count; ++c) {
        const bool faces_out = glm::dot(vertices[a], glm::cross(vertices[b], vertices[c])) > 0.1F;
        if (faces_out && joined(a, b) && joined(b, c) && joined(c, a)) indices.insert(indices.end(), {a, b, c});
      }
    }
  }
  return {std::move(vertices), std::move(indices)};
}

/// The more points there are, the fewer pixels each covers, and the less its shape shows.
Solid solid_for(size_t points) {
  if (points > 100'000) return regular_solid({{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}});
  if (points > 10'000) return regular_solid({{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}});
  std::vector<vec3> vertices;
  for (const float a : {-1.0F, 1.0F}) {
    for (const float b : {-std::numbers::phi_v<float>, std::numbers::phi_v<float>})
      vertices.insert(vertices.end(), {{0, a, b}, {a, b, 0}, {b, 0, a}});
  }
  return regular_solid(std::move(vertices));
}

/// A convex solid's mean projection is a quarter of its surface (Cauchy), so it is given the surface of the sphere.
float radius_for(const Solid& solid, float width) {
  const auto corner = [&](int i) { return solid.directions[solid.indices[i]]; };
  const float face = glm::length(glm::cross(corner(1) - corner(0), corner(2) - corner(0))) / 2;
  return width * std::sqrt(std::numbers::pi_v<float> * 3 / (face * static_cast<float>(solid.indices.size())));
}

/// A triangular prism along +Z.
Solid rod() {
  const float sine = std::numbers::sqrt3_v<float> / 2;
  const vec3 a(1, 0, 0);
  const vec3 b(-0.5F, sine, 0);
  const vec3 c(-0.5F, -sine, 0);
  return {{a, b, c, a, b, c}, {0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4, 2, 0, 3, 2, 3, 5, 0, 2, 1, 3, 4, 5}, 2};
}

/// A rotation that takes +Z along the segment.
glm::mat3 frame_along(const vec3& from, const vec3& to) {
  if (from == to) return glm::mat3(1);
  const vec3 z = glm::normalize(dvec3(to) - dvec3(from));
  const vec3 x = glm::normalize(glm::cross(std::abs(z.y) < 0.9F ? vec3(0, 1, 0) : vec3(1, 0, 0), z));
  return {x, glm::cross(z, x), z};
}

Primitive replace_with_solids(const Primitive& source, const Solid& solid, float radius, ThreadPool& pool) {
  const size_t count = source.indices.size() / solid.ends;
  if (count * solid.indices.size() / 3 > kMaxTriangles) {
    fail(ErrorKind::kLimit, "there are {} {}; the limit is {}", count, solid.ends == 1 ? "points" : "line segments",
         kMaxTriangles * 3 / solid.indices.size());
  }
  const size_t corners = solid.directions.size();
  const size_t copies = corners / solid.ends;
  const auto spread = [&]<class T>(const std::vector<T>& values, size_t per_vertex = 1) {
    std::vector<T> result(values.empty() ? 0 : count * corners * per_vertex);
    pool.for_ranges(values.empty() ? 0 : count * solid.ends, kGrain, [&](size_t begin, size_t end) {
      T* to = &result[begin * copies * per_vertex];
      for (size_t i = begin; i < end; ++i) {
        const T* from = &values[source.indices[i] * per_vertex];
        for (size_t copy = 0; copy < copies; ++copy) {
          for (size_t part = 0; part < per_vertex; ++part) *to++ = from[part];
        }
      }
    });
    return result;
  };
  const auto spread_attributes = [&](const auto& from, auto& to) {
    to.positions = spread(from.positions);
    to.normals = spread(from.normals);
    to.tangents = spread(from.tangents);
    to.uvs = {spread(from.uvs[0]), spread(from.uvs[1])};
    to.colors = spread(from.colors);
  };

  Primitive result{.material = source.material, .influences_per_vertex = source.influences_per_vertex};
  spread_attributes(source, result);
  for (const MorphTarget& target : source.targets) spread_attributes(target, result.targets.emplace_back());
  result.influences = spread(source.influences, source.influences_per_vertex);
  result.normals.resize(result.positions.size());
  result.indices.resize(count * solid.indices.size());
  pool.for_ranges(count, kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t first = i * corners;
      const glm::mat3 frame = frame_along(result.positions[first], result.positions[first + corners - 1]);
      for (size_t corner = 0; corner < corners; ++corner) {
        const vec3 direction = frame * solid.directions[corner];
        result.positions[first + corner] += radius * direction;
        if (source.normals.empty()) result.normals[first + corner] = direction;
      }
      std::ranges::transform(solid.indices, &result.indices[i * solid.indices.size()],
                             [&](uint32_t corner) { return static_cast<uint32_t>(first + corner); });
    }
  });
  return result;
}

/// The median distance from a point to its sixth nearest, over a sample. Infinite if there are too few.
double neighbourhood_radius(const Primitive& points, ThreadPool& pool) {
  constexpr size_t kRun = 256;
  const size_t count = points.indices.size();
  if (count == 0) return kInfinity;
  const auto point = [&](size_t index) -> const vec3& { return points.positions[points.indices[index]]; };
  // Scanners list neighbours together, so most runs can be passed over.
  std::vector<Box> runs(divide_up(count, kRun));
  pool.for_ranges(count, kRun * 64, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) runs[i / kRun].add(point(i));
  });
  std::array<double, 31> radii{};
  pool.for_each(radii.size(), [&](size_t sample) {
    // Steps of the golden ratio do not fall in with the rows of a grid.
    const auto chosen = static_cast<size_t>(std::fmod((sample + 0.5) * std::numbers::phi, 1) * count);
    const dvec3 centre = point(chosen);
    const auto square_to = [&](const dvec3& other) { return glm::dot(other - centre, other - centre); };
    std::array<double, 6> nearest{};
    nearest.fill(kInfinity);
    for (size_t step = 0; step < runs.size(); ++step) {
      const size_t run = (chosen / kRun + step) % runs.size();
      if (square_to(glm::clamp(point(chosen), runs[run].min, runs[run].max)) >= nearest.back()) continue;
      for (size_t i = run * kRun; i < std::min(count, (run + 1) * kRun); ++i) {
        const double square = square_to(point(i));
        if (square >= nearest.back() || square == 0) continue;
        nearest.back() = square;
        std::ranges::sort(nearest);
      }
    }
    radii[sample] = std::sqrt(nearest.back());
  });
  std::ranges::sort(radii);
  return radii[radii.size() / 2];
}

float share_of(double model_size, double share) {
  return static_cast<float>(std::clamp((model_size > 0 ? model_size : 1) * share, 1e-30, 1e30));
}

}  // namespace

Primitive solid_points(const Primitive& points, float width, ThreadPool& pool) {
  const Solid solid = solid_for(points.indices.size());
  return replace_with_solids(points, solid, radius_for(solid, width), pool);
}

Primitive solid_lines(const Primitive& lines, float width, ThreadPool& pool) {
  // A convex outline's mean width is its perimeter over pi.
  return replace_with_solids(lines, rod(), width * static_cast<float>(kPi / (3 * std::numbers::sqrt3)), pool);
}

float default_point_width(const Primitive& points, double model_size, ThreadPool& pool) {
  // Discs of this size cover 99% of a surface over which they are strewn at random.
  const auto closing = static_cast<float>(1.75 * neighbourhood_radius(points, pool));
  return std::min(closing, share_of(model_size, 1.0 / 60));
}

float default_line_width(double model_size) { return share_of(model_size, 1.0 / 350); }

}  // namespace svetlo
