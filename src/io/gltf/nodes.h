#pragma once

#include <map>
#include <vector>

#include "io/gltf/hierarchy.h"
#include "scene/model.h"

namespace svetlo::gltf {

/// Where the model's instances, lights and cameras came from.
struct SceneNodes {
  std::vector<PlacedNode> nodes;
  std::vector<std::optional<uint32_t>> places;    // among those, of each of the file's nodes
  std::vector<Json> meshes;                       // that the instances refer to, in the order of their numbers
  std::vector<uint32_t> instance_nodes;           // the copies that a node makes of its mesh come together
  std::map<uint32_t, std::vector<dmat4>> copies;  // by node: each one's transform within it
  std::vector<uint32_t> light_nodes;
  std::vector<uint32_t> camera_nodes;
  std::vector<uint32_t> lights;  // these two: each one's index in the file
  std::vector<uint32_t> cameras;
};

/// Fills the model's instances, lights and cameras from the chosen scene, else the default one.
SceneNodes read_nodes(const Document& document, std::optional<uint32_t> chosen, Model& model);

}  // namespace svetlo::gltf
