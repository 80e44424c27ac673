#include "io/gltf/nodes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/gltf/factor.h"
#include "io/gltf/selection.h"
#include "io/pose.h"

namespace svetlo::gltf {
namespace {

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

}  // namespace

SceneNodes read_nodes(const Document& document, Model& model) {
  SceneNodes scene{place_nodes(document), std::vector<std::optional<uint32_t>>(document["nodes"].size())};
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
      model.instances.push_back({.name = name_of(node, mesh),
                                 .mesh = meshes.add(mesh),
                                 .world_from_mesh = node.world_from_node,
                                 .is_visible = node.is_visible});
      scene.instance_nodes.push_back(place);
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
