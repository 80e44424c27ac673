#include "io/gltf/nodes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/gltf/accessor.h"
#include "io/gltf/factor.h"
#include "io/gltf/selection.h"
#include "io/gltf/warnings.h"
#include "io/pose.h"

namespace svetlo::gltf {
namespace {

// Nodes may share their lists of copies, so a small file can ask for more than any machine holds.
constexpr size_t kMaxInstances = size_t{1} << 22;
constexpr size_t kLongestCopyName = 200;

/// Editors show the node's name, so that wins over the name of what it holds.
std::string name_of(const PlacedNode& node, const Json& content) {
  const std::string_view name = node.json["name"].text_or("");
  return std::string(name.empty() ? content["name"].text_or("") : name);
}

Camera read_camera(const PlacedNode& node, const Json& json) {
  const std::string_view type = json["type"].text();
  if (type != "perspective" && type != "orthographic")
    json["type"].reject("must be perspective or orthographic, not {}", type);
  const Json lens = json[type];

  Camera camera = camera_at(node.world_from_node);
  camera.name = name_of(node, json);
  camera.near = std::max(lens["znear"].number_or(0), 0.0);
  if (type == "perspective") {
    camera.extent = read_field_of_view(lens["yfov"]);
    if (lens["aspectRatio"].number_or(0) > 0) camera.aspect = lens["aspectRatio"].number();
  } else {
    camera.projection = Camera::Projection::kOrthographic;
    camera.extent = 2 * std::abs(lens["ymag"].number());
    camera.aspect = std::abs(lens["xmag"].number()) / std::abs(lens["ymag"].number());
    if (!std::isnormal(camera.extent) || !std::isnormal(*camera.aspect)) lens.reject("xmag and ymag must span a view");
  }
  return camera;
}

Light::Type read_light_type(const Json& field) {
  if (field.text() == "directional") return Light::Type::kSun;
  if (field.text() == "point") return Light::Type::kPoint;
  if (field.text() == "spot") return Light::Type::kSpot;
  field.reject("must be directional, point or spot, not {}", field.text());
}

Light read_light(const PlacedNode& node, const Json& json) {
  Light light{.name = name_of(node, json),
              .type = read_light_type(json["type"]),
              .intensity = read_factors<3>(json["color"], 1) * read_factor(json["intensity"], 1, 0, kHugeFactor),
              .range = std::max(json["range"].number_or(0), 0.0),
              .is_visible = node.is_visible};
  light.outer_cone = std::clamp(json["spot"]["outerConeAngle"].number_or(light.outer_cone), 0.0, kPi / 2);
  light.inner_cone = std::clamp(json["spot"]["innerConeAngle"].number_or(0), 0.0, light.outer_cone);
  return light_at(node.world_from_node, light);
}

/// EXT_mesh_gpu_instancing. None for a node that draws its mesh once, as itself.
std::optional<std::vector<dmat4>> read_copies(const Document& document, const Json& node, Model& model) {
  const Json attributes = node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
  if (attributes && node["skin"]) {
    warn_once(model.warnings, "EXT_mesh_gpu_instancing is ignored on skinned meshes");
    return std::nullopt;
  }
  std::optional<size_t> count;
  const auto read = [&]<class Element>(std::string_view name, Usage usage, Element fallback) {
    const Json field = attributes[name];
    std::vector<Element> values;
    if (field) {
      const Accessor accessor(document, field, usage);
      if (count && accessor.count() != *count) field.reject("has {} elements, not {}", accessor.count(), *count);
      count = accessor.count();
      if (model.instances.size() + *count > kMaxInstances)
        fail(ErrorKind::kLimit, "{}: there are more than {} instances", field.location(), kMaxInstances);
      values = accessor.read<Element>({0, *count});
    }
    return [list = std::move(values), fallback](size_t index) { return list.empty() ? fallback : list[index]; };
  };
  const auto translation = read("TRANSLATION", kVec3, vec3(0));
  const auto rotation = read("ROTATION", kVec4, vec4(0, 0, 0, 1));
  const auto scale = read("SCALE", kVec3, vec3(1));
  if (!count) return std::nullopt;
  std::vector<dmat4> copies(*count);
  for (size_t i = 0; i < copies.size(); ++i) copies[i] = compose(translation(i), rotation(i), scale(i));
  return copies;
}

void add_instances(const Document& document, uint32_t place, const Instance& own, SceneNodes& scene, Model& model) {
  const Json& node = scene.nodes[place].json;
  if (std::optional<std::vector<dmat4>> copies = read_copies(document, node, model)) {
    const std::string_view name = own.name.size() <= kLongestCopyName ? own.name : std::string_view();
    for (size_t index = 0; const dmat4& node_from_mesh : *copies) {
      model.instances.push_back({.name = fmt::format("{}[{}]", name, index++),
                                 .mesh = own.mesh,
                                 .world_from_mesh = own.world_from_mesh * node_from_mesh,
                                 .is_visible = own.is_visible});
      if (!fits_float(model.instances.back().world_from_mesh)) node.reject("the transform of a copy overflows");
    }
    scene.copies[place] = std::move(*copies);
  } else {
    model.instances.push_back(own);
  }
  scene.instance_nodes.resize(model.instances.size(), place);
}

}  // namespace

SceneNodes read_nodes(const Document& document, std::optional<uint32_t> chosen, Model& model) {
  SceneNodes scene{place_nodes(document, chosen), std::vector<std::optional<uint32_t>>(document["nodes"].size())};
  Selection meshes;
  // Keyed so that each camera's first use keeps the file's order, and second uses come after them all.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> camera_nodes;
  std::vector<uint32_t> camera_uses(document["cameras"].size());

  for (uint32_t place = 0; place < scene.nodes.size(); ++place) {
    const PlacedNode& node = scene.nodes[place];
    scene.places[node.json.index()] = place;
    if (!node.is_in_scene) continue;
    if (const Json reference = node.json["mesh"]) {
      const Json mesh = reference.follow(document["meshes"]);
      const Instance own{.name = name_of(node, mesh),
                         .mesh = meshes.add(mesh),
                         .world_from_mesh = node.world_from_node,
                         .is_visible = node.is_visible};
      add_instances(document, place, own, scene, model);
    }
    if (const Json reference = node.json["camera"]) {
      const Json camera = reference.follow(document["cameras"]);
      camera_nodes[{camera_uses[camera.index()]++, camera.index()}] = place;
    }
    if (const Json extension = node.json["extensions"]["KHR_lights_punctual"]) {
      const Json lights = document["extensions"]["KHR_lights_punctual"]["lights"];
      model.lights.push_back(read_light(node, extension["light"].follow(lights)));
      scene.light_nodes.push_back(place);
      scene.lights.push_back(extension["light"].integer());
    }
  }
  for (const auto& [order, place] : camera_nodes) {
    model.cameras.push_back(read_camera(scene.nodes[place], document["cameras"].at(order.second)));
    scene.camera_nodes.push_back(place);
    scene.cameras.push_back(order.second);
  }
  scene.meshes = meshes.elements();
  return scene;
}

}  // namespace svetlo::gltf
