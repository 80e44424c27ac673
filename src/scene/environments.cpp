#include "scene/environments.h"

#include <cmath>

#include "scene/framing.h"

namespace svetlo {
namespace {

std::vector<vec2> angles(int count, double first, double span) {
  std::vector<vec2> result(count);
  for (int i = 0; i < count; ++i) {
    const double angle = first + span * (i + 0.5) / count;
    result[i] = {std::cos(angle), std::sin(angle)};
  }
  return result;
}

template <class Radiance>
EnvironmentMap paint(Size size, Radiance radiance) {
  EnvironmentMap map{size};
  map.radiance.reserve(static_cast<size_t>(size.width) * size.height);
  const std::vector<vec2> columns = column_angles(size.width);
  for (const vec2& row : row_angles(size.height)) {
    for (const vec2& column : columns) map.radiance.push_back(radiance(equirectangular_direction(column, row)));
  }
  return map;
}

// A rounded rectangle of light, a little brighter in the middle.
class SoftBox {
 public:
  SoftBox(double azimuth, double elevation, vec2 half_size, float radiance)
      : centre_(orbit_direction(azimuth, elevation, {0, 1, 0})),
        right_(glm::normalize(glm::cross(centre_, vec3(0, 1, 0)))),
        up_(glm::cross(right_, centre_)),
        half_size_(half_size),
        radiance_(radiance) {}

  [[nodiscard]] float at(const vec3& direction) const {
    const float facing = glm::dot(direction, centre_);
    if (facing < 0.6F) return 0;
    const vec2 place = glm::abs(vec2(glm::dot(direction, right_), glm::dot(direction, up_))) / facing;
    const float outside = glm::length(glm::max(place - half_size_ + 0.06F, 0.0F));
    const vec2 relative = place / half_size_;
    return radiance_ * (1 - glm::smoothstep(0.03F, 0.09F, outside)) / (1 + 0.35F * glm::dot(relative, relative));
  }

 private:
  vec3 centre_, right_, up_;
  vec2 half_size_;
  float radiance_;
};

}  // namespace

std::vector<vec2> column_angles(int width) { return angles(width, -kPi, 2 * kPi); }
std::vector<vec2> row_angles(int height) { return angles(height, 0, kPi); }

EnvironmentMap make_studio() {
  const std::array boxes{
      SoftBox(-25, 35, {0.42F, 0.30F}, 5.2F),  // key
      SoftBox(80, 15, {0.16F, 0.45F}, 2.8F),   // fill
      SoftBox(165, 35, {0.40F, 0.14F}, 4.5F),  // rim
      SoftBox(-115, 15, {0.12F, 0.45F}, 3.5F), SoftBox(30, 85, {0.30F, 0.30F}, 1.6F),
  };
  return paint({512, 256}, [&](const vec3& direction) {
    const float floor = glm::mix(0.20F, 0.36F, -direction.y);
    const float walls = glm::mix(0.46F, 0.30F, glm::smoothstep(0.0F, 0.7F, direction.y));
    float radiance = glm::mix(floor, walls, glm::smoothstep(-0.12F, 0.04F, direction.y));
    for (const SoftBox& box : boxes) radiance += box.at(direction);
    return vec3(radiance);
  });
}

EnvironmentMap make_sky() {
  const vec3 zenith(0.17F, 0.42F, 0.90F);
  const vec3 horizon(0.88F, 0.98F, 1.04F);
  const vec3 ground(0.30F, 0.27F, 0.23F);
  return paint({32, 512}, [&](const vec3& direction) {
    // Haze thickens with the length of the path through the air.
    if (direction.y >= 0) return glm::mix(zenith, horizon, 1.09F * (1 - std::exp(-0.2F / (direction.y + 0.08F))));
    return glm::mix(ground, horizon, std::exp(direction.y * 25));
  });
}

}  // namespace svetlo
