#pragma once

#include "scene/model.h"

namespace svetlo {

/// A small, bright spot of an environment map, as a disk.
struct MapSun {
  dvec3 direction;
  vec3 irradiance;
  double radius;  // the tangent of the angle from its centre to its edge
};

/// Cuts the few spots that give much of the light down to the level round them, and returns what they lost.
std::vector<MapSun> take_suns(EnvironmentMap& map);

}  // namespace svetlo
