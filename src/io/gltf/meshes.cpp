#include "io/gltf/meshes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/gltf/accessor.h"
#include "io/gltf/warnings.h"

namespace svetlo::gltf {
namespace {

// Primitives may share accessors, so a small file can describe more geometry than any machine holds.
constexpr size_t kMaxElements = size_t{1} << 28;

enum class Mode { kTriangles = 4, kStrip, kFan };

/// A primitive on its way from the file to the model.
struct Draft {
  Json json;
  uint32_t mesh;
  Mode mode;
  Accessor positions;
  std::optional<Accessor> indices;
  Range vertices;  // the part of the attributes that the triangles use
  Primitive primitive;

  [[nodiscard]] size_t corner_count() const { return indices ? indices->count() : positions.count(); }
  [[nodiscard]] size_t triangle_count() const {
    return mode == Mode::kTriangles ? corner_count() / 3 : std::max<size_t>(corner_count(), 2) - 2;
  }
};

/// Nothing for a primitive that has no triangles.
std::optional<Draft> start_draft(const Document& document, const Json& json, uint32_t mesh, Warnings& warnings) {
  const uint64_t mode = json["mode"].integer_or(static_cast<uint64_t>(Mode::kTriangles));
  if (mode > static_cast<uint64_t>(Mode::kFan)) json["mode"].reject("{} is not a primitive mode", mode);
  if (mode < static_cast<uint64_t>(Mode::kTriangles)) {
    warn_once(warnings, "points and lines are not drawn");
    return std::nullopt;
  }
  if (!json["attributes"]) json["attributes"].reject("is missing");
  const Json positions = json["attributes"]["POSITION"];
  if (!positions) return std::nullopt;  // glTF §3.7.2.1
  const Json draco = json["extensions"]["KHR_draco_mesh_compression"];
  if (draco && !positions.follow(document["accessors"])["bufferView"]) {
    draco.reject("is not supported, and the file holds no uncompressed copy");
  }

  Draft draft{json, mesh, static_cast<Mode>(mode), Accessor(document, positions, kVec3)};
  if (json["indices"]) draft.indices.emplace(document, json["indices"], kScalar);
  if (draft.triangle_count() == 0) return std::nullopt;
  const Json materials = document["materials"];
  draft.primitive.material = json["material"] ? json["material"].follow(materials).index() : materials.size();
  return draft;
}

/// glTF §3.7.2.1. Corners left over after the last whole triangle are dropped.
std::vector<uint32_t> triangulate(std::vector<uint32_t> corners, Mode mode, size_t triangle_count) {
  if (mode == Mode::kTriangles) {
    corners.resize(triangle_count * 3);
    return corners;
  }
  std::vector<uint32_t> indices;
  indices.reserve(triangle_count * 3);
  for (size_t i = 0; i < triangle_count; ++i) {
    if (mode == Mode::kStrip) {
      indices.insert(indices.end(), {corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]});
    } else {
      indices.insert(indices.end(), {corners[i + 1], corners[i + 2], corners[0]});
    }
  }
  return indices;
}

void read_triangles(Draft& draft) {
  std::vector<uint32_t> corners =
      draft.indices ? draft.indices->read_indices() : std::vector<uint32_t>(draft.corner_count());
  if (!draft.indices) std::iota(corners.begin(), corners.end(), 0U);
  std::vector<uint32_t>& indices = draft.primitive.indices;
  indices = triangulate(std::move(corners), draft.mode, draft.triangle_count());

  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (const uint32_t index : indices) {
    lowest = std::min(lowest, index);
    highest = std::max(highest, index);
  }
  if (highest >= draft.positions.count()) {
    draft.json["indices"].reject("index {} is past the {} vertices", highest, draft.positions.count());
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
std::vector<Element> read_field(const Document& document, const Draft& draft, const Json& field, Usage usage) {
  if (!field) return {};
  const Accessor accessor(document, field, usage);
  if (accessor.count() != draft.positions.count()) {
    field.reject("has {} elements, but POSITION has {}", accessor.count(), draft.positions.count());
  }
  return accessor.read<Element>(draft.vertices);
}

template <class Element>
std::vector<Element> read_attribute(const Document& document, const Draft& draft, std::string_view name, Usage usage) {
  return read_field<Element>(document, draft, draft.json["attributes"][name], usage);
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
  primitive.positions = draft.positions.read<vec3>(draft.vertices);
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

template <class Count>
void check_total(const Document& document, std::span<const Draft> drafts, std::string_view things, const Count& count) {
  size_t total = 0;
  for (const Draft& draft : drafts) {
    total += count(draft);
    if (total > kMaxElements) {
      fail(ErrorKind::kLimit, "{}: there are more than {} {}", document["meshes"].location(), kMaxElements, things);
    }
  }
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

void read_meshes(const Document& document, std::span<const Json> meshes, ThreadPool& pool, Model& model) {
  std::vector<Draft> drafts;
  for (const Json& mesh : meshes) {
    for (const Json& primitive : mesh["primitives"].items()) {
      if (auto draft = start_draft(document, primitive, model.meshes.size(), model.warnings)) drafts.push_back(*draft);
    }
    model.meshes.push_back({.name = std::string(mesh["name"].text_or(""))});
  }

  check_total(document, drafts, "triangles", [](const Draft& draft) { return draft.triangle_count(); });
  pool.for_each(drafts.size(), [&](size_t index) { read_triangles(drafts[index]); });
  check_total(document, drafts, "vertices", [](const Draft& draft) { return draft.vertices.count; });
  check_total(document, drafts, "vertices of morph targets and sets of joints", [](const Draft& draft) {
    return draft.vertices.count * (draft.json["targets"].size() + count_joint_sets(draft.json));
  });
  pool.for_each(drafts.size(), [&](size_t index) {
    Draft& draft = drafts[index];
    read_vertices(document, draft);
    read_influences(document, draft);
    for (const Json& target : draft.json["targets"].items())
      draft.primitive.targets.push_back(read_target(document, draft, target));
  });

  for (Draft& draft : drafts) {
    if (draft.primitive.material == model.materials.size()) model.materials.push_back({.name = "default"});
    model.meshes[draft.mesh].primitives.push_back(std::move(draft.primitive));
  }
}

}  // namespace svetlo::gltf
