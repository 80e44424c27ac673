// Direct and environment light against their formulas.
#include <algorithm>
#include "io/support.h"
#include "render/rig.h"

namespace svetlo {
namespace {

// Appendix B of the glTF specification, for a surface that faces +Z.
double specified_lobe(double roughness, double head_on, const dvec3& view, const dvec3& light) {
  const dvec3 halfway = glm::normalize(view + light);
  const double a2 = std::pow(roughness, 4);
  const double distribution = a2 / (kPi * std::pow(halfway.z * halfway.z * (a2 - 1) + 1, 2));
  const auto root = [&](double cosine) { return std::sqrt(a2 + (1 - a2) * cosine * cosine); };
  const double visibility = 0.5 / (light.z * root(view.z) + view.z * root(light.z));
  return (head_on + (1 - head_on) * std::pow(1 - glm::dot(view, halfway), 5)) * distribution * visibility;
}

class Lights : public DeviceTest {
 protected:
  Lights() { shot.settings.ao = Settings::Ao::kOff; }
};
TEST_ON_EACH_DEVICE(Lights);

TEST_P(Lights, ALambertianSurfaceUnderASunGivesAlbedoTimesIrradianceOverPi) {
  const vec3 albedo(0.8, 0.5, 0.18);
  add(model, make_rectangle({4, 4}), lambert(albedo));
  for (const double degrees : {0.0, 40.0, 80.0}) {
    shot.stage.sun = Sun{{std::sin(glm::radians(degrees)), 0, std::cos(glm::radians(degrees))}, 3};
    render();
    const vec3 expected = albedo * static_cast<float>(3 * std::cos(glm::radians(degrees)) / kPi);
    for_each_pixel([&](int x, int y) { EXPECT_TRUE(is_close(vec3(hdr(x, y)) / expected, vec3(1), 0.003)); });
  }
}

TEST_P(Lights, LampsFallOffWithTheSquareOfDistanceWithinTheirRangeAndCone) {
  add(model, make_rectangle({2000, 2000}), lambert(vec3(1)));
  const Light point{.intensity = vec3(7), .position = {0.1, 0.2, 0.5}};
  Light ranged = point;
  ranged.range = 1.1;
  Light spot = point;
  spot.type = Light::Type::kSpot;
  spot.inner_cone = 0.4;
  spot.outer_cone = 0.9;
  for (const Light& light : {point, ranged, spot}) {
    model.lights = {light};
    render();
    for_each_pixel([&](int x, int y) {
      const dvec3 offset = light.position - ray(x, y).first * dvec3(1, 1, 0);
      const double distance = glm::length(offset);
      double expected = 7 / (distance * distance) * (offset.z / distance) / kPi;
      if (light.range > 0) expected *= std::max(1 - std::pow(distance / light.range, 4), 0.0);
      if (light.type == Light::Type::kSpot) {
        expected *=
            std::pow(std::clamp((offset.z / distance - std::cos(0.9)) / (std::cos(0.4) - std::cos(0.9)), 0.0, 1.0), 2);
      }
      EXPECT_NEAR(hdr(x, y).r, expected, 0.002 * expected + 0.003);
    });
  }
}

TEST_P(Lights, HighlightsFollowTheSpecification) {
  const dvec3 sun = glm::normalize(dvec3(0.3, 0.1, 1));
  shot.stage.sun = Sun{to_vector(sun), 1, 0};
  shot.camera = Camera::look_at({0, 0, 1}, {0, 0, 0}, {0, 1, 0}, 70);
  // Smooth enough that multiple scattering adds under a per cent.
  for (const auto& [metallic, head_on] : {std::pair(1.0F, 0.5), std::pair(0.0F, 0.04)}) {
    model = {};
    add(model, make_rectangle({4, 4}),
        {.base_color = {vec3(0.5F * metallic), 1}, .metallic = metallic, .roughness = 0.2F});
    render();
    for_each_pixel([&, f0 = head_on](int x, int y) {
      const double expected = specified_lobe(0.2, f0, -glm::normalize(ray(x, y).second), sun) * sun.z;
      EXPECT_NEAR(hdr(x, y).r, expected, 0.015 * expected);
    });
  }
}

TEST_P(Lights, WhiteSurfacesKeepAllTheLightOfAFurnace) {
  use_environment({16, 8}, [](const dvec3&) { return 1; });
  for (const float metallic : {0.0F, 1.0F}) {
    for (const float roughness : {0.0F, 0.3F, 0.7F, 1.0F}) {
      model = {};
      add(model, make_sphere(0.95, 48), {.metallic = metallic, .roughness = roughness});
      render();
      for_each_pixel([&](int x, int y) { EXPECT_NEAR(hdr(x, y).g, hdr(x, y).a, 0.005); });
    }
  }
}

TEST_P(Lights, RoughWhiteMetalKeepsAllTheLightOfLampsAllRound) {
  constexpr int kSuns = 1500;
  for (int i = 0; i < kSuns; ++i) {
    const double z = (i + 0.5) / kSuns;
    const dvec3 towards(dvec2(std::cos(i * 2.39996323), std::sin(i * 2.39996323)) * std::sqrt(1 - z * z), z);
    model.lights.push_back({.type = Light::Type::kSun, .intensity = vec3(2 * kPi / kSuns), .direction = -towards});
  }
  add(model, make_rectangle({9, 9}), {.metallic = 1, .roughness = 0.8F});
  shot.camera = Camera::look_at({0, 0, 1}, {0, 0, 0}, {0, 1, 0}, 120);
  shot.size = {8, 8};
  shot.settings.shadows = Settings::Shadows::kOff;
  render();
  for_each_pixel([&](int x, int y) { EXPECT_NEAR(hdr(x, y).r, 1, 0.02); });
}

TEST_P(Lights, DiffuseLightIsTheEnvironmentsCosineWeightedMean) {
  // A gradient, whose irradiance is known in closed form, and a sun far brighter than a half float holds.
  const dvec3 slope(0.3, 0.5, -0.6);
  const auto is_sun = [](const dvec3& d) { return glm::dot(d, glm::normalize(dvec3(1, 1, 2))) > 0.99997; };
  dvec3 sun_vector(0);
  use_environment({512, 256}, [&](const dvec3& d) {
    if (is_sun(d)) sun_vector += d * (65536 * std::sqrt(1 - d.y * d.y) * (kPi / 256) * (kPi / 256));
    return is_sun(d) ? 65536 : 1 + glm::dot(d, slope);
  });
  add(model, make_sphere(0.95, 96), lambert(vec3(1)));
  render();
  ASSERT_GT(glm::length(sun_vector), 5);
  for_each_pixel([&](int x, int y) {
    const dvec3 normal = pixel<vec3>(frame, Aov::kNormal, x, y);
    // The map's texels round off the sun's terminator.
    if (normal.z < 0.1 || std::abs(glm::dot(normal, glm::normalize(sun_vector))) < 0.15) return;
    const double expected = 1 + glm::dot(normal, slope) * 2 / 3 + std::max(glm::dot(normal, sun_vector), 0.0) / kPi;
    EXPECT_NEAR(hdr(x, y).r, expected, 0.02 * expected);
  });
}

TEST_P(Lights, MirrorsAndTheBackgroundShowTheEnvironmentTheRightWayRound) {
  const dvec3 slope(0.3, 0.5, -0.6);
  use_environment({256, 128}, [&](const dvec3& d) { return 1 + glm::dot(d, slope); });
  add(model, make_rectangle({2, 2}), {.metallic = 1, .roughness = 0});
  shot.camera = Camera::look_at({0, 0, 1}, {0, 0, 0}, {0, 1, 0}, 130);
  shot.stage.background = {};
  shot.stage.environment_intensity = 2;
  shot.stage.environment_rotation = 70;
  render();
  const dvec3 turned_slope = dmat3(rotated(70, {0, 1, 0})) * slope;
  for_each_pixel([&](int x, int y) {
    dvec3 direction = glm::normalize(ray(x, y).second);
    if (pixel<uint32_t>(frame, Aov::kInstance, x, y) != 0) direction.z = -direction.z;
    EXPECT_NEAR(hdr(x, y).r, 2 * (1 + glm::dot(direction, turned_slope)), 0.02);
  });
}

}  // namespace
}  // namespace svetlo
