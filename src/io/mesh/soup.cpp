#include "io/mesh/soup.h"

#include <glm/gtc/color_space.hpp>

#include <atomic>
#include <numeric>

#include "core/fail.h"
#include "io/gltf/warnings.h"
#include "io/mesh/materials.h"
#include "io/mesh/polygons.h"
#include "io/mesh/strokes.h"

namespace svetlo::mesh {
namespace {

using Run = Elements::Run;

constexpr std::array kCornerLists{&Elements::normals, &Elements::uvs, &Elements::colors};

template <class T, class Test>
bool is_any(const std::vector<T>& values, ThreadPool& pool, const Test& test) {
  std::atomic<bool> found = false;
  pool.for_ranges(values.size(), 4 * kGrain, [&](size_t begin, size_t end) {
    if (!found && std::any_of(values.data() + begin, values.data() + end, test)) found = true;
  });
  return found;
}

template <class T, class Change>
void change_each(std::span<T> values, ThreadPool& pool, const Change& change) {
  pool.for_ranges(values.size(), kGrain, [&](size_t begin, size_t end) {
    for (T& value : values.subspan(begin, end - begin)) value = change(value);
  });
}

/// Scanners write NaN where they saw nothing, and exporters where they divided by zero.
void mend_attributes(Soup& soup, ThreadPool& pool) {
  for (std::vector<vec3>* normals : {&soup.vertices.normals, &soup.normals})
    change_each(std::span(*normals), pool, [](const vec3& normal) { return unit_or_zero(normal); });
  for (std::vector<vec2>* uvs : {&soup.vertices.uvs[0], &soup.vertices.uvs[1], &soup.uvs})
    change_each(std::span(*uvs), pool, [](const vec2& uv) { return is_finite(uv) ? uv : vec2(0); });
  const auto is_given = [](const vec3& normal) { return normal != vec3(0); };
  if (std::ranges::none_of(soup.vertices.normals, is_given)) soup.vertices.normals.clear();
  if (std::ranges::none_of(soup.normals, is_given)) soup.elements.normals.clear();
}

void recut_polygons(Elements& elements, std::span<const vec3> positions, ThreadPool& pool) {
  pool.for_ranges(elements.polygons.size(), kGrain / 4, [&](size_t begin, size_t end) {
    std::vector<dvec3> corners;
    std::vector<uint32_t> indices;
    PolygonCutter cutter;
    for (const Elements::Polygon& polygon : std::span(elements.polygons).subspan(begin, end - begin)) {
      const size_t first = size_t{3} * polygon.first_triangle;
      const auto place_in_fan = [&](size_t corner) { return first + (corner < 2 ? corner : 3 * corner - 4); };
      corners.clear();
      for (size_t i = 0; i < polygon.corners; ++i) corners.emplace_back(positions[elements.triangles[place_in_fan(i)]]);
      if (!std::ranges::all_of(corners, [](const dvec3& p) { return is_finite(p); })) continue;
      const std::span<const uint32_t> cut = cutter.cut(corners);
      if (cut.empty()) continue;
      for (std::vector<uint32_t>* list : {&elements.triangles, &elements.normals, &elements.uvs, &elements.colors}) {
        if (list->empty()) continue;
        indices.resize(cut.size());
        for (size_t i = 0; i < cut.size(); ++i) indices[i] = (*list)[place_in_fan(cut[i])];
        std::ranges::copy(indices, list->data() + first);
      }
    }
  });
}

/// Removes the elements of `corners` each that touch a vertex with no place. The runs end with one that is empty.
void drop_unplaced(Soup& soup, size_t corners, size_t Run::* start,
                   std::initializer_list<std::vector<uint32_t>*> lists) {
  const std::vector<uint32_t>& vertices = **lists.begin();
  size_t kept = 0;
  size_t next = 0;
  for (Run& run : soup.elements.runs) {
    for (; next < run.*start; next += corners) {
      const auto is_placed = [&](uint32_t vertex) { return is_finite(soup.vertices.positions[vertex]); };
      if (!std::ranges::all_of(std::span(vertices).subspan(next, corners), is_placed)) continue;
      for (std::vector<uint32_t>* list : lists) {
        for (size_t i = 0; i < corners && !list->empty(); ++i) (*list)[kept + i] = (*list)[next + i];
      }
      kept += corners;
    }
    run.*start = kept;
  }
  for (std::vector<uint32_t>* list : lists) list->resize(std::min(kept, list->size()));
}

void drop_unplaced(Soup& soup) {
  Elements& elements = soup.elements;
  drop_unplaced(soup, 3, &Run::triangles, {&elements.triangles, &elements.normals, &elements.uvs, &elements.colors});
  drop_unplaced(soup, 1, &Run::points, {&elements.points});
  drop_unplaced(soup, 2, &Run::lines, {&elements.lines});
  std::ranges::replace_if(soup.vertices.positions, [](const vec3& point) { return !is_finite(point); }, vec3(0));
}

constexpr uint32_t kUnused = kNone - 1;

/// A vertex, or one of the copies that are chained to it.
struct Version {
  uint32_t value = kUnused;
  uint32_t next = kNone;
};

/// Gives the vertices the values of their corners, and copies those whose corners differ.
template <class T>
void attach(Primitive& mesh, std::vector<T>& attribute, std::span<const T> values, std::span<const uint32_t> of_corners,
            const T& blank) {
  if (of_corners.empty()) return;
  constexpr int kMaxSearch = 16;  // or the hub of a fan would take quadratic time
  const size_t count = mesh.positions.size();
  std::vector<Version> versions = zeros<Version>(count);
  std::vector<uint32_t> originals;
  for (size_t corner = 0; corner < of_corners.size(); ++corner) {
    const uint32_t vertex = mesh.indices[corner];
    const uint32_t value = of_corners[corner];
    if (versions[vertex].value == kUnused) versions[vertex].value = value;
    const auto is_same = [&](uint32_t other) {
      return other == value || (std::max(other, value) != kNone && values[other] == values[value]);
    };
    uint32_t match = vertex;
    for (int step = 0; match != kNone && !is_same(versions[match].value); ++step)
      match = step < kMaxSearch ? versions[match].next : kNone;
    if (match == kNone) {
      match = versions.size();
      versions.push_back({value, std::exchange(versions[vertex].next, match)});
      originals.push_back(vertex);
    }
    mesh.indices[corner] = match;
  }
  append_vertices(mesh, mesh, originals);
  if (attribute.empty()) std::ranges::fill(attribute = zeros<T>(versions.size()), blank);
  for (size_t vertex = 0; vertex < versions.size(); ++vertex) {
    if (versions[vertex].value < kUnused) attribute[vertex] = values[versions[vertex].value];
  }
}

/// Most files number a corner's values as they do its vertex, and then there is nothing to split.
template <class T>
void adopt(Soup& soup, std::vector<T>& attribute, std::vector<T>& values, std::vector<uint32_t>& of_corners) {
  if (of_corners.empty() || values.size() != soup.vertices.positions.size() || of_corners != soup.elements.triangles)
    return;
  attribute = std::move(values);
  of_corners = {};
}

std::vector<uint32_t> smoothing_groups(std::span<const Run> runs) {
  std::vector<Run> filled;
  for (size_t i = 0; i + 1 < runs.size(); ++i) {
    if (runs[i + 1].triangles > runs[i].triangles && (filled.empty() || filled.back().smoothing != runs[i].smoothing))
      filled.push_back(runs[i]);
  }
  if (filled.size() < 2) return {filled.empty() ? kFaceted : filled[0].smoothing};
  filled.push_back(runs.back());
  std::vector<uint32_t> groups;
  for (size_t i = 0; i + 1 < filled.size(); ++i) groups.resize(filled[i + 1].triangles / 3, filled[i].smoothing);
  return groups;
}

/// All of the triangles, with one index for each corner. Normals come first, so that seams do not show in them.
Primitive make_surface(Soup& soup, ThreadPool& pool) {
  Elements& elements = soup.elements;
  adopt(soup, soup.vertices.normals, soup.normals, elements.normals);
  adopt(soup, soup.vertices.uvs[0], soup.uvs, elements.uvs);
  Primitive mesh = std::move(soup.vertices);
  mesh.indices = std::move(elements.triangles);
  const bool lacks_normals =
      elements.normals.empty() || is_any(elements.normals, pool, [](uint32_t index) { return index == kNone; });
  if (mesh.normals.empty() && lacks_normals) add_normals(mesh, smoothing_groups(elements.runs), pool);
  attach<vec3>(mesh, mesh.normals, soup.normals, elements.normals, vec3(0));
  attach<vec2>(mesh, mesh.uvs[0], soup.uvs, elements.uvs, vec2(0));
  attach<vec4>(mesh, mesh.colors, soup.colors, elements.colors, kNoColor);
  return mesh;
}

/// The elements of one kind that have one object and one material.
struct Part {
  uint32_t object;
  uint32_t material;
  std::vector<std::span<const uint32_t>> stretches;
};

std::vector<Part> parts_of(std::span<const uint32_t> indices, std::span<const Run> runs, size_t Run::* start) {
  std::vector<Part> parts;
  std::map<std::pair<uint32_t, uint32_t>, size_t> places;
  for (size_t i = 0; i + 1 < runs.size(); ++i) {
    const Run& run = runs[i];
    if (runs[i + 1].*start == run.*start) continue;
    const auto [place, is_new] = places.try_emplace({run.object, run.material}, parts.size());
    if (is_new) parts.push_back({run.object, run.material});
    parts[place->second].stretches.push_back(indices.subspan(run.*start, runs[i + 1].*start - run.*start));
  }
  return parts;
}

/// Each part with only its own vertices.
std::vector<Primitive> cut_out(const Primitive& whole, std::span<const Part> parts, ThreadPool& pool) {
  std::vector<Primitive> primitives(parts.size());
  std::vector<std::vector<uint32_t>> numberings(pool.size());  // 0 for a vertex that the part has not met
  pool.for_each(parts.size(), [&](size_t index) {
    std::vector<uint32_t>& numbers = numberings[pool.worker_index()];
    if (numbers.empty()) numbers = zeros<uint32_t>(whole.positions.size());
    size_t count = 0;
    for (const std::span stretch : parts[index].stretches) count += stretch.size();
    Primitive& primitive = primitives[index] = {.indices = zeros<uint32_t>(count)};
    uint32_t* corner = primitive.indices.data();
    std::vector<uint32_t> vertices;
    for (const std::span stretch : parts[index].stretches) {
      for (const uint32_t vertex : stretch) {
        if (numbers[vertex] == 0) {
          vertices.push_back(vertex);
          numbers[vertex] = vertices.size();
        }
        *corner++ = numbers[vertex] - 1;
      }
    }
    for (const uint32_t vertex : vertices) numbers[vertex] = 0;
    append_vertices(primitive, whole, vertices);
  });
  return primitives;
}

double size_of(const Soup& soup) {
  DBox box;
  for (const auto* list : {&soup.elements.triangles, &soup.elements.points, &soup.elements.lines}) {
    for (const uint32_t vertex : *list) box.add(soup.vertices.positions[vertex]);
  }
  return glm::length(box.extent());
}

bool has_many_colors(const Primitive& primitive) {
  return std::ranges::adjacent_find(primitive.colors, std::not_equal_to()) != primitive.colors.end();
}

}  // namespace

Elements join_elements(std::vector<Elements> pieces, ThreadPool& pool) {
  Elements all;
  Run start;
  for (const Elements& piece : pieces) {
    for (const Elements::Polygon& polygon : piece.polygons)
      all.polygons.push_back({static_cast<uint32_t>(polygon.first_triangle + start.triangles / 3), polygon.corners});
    for (Run run : piece.runs) {
      run.triangles += start.triangles;
      run.points += start.points;
      run.lines += start.lines;
      all.runs.push_back(run);
    }
    start = {start.triangles + piece.triangles.size(), start.points + piece.points.size(),
             start.lines + piece.lines.size()};
  }
  for (const auto list : kCornerLists) {
    if (starts_of(pieces, list).back() == 0) continue;
    for (Elements& piece : pieces) (piece.*list).resize(piece.triangles.size(), kNone);
    all.*list = join(pieces, list, pool);
  }
  for (const auto list : {&Elements::triangles, &Elements::points, &Elements::lines})
    all.*list = join(pieces, list, pool);
  return all;
}

void check_count(size_t count, std::string_view what) {
  constexpr size_t kLimit = size_t{1} << 28;
  if (count > kLimit) fail(ErrorKind::kLimit, "there are {} {}; the limit is {}", count, what, kLimit);
}

dvec3 choose_origin(size_t count, const std::function<dvec3(size_t)>& point) {
  // Quantiles of a sample, since one stray vertex at 0 would stretch the bounds that far.
  constexpr size_t kSamples = 127;
  std::array<std::vector<double>, 3> samples;
  for (size_t i = 0, taken = std::min(count, kSamples); i < taken; ++i) {
    const dvec3 sample = point(i * count / taken);
    for (int axis = 0; axis < 3 && is_finite(vec3(sample)); ++axis) samples[axis].push_back(sample[axis]);
  }
  const size_t taken = samples[0].size();
  if (taken == 0) return dvec3(0);
  dvec3 middle;
  dvec3 spread;
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::sort(samples[axis]);
    middle[axis] = samples[axis][taken / 2];
    spread[axis] = samples[axis][taken - 1 - taken / 4] - samples[axis][taken / 4];
  }
  return largest(glm::abs(middle)) > 16 * largest(spread) ? middle : dvec3(0);
}

void place_points(Soup& soup, std::span<const dvec3> points, ThreadPool& pool) {
  const dvec3 origin = soup.origin = choose_origin(points.size(), [&](size_t i) { return points[i]; });
  std::vector<vec3>& positions = soup.vertices.positions = zeros<vec3>(points.size());
  pool.for_ranges(points.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) positions[i] = points[i] - origin;
  });
}

void decode_colors(std::span<vec4> colors, float least_white, ThreadPool& pool) {
  static const auto kOfByte = [] {
    std::array<float, 256> table{};
    for (size_t code = 0; code < table.size(); ++code) table[code] = glm::convertSRGBToLinear(dvec3(code / 255.0)).x;
    return table;
  }();
  float top = least_white;
  for (const vec4& color : colors) top = std::max(top, largest(vec3(color)));
  const float white = top > 256 ? 65'535 : top > 2 ? 255 : 1;  // floats overshoot a little
  change_each(colors, pool, [&](vec4 color) {
    if (color == kNoColor) return color;
    for (int i = 0; i < 4; ++i) color[i] = color[i] > 0 ? std::min(color[i], white) : 0;
    const glm::ivec3 codes(color);
    const vec3 linear = white == 255 && vec3(codes) == vec3(color)
                            ? vec3(kOfByte[codes.x], kOfByte[codes.y], kOfByte[codes.z])
                            : vec3(glm::convertSRGBToLinear(dvec3(vec3(color) / white)));
    return vec4(glm::min(linear, 1.0F), color.w / white);
  });
}

void ModelBuilder::dress(Primitive& primitive, bool is_unlit) {
  const Material original = primitive.material == kNone ? default_material() : materials_[primitive.material];
  // Scanners write the same colours in both places, so their product would be too dark.
  if (original.base_color_texture && !primitive.uvs[0].empty()) primitive.colors = {};
  if (std::ranges::all_of(primitive.colors, [](const vec4& color) { return color == kNoColor; })) primitive.colors = {};
  std::ranges::replace(primitive.colors, kNoColor, vec4(vec3(original.base_color), 1));
  // Some leave every alpha at 0.
  if (std::ranges::none_of(primitive.colors, [](const vec4& color) { return color.w > 0; })) {
    for (vec4& color : primitive.colors) color.w = 1;
  }
  const bool is_clear = is_any(primitive.colors, pool_, [](const vec4& color) { return color.w < 1; });
  const Coloring coloring = primitive.colors.empty() ? Coloring::kMaterial
                            : is_unlit               ? Coloring::kUnlitVertices
                            : is_clear               ? Coloring::kClearVertices
                                                     : Coloring::kVertices;
  const auto [place, is_new] = places_.try_emplace({primitive.material, coloring}, model_.materials.size());
  primitive.material = place->second;
  if (!is_new) return;
  Material& material = model_.materials.emplace_back(original);
  if (coloring == Coloring::kMaterial) return;
  material.base_color = {1, 1, 1, material.base_color.w};
  material.base_color_texture.reset();
  material.unlit = coloring == Coloring::kUnlitVertices;
  if (coloring == Coloring::kClearVertices) material.alpha_mode = AlphaMode::kBlend;
}

std::map<uint32_t, std::vector<Primitive>> ModelBuilder::make_primitives(Soup soup, double model_size) {
  Elements& elements = soup.elements;
  check_count(soup.vertices.positions.size(), "vertices");
  check_count(elements.triangles.size() / 3, "triangles");
  if (elements.triangles.empty() && elements.points.empty() && elements.lines.empty()) {
    elements.points = zeros<uint32_t>(soup.vertices.positions.size());
    std::iota(elements.points.begin(), elements.points.end(), 0U);
  }
  for (const auto list : kCornerLists) {
    if (!(elements.*list).empty()) (elements.*list).resize(elements.triangles.size(), kNone);
  }
  elements.runs.insert(elements.runs.begin(), Run());
  elements.runs.push_back(elements.next_run());
  mend_attributes(soup, pool_);
  recut_polygons(elements, soup.vertices.positions, pool_);
  if (is_any(soup.vertices.positions, pool_, [](const vec3& point) { return !is_finite(point); })) {
    gltf::warn_once(model_.warnings, "vertices that are not finite are left out, with their faces");
    drop_unplaced(soup);
  }

  std::map<uint32_t, std::vector<Primitive>> objects;
  const auto add = [&](const Part& part, Primitive primitive, bool is_unlit) {
    primitive.material = part.material;
    dress(primitive, is_unlit);
    objects[part.object].push_back(std::move(primitive));
  };
  if (model_size == 0 && !(elements.points.empty() && elements.lines.empty())) model_size = size_of(soup);
  for (const bool is_points : {true, false}) {
    const std::vector<Part> parts = is_points ? parts_of(elements.points, elements.runs, &Run::points)
                                              : parts_of(elements.lines, elements.runs, &Run::lines);
    std::vector<Primitive> strokes = cut_out(soup.vertices, parts, pool_);
    for (size_t i = 0; i < parts.size(); ++i) {
      // The colours of a scan hold its light already, and shading each point by itself would only add noise.
      const bool is_unlit = is_points && has_many_colors(strokes[i]);
      if (!is_points || is_unlit) strokes[i].normals.clear();
      add(parts[i],
          is_points ? solid_points(strokes[i], default_point_width(strokes[i], model_size, pool_), pool_)
                    : solid_lines(strokes[i], default_line_width(model_size), pool_),
          is_unlit);
    }
  }

  Primitive surface = make_surface(soup, pool_);
  const std::vector<Part> parts = parts_of(surface.indices, elements.runs, &Run::triangles);
  if (parts.size() == 1) {
    add(parts[0], std::move(surface), false);
  } else {
    std::vector<Primitive> primitives = cut_out(surface, parts, pool_);
    for (size_t i = 0; i < parts.size(); ++i) add(parts[i], std::move(primitives[i]), false);
  }
  return objects;
}

void ModelBuilder::add_objects(Soup soup, std::span<const std::string> names) {
  dmat4 world_from_mesh(1);
  world_from_mesh[3] = {soup.origin, 1};
  for (auto& [object, primitives] : make_primitives(std::move(soup))) {
    model_.instances.push_back({.name = names[object],
                                .mesh = static_cast<uint32_t>(model_.meshes.size()),
                                .world_from_mesh = world_from_mesh});
    model_.meshes.push_back({names[object], std::move(primitives)});
  }
}

}  // namespace svetlo::mesh
