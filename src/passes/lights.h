#pragma once

#include <optional>
#include <vector>

#include "geometry/geometry.h"
#include "kernels/params/lighting.h"
#include "svetlo/stage.h"

namespace svetlo {

/// A model's lights that give any light. Without a `lamp_radius`, each lamp gets one that keeps it clear of surfaces.
std::vector<LightData> pack_lights(const Model& model, const Geometry& geometry, std::optional<double> lamp_radius);

LightData pack_sun(const Sun& sun);

}  // namespace svetlo
