// What KHR_animation_pointer may set in materials, lights and cameras: the glTF 2.0 Asset Object Model's lists.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scene/model.h"

namespace svetlo::gltf {

struct Field {
  std::string path;  // from the material, light or camera
  uint32_t width;
  double fallback;  // of each component
};

/// Fields that together set something. `apply` gets all their values in order, and clamps them to their ranges.
template <class Target>
struct Property {
  std::vector<Field> fields;
  std::function<void(const double* values, Target&)> apply;
};

const std::vector<Property<Material>>& material_properties();
const std::vector<Property<Light>>& light_properties();
const std::vector<Property<Camera>>& camera_properties();

}  // namespace svetlo::gltf
