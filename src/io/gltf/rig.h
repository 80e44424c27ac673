#pragma once

#include "io/gltf/nodes.h"

namespace svetlo::gltf {

/// Fills `model.clips`, and gives the model a rig if anything in it moves or is deformed. All else must have been read.
void read_rig(const Document& document, const SceneNodes& scene, Model& model);

}  // namespace svetlo::gltf
