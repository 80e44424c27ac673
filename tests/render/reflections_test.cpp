// The hybrid pipeline's reflections, refraction and shadows through glass.
#include "hybrid_rig.h"

namespace svetlo {
namespace {

class Reflections : public HybridTest {
 protected:
  /// A mirror that fills the picture, and turns the view to +X.
  void add_slanted(const Material& material) { add(model, make_rectangle({6, 6}), material, {rotated(45, {0, 1, 0})}); }
  static dmat4 off_to_the_right() { return moved(4, 0, 0) * rotated(-90, {0, 1, 0}); }
};
TEST_ON_EACH_DEVICE(Reflections);

TEST_P(Reflections, AMirrorShowsWhatIsOffTheScreenInItsPlace) {
  add_slanted(mirror());
  add(model, make_rectangle({0.5, 1}), unlit({0.2, 0.9, 0.4, 1}), {moved(0, 0.5, -0.25) * off_to_the_right()});
  shot.settings.aa = Settings::Aa::kOff;
  for (const auto quality : {Settings::Quality::kHigh, Settings::Quality::kRealtime}) {
    shot.settings.quality = quality;
    settle(shared_scene(), 3);
    for_each_pixel([&](int x, int y) { EXPECT_NEAR(hdr(x, y).g, x >= 24 && x < 36 && y < 24 ? 0.9 : 0, 0.01); });
  }
  shot.settings.reflections = Settings::Reflections::kOff;
  shot.settings.gi = Settings::Gi::kOff;
  EXPECT_EQ(render_mean().g, 0);
}

TEST_P(Reflections, WhatAMirrorShowsHasItsShadowsAndItsBouncedLight) {
  add_open_box();
  add(model, make_rectangle({5, 5}), mirror(), {moved(0, 0, 4) * rotated(180, {0, 1, 0})});
  model.lights.push_back({.position = {0.3, 0.6, 0.3}});
  shot.camera = Camera::look_at({0, 0, 3}, {0, 0, 4}, {0, 1, 0}, 26);
  expect_near_paths(0.05, 0.08);
}

TEST_P(Reflections, BouncesCountTheMirrorsInARow) {
  // Right, up, and into a lamp.
  add_slanted(mirror(vec3(0.8)));
  add(model, make_rectangle({6, 6}), mirror(vec3(0.5)),
      {moved(6, 0, 0) * rotated(-45, {0, 0, 1}) * rotated(-90, {0, 1, 0})});
  add(model, make_rectangle({4, 4}), unlit(vec4(1)), {moved(6, 5, 0) * level()});
  shot.settings.gi = Settings::Gi::kOff;
  shot.settings.reflection_bounces = 1;
  EXPECT_EQ(render_mean().g, 0);
  shot.settings.reflection_bounces = 2;
  EXPECT_NEAR(render_mean().g, 0.4, 0.01);
}

TEST_P(Reflections, GlossySurfacesOfEveryRoughnessAgreeWithThePathTracer) {
  for (const auto& [roughness, metallic] : {std::pair(0.1F, 1.0F), {0.3F, 1.0F}, {0.25F, 0.0F}, {0.6F, 1.0F}}) {
    SCOPED_TRACE(roughness);
    model = {};
    add(model, make_rectangle({8, 8}),
        {.base_color = {vec3(metallic > 0 ? 0.9 : 0.1), 1}, .metallic = metallic, .roughness = roughness}, {level()});
    add(model, make_rectangle({2, 2}), unlit({1, 0.8, 0.5, 1}), {moved(0, 1, -2)});
    shot.stage.environment = Environment::uniform({0.1, 0.1, 0.1});
    shot.camera = Camera::look_at({0, 1, 2}, {0, 0, 0}, {0, 1, 0}, 35);
    expect_near_paths(0.06, 0.1);
  }
}

// The probes' wide lobe hardly sees them.
TEST_P(Reflections, SmallThingsUnderAnOpenSkyShowInAGlossyFloor) {
  add(model, make_rectangle({20, 20}), {.roughness = 0.18F}, {level()});
  add(model, make_sphere(0.12, 12), unlit({0, 0, 0, 1}), {moved(-0.5, 1.5, -3), moved(0.6, 1.2, -3)});
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.camera = Camera::look_at({0, 1, 2}, {0, 0, 0}, {0, 1, 0}, 25);
  render();
  EXPECT_LT(std::ranges::min(block_means(4)), 0.92);
}

TEST_P(Reflections, AMirrorDoesNotLendItsLightToTheFarDarkFloorThatItShows) {
  add(model, make_rectangle({4000, 4000}), lambert(vec3(0.8)), {level()});
  add(model, make_rectangle({3, 3}), mirror(), {moved(0, 1.5, 0)});
  model.lights.push_back({.intensity = vec3(20), .position = {0, 1, 1}});
  shot.camera = Camera::look_at({2, 1, 4}, {0, 0.99, 0}, {0, 1, 0}, 0.2);
  shot.settings.lamp_radius = 0;
  EXPECT_LT(render_mean().g, 0.01);
}

TEST_P(Reflections, TheRoughnessLimitAndTheSampleCountChooseTheRays) {
  add_slanted({.roughness = 0.3F});
  shot.settings.gi = Settings::Gi::kOff;
  shot.settings.ao = Settings::Ao::kOff;
  shot.settings.samples = 1;
  shot.settings.quality = Settings::Quality::kRealtime;
  constexpr uint64_t kPixels = uint64_t{48} * 48;
  EXPECT_EQ(render().stats.rays, kPixels / 4);
  shot.settings.reflection_samples = 3;
  EXPECT_EQ(render().stats.rays, 3 * kPixels);
  shot.settings.max_roughness = 0.25;
  EXPECT_EQ(render().stats.rays, 0);
}

TEST_P(Reflections, TheDenoiserTakesMostOfARoughReflectionsNoise) {
  add_slanted({.roughness = 0.35F});
  add(model, make_rectangle({2, 9}), unlit(vec4(1)), {off_to_the_right()});
  shot.settings.gi = Settings::Gi::kOff;
  shot.settings.reflection_samples = 1;
  shot.settings.samples = 1;
  // Nothing changes much from one row to the next.
  const auto roughness_of_picture = [&] {
    double sum = 0;
    for_each_pixel([&](int x, int y) { sum += y > 0 ? std::abs(hdr(x, y).g - hdr(x, y - 1).g) : 0; });
    return sum;
  };
  const double smooth_mean = render_mean().g;
  const double smooth = roughness_of_picture();
  shot.settings.denoiser = Settings::Denoiser::kOff;
  EXPECT_NEAR(render_mean().g, smooth_mean, 0.02);
  EXPECT_LT(smooth, 0.1 * roughness_of_picture());
}

TEST_P(Reflections, ASlabShiftsWhatIsBehindItBySnellsLawAndAbsorbsByBeers) {
  Material tinted = glass();
  tinted.volume.attenuation_color = {1, 0.5, 0.25};
  tinted.volume.attenuation_distance = 1;
  constexpr double kThickness = 1;
  const double incidence = glm::radians(45.0);
  add(model, make_cube(), tinted, {rotated(45, {0, 1, 0}) * scaled(4, 4, kThickness / 2)});
  add(model, make_rectangle({4, 8}), unlit(vec4(1)), {moved(2, 0, -5)});
  shot.settings.aa = Settings::Aa::kOff;
  render();

  const double inside = std::asin(std::sin(incidence) / 1.5);
  const double path = kThickness / std::cos(inside);
  const double shift = path * std::sin(incidence - inside);
  const auto fresnel = [](double a, double b) {
    return (std::pow(std::sin(a - b) / std::sin(a + b), 2) + std::pow(std::tan(a - b) / std::tan(a + b), 2)) / 2;
  };
  const double through = std::pow(1 - fresnel(incidence, inside), 2);
  const int edge = static_cast<int>(24 + 24 * shift);
  EXPECT_LT(hdr(edge - 1, 24).r, 0.05);
  for (int c = 0; c < 3; ++c)
    EXPECT_NEAR(hdr(edge + 1, 24)[c], through * std::pow(tinted.volume.attenuation_color[c], path), 0.03) << c;
  EXPECT_EQ(hdr(edge - 1, 24).a, 1);
}

TEST_P(Reflections, AGlassBallTurnsTheWorldOverAsInThePathTracer) {
  add(model, make_sphere(0.9, 64), glass());
  add(model, make_rectangle({30, 15}), unlit({0.2, 1, 0.2, 1}), {moved(0, 7.5, -4)});
  shot.stage.environment = Environment::uniform({0.2, 0.2, 0.2});
  shot.stage.background = {Background::Kind::kEnvironment};
  expect_near_paths(0.05, 0.08);
  render();
  EXPECT_GT(hdr(24, 32).g, 3 * hdr(24, 16).g);
}

TEST_P(Reflections, TintedGlassWithNothingBehindItKeepsItsTintAndCovers) {
  shot.stage.environment = Environment::uniform({1, 1, 1});
  for (const float thickness : {0.0F, 1.0F}) {
    model = {};
    Material tinted = glass(0, thickness);
    tinted.base_color = {1, 0.5, 0.1, 1};
    add(model, make_sphere(0.8, 24), tinted);
    shot.camera = Camera::look_at({0, 0, 4}, {0, 0, 0});
    for (const auto pipeline : {Settings::Pipeline::kHybrid, Settings::Pipeline::kWhitted, Settings::Pipeline::kPath}) {
      shot.settings.pipeline = pipeline;
      render();
      EXPECT_NEAR(hdr(24, 24).a, 1, 1e-3);
      EXPECT_NEAR(hdr(24, 24).r, 1, 0.05);
      EXPECT_LT(hdr(24, 24).g, 0.6);
      EXPECT_GT(hdr(24, 24).b, 0.02);  // its reflection
      EXPECT_EQ(hdr(1, 1).a, 0);
    }
  }
}

TEST_P(Reflections, AStrongNormalMapOnACoarseBallLeavesNoBlackRim) {
  Material metal = mirror();
  metal.normal_texture =
      add_image(model, {8, 8}, [](int x, int) { return Rgba8(x % 2 == 0 ? 20 : 235, 128, 190, 255); });
  add(model, make_sphere(1, 6), metal);
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.stage.background = {Background::Kind::kEnvironment};
  shot.camera = Camera::look_at({0, 0, 4}, {0, 0, 0});
  render();
  for_each_pixel([&](int x, int y) { EXPECT_GT(hdr(x, y).g, 0.8); });
}

TEST_P(Reflections, ASunBeyondHalfFloatsStaysFiniteInEveryPipeline) {
  use_environment({128, 64}, [](const dvec3& way) { return 0.6 * way.y + 0.8 * way.z > 0.998 ? 3e7 : 1; });
  add(model, make_sphere(0.5, 24), mirror());
  add(model, make_rectangle({9, 9}), {.metallic = 0, .roughness = 0.3F}, {level(-0.5)});
  shot.camera = Camera::look_at({0, 0.5, 3}, {0, 0, 0});
  for (const auto pipeline : {Settings::Pipeline::kHybrid, Settings::Pipeline::kWhitted, Settings::Pipeline::kPath}) {
    for (const auto quality : {Settings::Quality::kHigh, Settings::Quality::kRealtime}) {
      shot.settings = {.pipeline = pipeline, .quality = quality, .samples = 4};
      settle(shared_scene(), 3);
      EXPECT_GT(hdr(4, 44).g, 1000);
      for_each_pixel([&](int x, int y) { EXPECT_TRUE(std::isfinite(glm::dot(hdr(x, y), vec4(1)))); });
    }
  }
}

TEST_P(Reflections, ColouredGlassCastsAColouredShadow) {
  look_at_floor();
  Material pane = glass(0, 0);
  pane.base_color = {0.9, 0.5, 0.1, 1};
  add(model, make_rectangle({4, 4}), pane, {level(1)});
  shot.stage.sun = Sun{{0, 1, 0}, kPi};
  shot.settings.gi = Settings::Gi::kOff;
  const dvec4 lit = render_mean();
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(lit[c], 0.96 * pane.base_color[c], 0.01) << c;
}

}  // namespace
}  // namespace svetlo
