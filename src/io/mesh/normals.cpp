// Faces weigh by their area, so that a wide flat side stays flat beside a narrow fillet.
#include "io/mesh/normals.h"

#include <cstring>
#include <numeric>

#include "core/memory.h"
#include "io/mesh/arrays.h"

namespace svetlo::mesh {
namespace {

/// The most by which faces may turn and still be smoothed. Even in a group, a face must not cancel its reversed twin.
double crease_of(uint32_t group) { return glm::radians(group == kSmoothToCreases ? 40.0 : 120.0); }

// One register for a vector matters here: these sums take longer than reading a binary file does.
using Lanes [[gnu::vector_size(16)]] = float;

Lanes lanes_of(const vec3& v) { return Lanes{v.x, v.y, v.z, 0}; }
vec3 vec3_of(Lanes v) { return {v[0], v[1], v[2]}; }

/// Twice the triangle's, along its normal.
[[gnu::always_inline]] inline Lanes area_of(const vec3* positions, const uint32_t* corners) {
  const auto turned = [](Lanes v) { return __builtin_shufflevector(v, v, 1, 2, 0, 3); };
  const Lanes first = lanes_of(positions[corners[0]]);
  const Lanes a = lanes_of(positions[corners[1]]) - first;
  const Lanes b = lanes_of(positions[corners[2]]) - first;
  return turned(a * turned(b) - turned(a) * b);
}

/// In every lane.
Lanes total_of(Lanes v) {
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1);
  return v + __builtin_shufflevector(v, v, 1, 0, 3, 2);
}

/// Sums the faces round each vertex, and marks those that may lie on a crease: where a face is more than half of it
/// from the faces so far. Each thread owns a range of vertices and reads all triangles in order, so nothing depends on
/// how many threads there are.
void average_faces(Primitive& mesh, double crease, std::vector<uint8_t>& marks, ThreadPool& pool) {
  const size_t count = mesh.positions.size();
  const size_t share = std::max(kGrain, divide_up<size_t>(count, std::min(pool.size(), 8)));
  pool.for_ranges(count, share, [&](size_t begin, size_t end) {
    const Lanes to_bound{1, 1, 1, static_cast<float>(-std::cos(crease / 2))};
    const vec3* positions = mesh.positions.data();
    const size_t length = end - begin;
    const RawArray<std::array<float, 4>> room(length);
    auto* sums =
        static_cast<Lanes*>(std::memset(room.data(), 0, length * sizeof(Lanes)));  // of areas, and of their sizes
    // In batches, since the processor overlaps two short loops better than one long one.
    struct Face {
      Lanes area;
      const uint32_t* corners;
    };
    std::array<Face, 128> batch;
    for (const uint32_t *next = mesh.indices.data(), *last = next + mesh.indices.size(); next != last;) {
      size_t faces = 0;
      for (; next != last && faces < batch.size(); next += 3) {
        if (next[0] - begin < length || next[1] - begin < length || next[2] - begin < length)
          batch[faces++] = {area_of(positions, next), next};
      }
      for (Face& face : std::span(batch).first(faces))
        face.area += Lanes{0, 0, 0, std::sqrt(total_of(face.area * face.area)[0])};
      for (const Face face : std::span(batch).first(faces)) {
        const Lanes bound = face.area * to_bound;
        for (const size_t place : {face.corners[0] - begin, face.corners[1] - begin, face.corners[2] - begin}) {
          if (place >= length) continue;
          if (!(total_of(sums[place] * bound)[0] >= 0)) [[unlikely]]
            marks[begin + place] = 1;
          sums[place] += face.area;
        }
      }
    }
    for (size_t place = 0; place < length; ++place) {
      const vec3 sum = vec3_of(sums[place]);
      const float square = glm::dot(sum, sum);
      mesh.normals[begin + place] = std::isnormal(square) ? sum * (1 / std::sqrt(square)) : unit_or_zero(sum);
    }
  });
}

/// The corners round each marked vertex.
struct Stars {
  std::vector<uint32_t> starts;  // in `corners`, for each vertex and for the end
  std::vector<uint32_t> corners;
};

Stars find_stars(const Primitive& mesh, std::span<const uint8_t> marks, ThreadPool& pool) {
  std::vector<std::vector<uint32_t>> marked(divide_up(mesh.indices.size(), kGrain));
  pool.for_ranges(mesh.indices.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t corner = begin; corner < end; ++corner) {
      if (marks[mesh.indices[corner]] != 0) marked[begin / kGrain].push_back(corner);
    }
  });
  const std::vector<uint32_t> corners = join(marked, std::identity(), pool);
  Stars stars{zeros<uint32_t>(marks.size() + 2), zeros<uint32_t>(corners.size())};
  for (const uint32_t corner : corners) ++stars.starts[mesh.indices[corner] + 2];
  std::partial_sum(stars.starts.begin(), stars.starts.end(), stars.starts.begin());
  for (const uint32_t corner : corners) stars.corners[stars.starts[mesh.indices[corner] + 1]++] = corner;
  return stars;
}

/// Round a vertex with more faces than this, such as a cone's tip, each keeps its own normal.
constexpr size_t kMaxStar = 64;

/// Each corner averages the faces that its own meets smoothly.
void find_corner_normals(const Primitive& mesh, std::span<const uint32_t> groups, std::span<const uint32_t> corners,
                         vec3* normals) {
  static const double kAutomaticCosine = std::cos(crease_of(kSmoothToCreases));
  static const double kGroupCosine = std::cos(crease_of(1));
  struct Face {
    vec3 normal;
    double area;
    uint32_t group;
  };
  std::array<Face, kMaxStar> faces;
  for (size_t i = 0; i < corners.size(); ++i) {
    const size_t triangle = corners[i] / 3;
    const vec3 area = vec3_of(area_of(mesh.positions.data(), &mesh.indices[3 * triangle]));
    faces[i] = {unit_or_zero(area), glm::length(dvec3(area)), groups[std::min(triangle, groups.size() - 1)]};
  }
  for (size_t i = 0; i < corners.size(); ++i) {
    if (faces[i].group == kFaceted) continue;
    const double least = faces[i].group == kSmoothToCreases ? kAutomaticCosine : kGroupCosine;
    dvec3 sum(0);
    for (const Face& other : std::span(faces).first(corners.size())) {
      if (other.group == faces[i].group && glm::dot(other.normal, faces[i].normal) >= least)
        sum += dvec3(other.normal) * other.area;
    }
    normals[i] = unit_or_zero(sum);
  }
}

void split_stars(Primitive& mesh, std::span<const uint32_t> groups, const Stars& stars, ThreadPool& pool) {
  const size_t count = mesh.positions.size();
  const auto star_of = [&](size_t vertex) {
    return std::span(stars.corners).subspan(stars.starts[vertex], stars.starts[vertex + 1] - stars.starts[vertex]);
  };
  std::vector<vec3> normals = zeros<vec3>(stars.corners.size());
  pool.for_ranges(count, kGrain / 4, [&](size_t begin, size_t end) {
    for (size_t vertex = begin; vertex < end; ++vertex) {
      const std::span star = star_of(vertex);
      if (!star.empty() && star.size() <= kMaxStar)
        find_corner_normals(mesh, groups, star, &normals[stars.starts[vertex]]);
    }
  });

  std::vector<uint32_t> originals;
  std::vector<vec3> new_normals;
  for (uint32_t vertex = 0; vertex < count; ++vertex) {
    const std::span star = star_of(vertex);
    if (star.empty()) continue;
    const vec3* own = &normals[stars.starts[vertex]];
    mesh.normals[vertex] = own[0];
    for (size_t i = 1; i < star.size(); ++i) {
      const size_t twin = std::find(own, own + i, own[i]) - own;
      mesh.indices[star[i]] = twin < i ? mesh.indices[star[twin]] : count + originals.size();
      if (twin < i) continue;
      originals.push_back(vertex);
      new_normals.push_back(own[i]);
    }
  }
  append_vertices(mesh, mesh, originals);
  std::ranges::copy(new_normals, mesh.normals.data() + count);
}

}  // namespace

void add_normals(Primitive& mesh, std::span<const uint32_t> groups, ThreadPool& pool) {
  const bool is_one_group = groups.size() == 1;
  if (mesh.indices.empty() || (is_one_group && groups[0] == kFaceted)) return;
  mesh.normals = zeros<vec3>(mesh.positions.size());
  std::vector<uint8_t> marks = zeros<uint8_t>(mesh.positions.size());
  if (is_one_group) {
    average_faces(mesh, crease_of(groups[0]), marks, pool);
    if (std::memchr(marks.data(), 1, marks.size()) == nullptr) return;
  } else {
    std::ranges::fill(marks, 1);
  }
  split_stars(mesh, groups, find_stars(mesh, marks, pool), pool);
}

}  // namespace svetlo::mesh
