#include "passes/lights.h"

namespace svetlo {
namespace {

constexpr double kLampShareOfScene = 1.0 / 200;
constexpr double kLampShareOfGap = 1.0 / 20;

LightData sun_data(const dvec3& towards, const vec3& irradiance, double diameter) {
  return {.kind = kLightSun,
          .backwards = glm::normalize(towards),
          .radius = static_cast<float>(std::tan(diameter / 2)),
          .intensity = irradiance};
}

}  // namespace

double LightPacker::choose_radius(size_t light, const dvec3& position, const Geometry& geometry) {
  std::optional<Gap>& gap = gaps_[light];
  if (!gap || gap->position != position)
    gap = {position, clearance(geometry, position, false, kLampShareOfScene * geometry.diameter() / kLampShareOfGap)};
  return kLampShareOfGap * clearance(geometry, position, true, gap->distance);
}

std::vector<LightData> LightPacker::pack(std::span<const Light> lights, const Geometry& geometry,
                                         std::optional<double> lamp_radius) {
  gaps_.resize(lights.size());
  std::vector<LightData> packed;
  for (const Light& light : lights) {
    if (light.intensity == vec3(0) || !light.is_visible) continue;
    const dvec3 backwards = geometry.axes * -light.direction;
    if (light.type == Light::Type::kSun) {
      packed.push_back(sun_data(backwards, light.intensity, light.sun_diameter));
      continue;
    }
    const dvec3 position = geometry.to_render(light.position);
    if (light.type == Light::Type::kRectangle) {
      packed.push_back({.position = position,
                        .kind = kLightRectangle,
                        .backwards = backwards,
                        .intensity = light.intensity,
                        .half_width = geometry.axes * light.right * (light.size.x / 2),
                        .half_height = geometry.axes * glm::cross(light.direction, light.right) * (light.size.y / 2)});
      continue;
    }
    const double radius = lamp_radius ? *lamp_radius : choose_radius(&light - lights.data(), position, geometry);
    // The specification's cone: 1 inside the inner angle, falling to 0 at the outer.
    const double cone_scale = 1 / std::max(std::cos(light.inner_cone) - std::cos(light.outer_cone), 1e-3);
    const bool is_spot = light.type == Light::Type::kSpot;
    packed.push_back({.position = position,
                      .kind = kLightLamp,
                      .backwards = backwards,
                      .radius = static_cast<float>(radius),
                      .intensity = light.intensity,
                      .falloff = {light.range > 0 ? 1 / (light.range * light.range) : 0, is_spot ? cone_scale : 0,
                                  is_spot ? -std::cos(light.outer_cone) * cone_scale : 1}});
  }
  return packed;
}

LightData pack_sun(const Sun& sun, const Geometry& geometry) {
  return sun_data(geometry.axes * to_glm(sun.direction), vec3(static_cast<float>(sun.intensity)),
                  glm::radians(sun.angle));
}

}  // namespace svetlo
