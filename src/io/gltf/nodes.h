#pragma once

#include <vector>

#include "io/gltf/document.h"
#include "scene/model.h"

namespace svetlo::gltf {

/// Fills the model's instances, lights and cameras from the default scene. Returns the meshes that the instances
/// refer to, in the order of their numbers.
std::vector<Json> read_nodes(const Document& document, Model& model);

}  // namespace svetlo::gltf
