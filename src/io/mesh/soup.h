// Geometry as mesh files list it, and its way into a `Model`.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/mesh/arrays.h"
#include "io/mesh/normals.h"

namespace svetlo::mesh {

/// Faces, points and lines, of a file or of a piece of one. Readers see to it that the indices are in range.
struct Elements {
  /// A face of more than three corners, which stands in `triangles` as a fan until the positions are known.
  struct Polygon {
    uint32_t first_triangle;
    uint32_t corners;
  };
  /// From these places in the three lists on, the elements have this object, material and smoothing group.
  struct Run {
    size_t triangles = 0;
    size_t points = 0;
    size_t lines = 0;
    uint32_t object = 0;
    uint32_t material = kNone;
    uint32_t smoothing = kSmoothToCreases;
  };

  std::vector<uint32_t> triangles;
  std::vector<uint32_t> points;
  std::vector<uint32_t> lines;  // two for each segment
  // For corners with values of their own. Each goes along with `triangles`, but may stop short, or hold `kNone`.
  std::vector<uint32_t> normals;
  std::vector<uint32_t> uvs;
  std::vector<uint32_t> colors;
  std::vector<Polygon> polygons;
  std::vector<Run> runs;

  /// A face of two corners is a line, and one of one a point. `vertex(i)` gives each.
  template <class Vertex>
  void add_face(size_t corners, const Vertex& vertex) {
    if (corners > 3) polygons.push_back({static_cast<uint32_t>(triangles.size() / 3), static_cast<uint32_t>(corners)});
    add_fan(triangles, corners, vertex);
    for (size_t i = 0; corners < 3 && i < corners; ++i) (corners == 1 ? points : lines).push_back(vertex(i));
  }

  /// Gives the last face its `normals`, `uvs` or `colors`.
  template <class Index>
  void add_to_face(std::vector<uint32_t>& list, size_t corners, const Index& index) const {
    if (corners < 3) return;
    list.resize(triangles.size() - 3 * (corners - 2), kNone);
    add_fan(list, corners, index);
  }

  /// A run that starts after the elements so far.
  [[nodiscard]] Run next_run() const { return {triangles.size(), points.size(), lines.size()}; }

 private:
  template <class Index>
  static void add_fan(std::vector<uint32_t>& list, size_t corners, const Index& index) {
    for (size_t i = 2; i < corners; ++i) {
      list.push_back(index(0));
      list.push_back(index(i - 1));
      list.push_back(index(i));
    }
  }
};

/// Puts the pieces end to end. Their indices are not changed.
Elements join_elements(std::vector<Elements> pieces, ThreadPool& pool);

/// Puts the pieces' `values` end to end, and renumbers the `list` by which each piece refers to its own.
template <class T>
std::vector<T> join_values(std::vector<std::vector<T>>& values, std::vector<Elements>& pieces,
                           std::vector<uint32_t> Elements::* list, ThreadPool& pool) {
  const std::vector<size_t> starts = starts_of(values, std::identity());
  pool.for_each(starts.back() == 0 ? 0 : pieces.size(), [&, list](size_t i) {
    for (uint32_t& index : pieces[i].*list) index += index == kNone ? 0 : starts[i];
  });
  return join(values, std::identity(), pool);
}

struct Soup {
  dvec3 origin{0};     // from which the positions count
  Primitive vertices;  // only the attributes; as the file has them, but that v runs down and colours are linear
  Elements elements;   // with none, each vertex is a point
  // What the elements' lists of these names refer to.
  std::vector<vec3> normals;
  std::vector<vec2> uvs;
  std::vector<vec4> colors;
};

template <int N, class T>
bool is_finite(const glm::vec<N, T>& v) {
  bool result = true;
  for (int i = 0; i < N; ++i) result &= std::isfinite(v[i]);
  return result;
}

/// Throws if no scene could have so many.
void check_count(size_t count, std::string_view what);

/// A place among the points if most of them are far from 0 for their spread, else 0. `point(i)` gives each.
dvec3 choose_origin(size_t count, const std::function<dvec3(size_t)>& point);

/// Sets the soup's origin and positions.
void place_points(Soup& soup, std::span<const dvec3> points, ThreadPool& pool);

/// From sRGB to linear. White is at the first of 1, 255 and 65,535 that holds the values and is at least `least_white`.
void decode_colors(std::span<vec4> colors, float least_white, ThreadPool& pool);

/// The alpha of a colour that has none, whatever its white.
inline constexpr float kOpaque = kInfinity;
/// For a vertex without a colour among others with one. `decode_colors` leaves it as it is.
inline const vec4 kNoColor(-kInfinity);

/// Adds meshes to a model, with those of a file's materials that they use.
class ModelBuilder {
 public:
  ModelBuilder(Model& model, std::vector<Material> materials, ThreadPool& pool)
      : model_(model), materials_(std::move(materials)), pool_(pool) {}

  /// By object. Points and lines are sized for a model of `model_size`; 0 takes the soup's own.
  std::map<uint32_t, std::vector<Primitive>> make_primitives(Soup soup, double model_size = 0);

  /// Adds a mesh and an instance for each object that holds anything.
  void add_objects(Soup soup, std::span<const std::string> names);

 private:
  enum class Coloring : uint8_t { kMaterial, kVertices, kClearVertices, kUnlitVertices };

  /// Replaces the file's number for the primitive's material by the model's.
  void dress(Primitive& primitive, bool is_unlit);

  Model& model_;
  std::vector<Material> materials_;
  std::map<std::pair<uint32_t, Coloring>, uint32_t> places_;
  ThreadPool& pool_;
};

}  // namespace svetlo::mesh
