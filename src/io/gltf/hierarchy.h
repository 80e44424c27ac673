#pragma once

#include <vector>

#include "io/gltf/document.h"

namespace svetlo::gltf {

struct PlacedNode {
  Json json;
  dmat4 world_from_node;  // affine and finite
};

/// The nodes of the default scene, depth first.
std::vector<PlacedNode> place_nodes(const Document& document);

}  // namespace svetlo::gltf
