#pragma once

#include <filesystem>
#include <functional>

#include "scene/model.h"

namespace svetlo {

/// What stands behind a public Environment.
struct EnvironmentSource {
  std::function<EnvironmentMap()> make_map;  // null if the radiance is uniform
  vec3 uniform_radiance{0};
  bool is_studio = false;
  std::filesystem::path file;
};

/// Neutral soft boxes in a grey room. A white surface comes out near 0.8 on the side that faces the default camera.
EnvironmentMap make_studio();

/// A clear day without the sun.
EnvironmentMap make_sky();

/// The unit direction at a place on an EnvironmentMap.
inline vec3 equirectangular_direction(const vec2& cos_sin_azimuth, const vec2& cos_sin_polar) {
  return {cos_sin_azimuth.x * cos_sin_polar.y, cos_sin_polar.x, cos_sin_azimuth.y * cos_sin_polar.y};
}

/// Cosine and sine of the azimuth at the centre of each column, and of the polar angle at the centre of each row.
std::vector<vec2> column_angles(int width);
std::vector<vec2> row_angles(int height);

}  // namespace svetlo
