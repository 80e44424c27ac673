#include "io/gltf/meshes.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "io/gltf/accessor.h"
#include "io/gltf/draco.h"
#include "io/mesh/strokes.h"

namespace svetlo::gltf {
namespace {

// Primitives may share accessors, so a small file can describe more geometry than any machine holds.
constexpr size_t kMaxElements = size_t{1} << 28;

// About what one point, or one segment of a line, becomes.
constexpr size_t kSolidTriangles = 8;
constexpr size_t kSolidVertices = 6;

enum class Mode { kPoints, kLines, kLineLoop, kLineStrip, kTriangles, kStrip, kFan };

/// A primitive on its way from the file to the model.
struct Draft {
  Json json;
  uint32_t mesh;
  Mode mode = Mode::kTriangles;
  std::optional<DracoGeometry> draco;
  std::optional<Accessor> positions;  // none if there is nothing to draw
  std::optional<Accessor> indices;
  size_t corner_count = 0;
  Range vertices;  // the part of the attributes that the indices use
  Primitive primitive;

  [[nodiscard]] bool has_triangles() const { return mode >= Mode::kTriangles; }

  /// Of points, segments or triangles. Corners left over after the last whole one are dropped.
  [[nodiscard]] size_t shape_count() const {
    switch (mode) {
      case Mode::kPoints:
        return corner_count;
      case Mode::kLines:
        return corner_count / 2;
      case Mode::kLineLoop:
        return corner_count > 1 ? corner_count : 0;
      case Mode::kLineStrip:
        return std::max<size_t>(corner_count, 1) - 1;
      case Mode::kTriangles:
        return corner_count / 3;
      default:
        return std::max<size_t>(corner_count, 2) - 2;
    }
  }
  [[nodiscard]] size_t triangle_count() const { return shape_count() * (has_triangles() ? 1 : kSolidTriangles); }
  [[nodiscard]] size_t vertex_count() const {
    return std::max(vertices.count, has_triangles() ? 0 : shape_count() * kSolidVertices);
  }
};

Json draco_extension(const Json& primitive) { return primitive["extensions"]["KHR_draco_mesh_compression"]; }

/// Null for an attribute that is stored plainly.
const Unpacked* find_unpacked(const Draft& draft, std::string_view name) {
  const Json id = draco_extension(draft.json)["attributes"][name];
  if (!draft.draco || !id) return nullptr;
  const auto found = draft.draco->attributes.find(id.integer());
  if (found == draft.draco->attributes.end()) id.reject("the compressed data has no attribute {}", id.integer());
  return &found->second;
}

uint32_t choose_material(const Document& document, const Json& primitive, std::optional<uint32_t> variant) {
  const Json materials = document["materials"];
  if (variant) {
    for (const Json& mapping : primitive["extensions"]["KHR_materials_variants"]["mappings"].items()) {
      if (std::ranges::count(mapping["variants"].items(), uint64_t{*variant}, &Json::integer) > 0)
        return mapping["material"].follow(materials).index();
    }
  }
  return primitive["material"] ? primitive["material"].follow(materials).index() : materials.size();
}

/// Finds, and decompresses, what says how large the primitive is.
void open_draft(const Document& document, Draft& draft) {
  const Json& json = draft.json;
  const uint64_t mode = json["mode"].integer_or(static_cast<uint64_t>(Mode::kTriangles));
  if (mode > static_cast<uint64_t>(Mode::kFan)) json["mode"].reject("{} is not a primitive mode", mode);
  draft.mode = static_cast<Mode>(mode);
  if (!json["attributes"]) json["attributes"].reject("is missing");
  const Json positions = json["attributes"]["POSITION"];
  if (!positions) return;  // glTF §3.7.2.1

  if (draco_extension(json)) {
    const Json id = draco_extension(json)["attributes"]["POSITION"];
    if (!id) id.reject("is missing");
    draft.draco = decode_draco(document, draco_extension(json));
    if (draft.mode != Mode::kPoints) {
      if (!draft.draco->triangles) draco_extension(json).reject("the compressed data has no triangles");
      draft.mode = Mode::kTriangles;
    }
  }
  draft.positions.emplace(document, positions, kVec3, find_unpacked(draft, "POSITION"));
  if (json["indices"] && !draft.draco) draft.indices.emplace(document, json["indices"], kScalar);
  draft.corner_count = draft.draco && draft.has_triangles() ? draft.draco->triangles->size()
                       : draft.indices                      ? draft.indices->count()
                                                            : draft.positions->count();
}

std::vector<uint32_t> take_corners(Draft& draft) {
  if (draft.draco && draft.has_triangles()) return std::move(*draft.draco->triangles);
  if (draft.indices) return draft.indices->read_indices();
  std::vector<uint32_t> corners(draft.corner_count);
  std::iota(corners.begin(), corners.end(), 0U);
  return corners;
}

/// The corners of each point, segment or triangle in turn (glTF §3.7.2.1).
std::vector<uint32_t> list_shapes(std::vector<uint32_t> corners, Mode mode, size_t count) {
  const size_t width = mode == Mode::kPoints ? 1 : mode < Mode::kTriangles ? 2 : 3;
  if (mode == Mode::kPoints || mode == Mode::kLines || mode == Mode::kTriangles) {
    corners.resize(count * width);
    return corners;
  }
  std::vector<uint32_t> indices;
  indices.reserve(count * width);
  for (size_t i = 0; i < count; ++i) {
    if (mode == Mode::kStrip) {
      indices.insert(indices.end(), {corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]});
    } else if (mode == Mode::kFan) {
      indices.insert(indices.end(), {corners[i + 1], corners[i + 2], corners[0]});
    } else {
      indices.insert(indices.end(), {corners[i], corners[(i + 1) % corners.size()]});
    }
  }
  return indices;
}

void read_indices(Draft& draft) {
  std::vector<uint32_t>& indices = draft.primitive.indices;
  indices = list_shapes(take_corners(draft), draft.mode, draft.shape_count());

  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (const uint32_t index : indices) {
    lowest = std::min(lowest, index);
    highest = std::max(highest, index);
  }
  if (highest >= draft.positions->count()) {
    draft.json["indices"].reject("index {} is past the {} vertices", highest, draft.positions->count());
  }
  // Some exporters point every primitive at one shared list of vertices; each takes only its own stretch.
  draft.vertices = {lowest, size_t{highest} - lowest + 1};
  if (lowest > 0) {
    for (uint32_t& index : indices) index -= lowest;
  }
}

vec3 unit_or_zero(const vec3& v) {
  constexpr float kRoundingError = 1e-6F;
  if (std::abs(glm::dot(v, v) - 1) < kRoundingError || v == vec3(0)) return v;
  return glm::normalize(dvec3(v));  // no float's square overflows a double
}

template <class Element>
std::vector<Element> read_field(const Document& document, const Draft& draft, const Json& field, Usage usage,
                                const Unpacked* unpacked = nullptr) {
  if (!field) return {};
  const Accessor accessor(document, field, usage, unpacked);
  if (accessor.count() != draft.positions->count()) {
    field.reject("has {} elements, but POSITION has {}", accessor.count(), draft.positions->count());
  }
  return accessor.read<Element>(draft.vertices);
}

template <class Element>
std::vector<Element> read_attribute(const Document& document, const Draft& draft, std::string_view name, Usage usage) {
  return read_field<Element>(document, draft, draft.json["attributes"][name], usage, find_unpacked(draft, name));
}

MorphTarget read_target(const Document& document, const Draft& draft, const Json& json) {
  const auto changes = [&]<class Element>(const std::vector<Element>& own, std::string_view name, Usage usage) {
    if (own.empty() || !json[name]) return std::vector<Element>();
    std::vector<Element> values = read_field<Element>(document, draft, json[name], usage);
    // What a target leaves out, it leaves as it is.
    for (int axis = Accessor(document, json[name], usage).components(); axis < Element::length(); ++axis) {
      for (Element& value : values) value[axis] = 0;
    }
    return std::ranges::count(values, Element(0)) == std::ssize(values) ? std::vector<Element>() : values;
  };
  const Primitive& own = draft.primitive;
  return {changes(own.positions, "POSITION", kVec3),
          changes(own.normals, "NORMAL", kVec3),
          changes(own.tangents, "TANGENT", kVec3),
          {changes(own.uvs[0], "TEXCOORD_0", kVec2), changes(own.uvs[1], "TEXCOORD_1", kVec2)},
          changes(own.colors, "COLOR_0", kColor)};
}

size_t count_joint_sets(const Json& primitive) {
  const auto has = [&](std::string_view kind, size_t set) {
    return static_cast<bool>(primitive["attributes"][fmt::format("{}_{}", kind, set)]);
  };
  size_t count = 0;
  for (; has("JOINTS", count) || has("WEIGHTS", count); ++count) {
    if (has("JOINTS", count) != has("WEIGHTS", count))
      primitive["attributes"].reject("JOINTS_{0} and WEIGHTS_{0} go together", count);
  }
  return count;
}

// An error in the sum would be multiplied by the joints' distance from the origin.
void normalize(std::span<Influence> influences) {
  double sum = 0;
  for (const Influence& influence : influences) sum += influence.weight;
  if (sum == 0) sum = influences[0].weight = 1;
  for (Influence& influence : influences) {
    influence.weight = static_cast<float>(influence.weight / sum);
    if (influence.weight == 0) influence.joint = 0;  // exporters leave anything there
  }
}

void read_influences(const Document& document, Draft& draft) {
  Primitive& primitive = draft.primitive;
  const size_t width = primitive.influences_per_vertex = 4 * count_joint_sets(draft.json);
  primitive.influences.resize(width * draft.vertices.count);
  for (size_t set = 0; set < width / 4; ++set) {
    const std::string name = fmt::format("JOINTS_{}", set);
    const auto joints = read_attribute<vec4>(document, draft, name, kVec4);
    const auto weights = read_attribute<vec4>(document, draft, fmt::format("WEIGHTS_{}", set), kJointWeights);
    for (size_t vertex = 0; vertex < joints.size(); ++vertex) {
      for (int i = 0; i < 4; ++i) {
        const float joint = joints[vertex][i];
        if (joint < 0 || joint > UINT16_MAX || joint != std::floor(joint))
          draft.json["attributes"][name].reject("{} is not the index of a joint", joint);
        primitive.influences[vertex * width + 4 * set + i] = {static_cast<uint32_t>(joint),
                                                              std::max(weights[vertex][i], 0.0F)};
      }
    }
  }
  for (size_t first = 0; first < primitive.influences.size(); first += width)
    normalize(std::span(primitive.influences).subspan(first, width));
}

void read_vertices(const Document& document, Draft& draft) {
  Primitive& primitive = draft.primitive;
  primitive.positions = draft.positions->read<vec3>(draft.vertices);
  primitive.uvs = {read_attribute<vec2>(document, draft, "TEXCOORD_0", kVec2),
                   read_attribute<vec2>(document, draft, "TEXCOORD_1", kVec2)};
  primitive.colors = read_attribute<vec4>(document, draft, "COLOR_0", kColor);
  for (vec4& color : primitive.colors) color = glm::clamp(color, 0.0F, 1.0F);
  primitive.normals = read_attribute<vec3>(document, draft, "NORMAL", kVec3);
  for (vec3& normal : primitive.normals) normal = unit_or_zero(normal);
  if (primitive.normals.empty()) return;  // glTF §3.7.2.1: tangents are then ignored
  primitive.tangents = read_attribute<vec4>(document, draft, "TANGENT", kVec4);
  for (vec4& tangent : primitive.tangents) tangent = {unit_or_zero(tangent), tangent.w < 0 ? -1 : 1};
}

void check_total(const Document& document, size_t total, std::string_view things) {
  if (total > kMaxElements)
    fail(ErrorKind::kLimit, "{}: there are more than {} {}", document["meshes"].location(), kMaxElements, things);
}

/// The diagonal of a box round all instances.
double measure_model(std::span<const Draft> drafts, const Model& model) {
  std::vector<Box> boxes(model.meshes.size());
  for (const Draft& draft : drafts) {
    for (const vec3& position : draft.primitive.positions) boxes[draft.mesh].add(position);
  }
  DBox all;
  for (const Instance& instance : model.instances) {
    if (!boxes[instance.mesh].empty()) all.add(transform_box(instance.world_from_mesh, boxes[instance.mesh]));
  }
  return all.empty() ? 0 : glm::length(all.extent());
}

/// Each mesh's are as wide as suits the whole model in the largest of its instances.
void make_strokes_solid(std::span<Draft> drafts, const Model& model, ThreadPool& pool) {
  if (std::ranges::all_of(drafts, &Draft::has_triangles)) return;
  const double model_size = measure_model(drafts, model);
  std::vector<double> scales(model.meshes.size());
  for (const Instance& instance : model.instances) {
    for (int axis = 0; axis < 3; ++axis)
      scales[instance.mesh] = std::max(scales[instance.mesh], glm::length(instance.world_from_mesh[axis]));
  }
  pool.for_each(drafts.size(), [&](size_t index) {
    Draft& draft = drafts[index];
    Primitive& primitive = draft.primitive;
    const double size = scales[draft.mesh] > 0 ? model_size / scales[draft.mesh] : 0;
    if (draft.mode == Mode::kPoints) {
      primitive = solid_points(primitive, default_point_width(primitive, size, pool), pool);
    } else if (!draft.has_triangles()) {
      primitive = solid_lines(primitive, default_line_width(size), pool);
    }
  });
}

}  // namespace

size_t count_morph_targets(const Json& mesh) {
  size_t count = 0;
  for (const Json& primitive : mesh["primitives"].items()) {
    const size_t own = primitive["targets"].size();
    if (own > 0 && count > 0 && own != count)
      primitive["targets"].reject("there are {}, but an earlier primitive has {}", own, count);
    count = std::max(count, own);
  }
  return count;
}

void read_meshes(const Document& document, std::span<const Json> meshes, std::optional<uint32_t> variant,
                 ThreadPool& pool, Model& model) {
  std::vector<Draft> drafts;
  for (const Json& mesh : meshes) {
    for (const Json& primitive : mesh["primitives"].items()) {
      drafts.push_back({.json = primitive,
                        .mesh = static_cast<uint32_t>(model.meshes.size()),
                        .primitive = {.material = choose_material(document, primitive, variant)}});
    }
    model.meshes.push_back({.name = std::string(mesh["name"].text_or(""))});
  }

  std::atomic<size_t> triangles = 0;
  std::atomic<size_t> unpacked_vertices = 0;
  pool.for_each(drafts.size(), [&](size_t index) {
    Draft& draft = drafts[index];
    open_draft(document, draft);
    check_total(document, triangles += draft.triangle_count(), "triangles");
    if (draft.draco) check_total(document, unpacked_vertices += draft.draco->vertex_count, "vertices");
  });
  std::erase_if(drafts, [](const Draft& draft) { return draft.shape_count() == 0; });
  pool.for_each(drafts.size(), [&](size_t index) { read_indices(drafts[index]); });

  for (size_t vertices = 0, deformed = 0; const Draft& draft : drafts) {
    check_total(document, vertices += draft.vertex_count(), "vertices");
    deformed += draft.vertex_count() * (draft.json["targets"].size() + count_joint_sets(draft.json));
    check_total(document, deformed, "vertices of morph targets and sets of joints");
  }
  pool.for_each(drafts.size(), [&](size_t index) {
    Draft& draft = drafts[index];
    read_vertices(document, draft);
    read_influences(document, draft);
    for (const Json& target : draft.json["targets"].items())
      draft.primitive.targets.push_back(read_target(document, draft, target));
    draft.positions.reset();
    draft.draco.reset();
  });
  make_strokes_solid(drafts, model, pool);

  for (Draft& draft : drafts) {
    if (draft.primitive.material == model.materials.size()) model.materials.push_back({.name = "default"});
    model.meshes[draft.mesh].primitives.push_back(std::move(draft.primitive));
  }
}

}  // namespace svetlo::gltf
