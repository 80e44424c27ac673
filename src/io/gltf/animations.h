#pragma once

#include "io/gltf/nodes.h"

namespace svetlo::gltf {

/// Gives the model a clip and the rig a take for each animation, and the rig the drivers that those need.
void read_animations(const Document& document, const SceneNodes& scene, Model& model, Rig& rig);

}  // namespace svetlo::gltf
