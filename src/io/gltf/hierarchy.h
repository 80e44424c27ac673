#pragma once

#include <optional>
#include <vector>

#include "io/gltf/document.h"

namespace svetlo::gltf {

struct PlacedNode {
  Json json;
  dmat4 world_from_node;           // affine and finite
  std::optional<uint32_t> parent;  // its place in the list
  bool is_visible;
  bool is_in_scene;
};

/// The nodes of a scene, or of the default one, depth first. After them come the trees of any joints that it leaves
/// out.
std::vector<PlacedNode> place_nodes(const Document& document, std::optional<uint32_t> scene);

dmat4 read_transform(const Json& node);
/// What the node itself says through KHR_node_visibility; an ancestor may still hide it.
bool is_shown(const Json& node);

}  // namespace svetlo::gltf
