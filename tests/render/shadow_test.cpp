// Shadows, occlusion and the ground against their formulas, at the default number of samples.
#include <algorithm>

#include "render/rig.h"

namespace svetlo {
namespace {

// The share of a disk of radius 1 that lies beyond a line at signed distance `x` from its centre.
double disk_beyond(double x) {
  x = std::clamp(x, -1.0, 1.0);
  return (std::acos(x) - x * std::sqrt(1 - x * x)) / kPi;
}

class Shadows : public DeviceTest {
 protected:
  // The camera is low over a white floor, under whatever casts the shadow.
  Shadows() {
    add(model, make_rectangle({8, 8}), lambert(vec3(1)), {level()});
    look_orthographic({0, 0.25, 0}, {0, 0, 0}, 2);
    shot.size = {160, 80};
    shot.settings.samples.reset();
  }

  // A roof over x < 0.
  void add_roof(double height, const Material& material = {}) {
    add(model, make_rectangle({8, 16}), material, {moved(-4, 0, 0) * level(height)});
  }

  // The filter's window is whole away from the picture's edges.
  void expect_floor(const std::function<double(double)>& of_x, double tolerance) {
    render();
    for_each_pixel([&](int x, int y) {
      if (std::min({x, y, 159 - x, 79 - y}) < 2) return;
      EXPECT_NEAR(hdr(x, y).r, of_x(ray(x, y).first.x), tolerance);
    });
  }
};
TEST_ON_EACH_DEVICE(Shadows);

TEST_P(Shadows, ASunsPenumbraIsItsDiskPassingTheEdge) {
  add_roof(3);
  shot.stage.sun = Sun{{0, 1, 0}, kPi, 30};
  const auto expected = [](double x) { return disk_beyond(-x / (3 * std::tan(glm::radians(15.0)))); };
  expect_floor(expected, 0.03);
  shot.settings.quality = Settings::Quality::kRealtime;
  expect_floor(expected, 0.15);
  shot.settings.samples = 256;
  shot.settings.denoiser = Settings::Denoiser::kOff;
  expect_floor(expected, 0.025);
}

TEST_P(Shadows, AHardEdgeStaysHard) {
  add_roof(1);
  shot.stage.sun = Sun{{0, 1, 0}, kPi, 0};
  expect_floor([](double x) { return x > 0 ? 1 : 0; }, 1e-3);
  shot.settings.shadows = Settings::Shadows::kOff;
  expect_floor([](double) { return 1; }, 1e-3);
}

TEST_P(Shadows, ASunOnTheHorizonLeavesNoNoise) {
  shot.stage.sun = Sun{{1, 0.1, 0}, kPi, 20};
  expect_floor([](double) { return 0.1 / std::hypot(1, 0.1); }, 1e-3);
}

TEST_P(Shadows, ALampsPenumbraGrowsWithItsRadiusAndWhatIsBehindItCastsNone) {
  add_roof(20);
  add(model, make_rectangle({99, 99}), {}, {level(41)});
  model.lights = {{.intensity = vec3(1600 * kPi), .position = {0, 40, 0}}};
  shot.settings.lamp_radius = 0.8;
  expect_floor([](double x) { return disk_beyond(-x / 0.8); }, 0.03);
}

TEST_P(Shadows, BlendedLayersDimLightAndCutOutsPassIt) {
  add_roof(1, unlit({1, 1, 1, 0.25}, AlphaMode::kBlend));
  add_roof(2, unlit({1, 1, 1, 0.5}, AlphaMode::kBlend));
  add_roof(3, unlit({1, 1, 1, 0.4}, AlphaMode::kMask));
  shot.stage.sun = Sun{{0, 1, 0.01}, kPi, 0};
  expect_floor([](double x) { return x > 0 ? 1 : 0.375; }, 1e-3);
}

TEST_P(Shadows, EachLightHasItsOwn) {
  add_roof(1);
  model.lights = {{.type = Light::Type::kSun, .intensity = {kPi, 0, 0}, .direction = {-0.6, -0.8, 0}},
                  {.type = Light::Type::kSun, .intensity = {0, kPi, 0}, .direction = {0.6, -0.8, 0}}};
  render();
  EXPECT_NEAR(hdr(80, 40).r, 0.8, 1e-3);
  EXPECT_EQ(hdr(80, 40).g, 0);
}

TEST_P(Shadows, OneLightsPenumbraAddsNoNoiseInAnothersColour) {
  add_roof(3);
  model.lights = {{.type = Light::Type::kSun,
                   .intensity = {kPi, 0, 0},
                   .direction = {0, -1, 0},
                   .sun_diameter = glm::radians(30.0)},
                  {.type = Light::Type::kSun, .intensity = {0, 9, 0}, .direction = {-0.8, -0.6, 0}}};
  expect_floor([](double x) { return disk_beyond(-x / (3 * std::tan(glm::radians(15.0)))); }, 0.03);
}

TEST_P(Shadows, ARoofsEdgeHidesTheSkyThatTheFormFactorSays) {
  add(model, make_rectangle({2000, 4000}), {}, {moved(-1000, 0, 0) * level(1)});
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.settings.ao_radius = 1e6;
  expect_floor([](double x) { return 0.5 + 0.5 * x / std::hypot(x, 1); }, 0.04);
  shot.settings.ao_radius = 0.99;
  expect_floor([](double) { return 1; }, 1e-3);
}

TEST_P(Shadows, ACoarseSphereDoesNotShadowItself) {
  model = {};
  add(model, make_sphere(0.95, 16), lambert(vec3(1)));
  look_orthographic({0, 0, 5}, {0, 0, 0}, 2);
  shot.stage.sun = Sun{{1, 0.3, 0.1}, kPi};
  shot.stage.environment = Environment::uniform({0.2, 0.2, 0.2});
  const Frame traced = render();
  shot.settings.shadows = Settings::Shadows::kOff;
  shot.settings.ao = Settings::Ao::kOff;
  render();
  for_each_pixel([&](int x, int y) { EXPECT_NEAR(pixel<vec4>(traced, Aov::kHdr, x, y).r, hdr(x, y).r, 0.01); });
}

TEST_P(Shadows, TheGroundShowsOnlyAsItsShadow) {
  model = {};
  add_roof(1);
  add(model, make_sphere(0.1, 8), {}, {moved(3.5, 0.1, 3.5)});  // the lowest thing sets its height
  shot.stage.sun = Sun{{0, 1, 0}, 1, 0};
  shot.stage.ground = true;
  render();
  for_each_pixel([&](int x, int y) {
    EXPECT_EQ(color(x, y), glm::ivec4(0, 0, 0, x < 80 ? 255 : 0));
    EXPECT_EQ(pixel<float>(frame, Aov::kDepth, x, y), 0);
  });
  // The sun is now half of the ground's light.
  shot.stage.environment = Environment::uniform({1 / kPi, 1 / kPi, 1 / kPi});
  shot.settings.ao = Settings::Ao::kOff;
  render();
  EXPECT_NEAR(hdr(10, 10).a, 0.5, 1e-3);
}

}  // namespace
}  // namespace svetlo
