#include "io/gltf/nodes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/gltf/factor.h"
#include "io/gltf/hierarchy.h"
#include "io/gltf/selection.h"
#include "io/gltf/warnings.h"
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
              .position = node.world_from_node[3],
              .range = std::max(json["range"].number_or(0), 0.0)};
  light.direction = direction_of(-node.world_from_node[2]).value_or(light.direction);
  light.outer_cone = std::clamp(json["spot"]["outerConeAngle"].number_or(light.outer_cone), 0.0, kPi / 2);
  light.inner_cone = std::clamp(json["spot"]["innerConeAngle"].number_or(0), 0.0, light.outer_cone);
  return light;
}

void warn_of_deformation(const Json& node, const Json& mesh, Warnings& warnings) {
  if (node["skin"]) warn_once(warnings, "skins are ignored: skinned meshes are drawn undeformed");
  for (const Json& weight : (node["weights"] ? node : mesh)["weights"].items()) {
    if (weight.number() != 0) warn_once(warnings, "morph weights are ignored: meshes are drawn in their base shape");
  }
}

}  // namespace

std::vector<Json> read_nodes(const Document& document, Model& model) {
  Selection meshes;
  // Keyed so that each camera's first use keeps the file's order, and second uses come after them all.
  std::map<std::pair<uint32_t, uint32_t>, Camera> cameras;
  std::vector<uint32_t> camera_uses(document["cameras"].size());

  for (const PlacedNode& node : place_nodes(document)) {
    if (const Json reference = node.json["mesh"]) {
      const Json mesh = reference.follow(document["meshes"]);
      warn_of_deformation(node.json, mesh, model.warnings);
      model.instances.push_back({name_of(node, mesh), meshes.add(mesh), node.world_from_node});
    }
    if (const Json reference = node.json["camera"]) {
      const Json camera = reference.follow(document["cameras"]);
      cameras[{camera_uses[camera.index()]++, camera.index()}] = read_camera(node, camera);
    }
    if (const Json extension = node.json["extensions"]["KHR_lights_punctual"]) {
      const Json lights = document["extensions"]["KHR_lights_punctual"]["lights"];
      model.lights.push_back(read_light(node, extension["light"].follow(lights)));
    }
  }
  for (auto& [order, camera] : cameras) model.cameras.push_back(std::move(camera));
  return meshes.elements();
}

}  // namespace svetlo::gltf
