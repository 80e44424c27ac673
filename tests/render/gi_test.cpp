// Bounced light in the hybrid pipeline: against formulas where there are some, else against the path tracer.
#include "hybrid_rig.h"

namespace svetlo {
namespace {

using Gi = HybridTest;
TEST_ON_EACH_DEVICE(Gi);

// Each wall sends out its emission, and its albedo times the same light from all the others.
TEST_P(Gi, AGlowingRoomHasEveryBounce) {
  Material wall = lambert({0.3, 0.5, 0.75});
  wall.emission = vec3(1);
  add(model, make_rectangle({2, 2}), wall, cube_faces(dmat4(1), true));
  shot.camera = Camera::look_at({0.2, 0.1, 0.8}, {0, -0.2, 0}, {0, 1, 0}, 80);
  // Under a brighter sky, though it is shut out, the walls count as dim, and are found by the probes' own rays alone.
  for (const double sky : {0, 1}) {
    shot.stage.environment = Environment::uniform({sky, sky, sky});
    for (const auto quality : {Settings::Quality::kHigh, Settings::Quality::kRealtime}) {
      shot.settings.quality = quality;
      settle(shared_scene());
      for (int c = 0; c < 3; ++c) EXPECT_NEAR(mean()[c] * (1 - wall.base_color[c]), 1, 0.025) << sky << ", " << c;
    }
  }
}

TEST_P(Gi, WhiteThingsVanishUnderAWhiteSky) {
  Random random(3);
  add(model, make_rectangle({6, 6}), lambert(vec3(1)), {level(-1)});
  add(model, make_cube(), lambert(vec3(1)),
      {moved(1, -0.5, 0) * scaled(0.5, 0.5, 0.5), moved(-0.3, 0.4, -1) * scaled(1, 0.1, 1)});
  add(model, make_lumpy_ball(random, 24), lambert(vec3(1)), {moved(-0.6, -0.4, 0.3) * scaled(0.5, 0.5, 0.5)});
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.stage.background = {Background::Kind::kEnvironment};
  shot.camera = Camera::look_at({0, 0.5, 4}, {0, -0.4, 0});
  EXPECT_NEAR(render_mean().g, 1, 0.015);
  // In a crease, light that loses nothing bounces more often than the cache's two rounds follow it.
  for (const double block : block_means(4)) EXPECT_NEAR(block, 1, 0.12);
}

TEST_P(Gi, AnOpenSurfaceHasNoNoiseAndCostsFewRays) {
  add(model, make_sphere(1, 64), lambert(vec3(0.5)));
  shot.stage.environment = Environment::studio();
  shot.camera = Camera::look_at({0, 0, 4}, {0, 0, 0});
  shot.settings.aa = Settings::Aa::kOff;
  const Frame gathered = render();
  shot.settings.gi = Settings::Gi::kOff;
  shot.settings.ao = Settings::Ao::kOff;
  render();
  for_each_pixel([&](int x, int y) { EXPECT_NEAR(pixel<vec4>(gathered, Aov::kHdr, x, y).g, hdr(x, y).g, 0.01); });

  // The same ball in a room needs far more.
  shot.settings = {.exposure = 0};
  shot.size = {128, 128};
  const uint64_t open_rays = render().stats.rays;
  add(model, make_rectangle({2, 2}), lambert(vec3(0.5)), cube_faces(scaled(5, 5, 5), true));
  model.instances.pop_back();
  EXPECT_LT(4 * open_rays, render().stats.rays);
}

// The walls have no thickness, and the sunlit floor runs on under them.
TEST_P(Gi, AClosedRoomUnderTheSunStaysDark) {
  for (const double size : {1e-3, 1.0, 1e3}) {
    model = {};
    Material white = lambert(vec3(0.8));
    white.double_sided = true;
    const dmat4 place = scaled(size, size, size) * rotated(30, {0, 1, 0});
    add(model, make_rectangle({20, 20}), white, {place * level(-0.9)});
    add(model, make_rectangle({2, 2}), white, cube_faces(place));
    shot.stage.sun = Sun{{0.3, 1, 0.4}, 1000};
    shot.stage.environment = Environment::uniform({100, 100, 100});
    shot.camera = Camera::look_at({0.2 * size, 0, 0.5 * size}, {0, -0.5 * size, -size}, {0, 1, 0}, 90);
    for (const auto quality : {Settings::Quality::kHigh, Settings::Quality::kRealtime}) {
      shot.settings.quality = quality;
      settle(shared_scene(), 8);
      for_each_pixel([&](int x, int y) { EXPECT_LT(hdr(x, y).g, 1e-3) << size; });
    }
  }
}

// Here rays do meet the floor on both sides of the wall.
TEST_P(Gi, ASunlitFloorDoesNotShineIntoTheDimRoomBesideIt) {
  Material white = lambert(vec3(0.7));
  white.double_sided = true;
  add(model, make_rectangle({12, 12}), white, {level(-0.95)});
  std::vector<dmat4> faces = cube_faces(moved(-1.03, 0, 0));
  faces[0] = moved(-0.4, 0, 0) * faces[0];  // ajar
  add(model, make_rectangle({2, 2}), white, faces);
  shot.stage.sun = Sun{{1, 1, -0.3}, 20};
  shot.camera = Camera::look_at({-0.2, -0.2, 2.2}, {-0.1, -0.6, 0}, {0, 1, 0}, 40);
  expect_near_paths(0.05, 0.12);
}

// From behind the camera a dark wall mirrors the bright floor weakly. At a grazing angle it mirrors the dark beyond.
TEST_P(Gi, ARoughDielectricsGlossLeansToTheHorizon) {
  add(model, make_rectangle({40, 40}), {.base_color = {0, 0, 0, 1}, .metallic = 0, .roughness = 0.8F}, {level()});
  add(model, make_rectangle({40, 40}), unlit(vec4(1)), {moved(0, 3, 18) * rotated(90, {1, 0, 0})});
  shot.camera = Camera::look_at({0, 1, 4}, {0, 0, 0}, {0, 1, 0}, 12);
  shot.stage.environment = Environment::uniform({0, 0, 0});
  expect_near_paths(0.06, 0.08);
}

TEST_P(Gi, SolidGlassTintsTheSkyThatItLetsThrough) {
  Material tinted = glass();
  tinted.ior = 1;
  tinted.volume.attenuation_color = {1, 0.5, 0.25};
  tinted.volume.attenuation_distance = 1;
  add(model, make_rectangle({40, 40}), lambert(vec3(0.5)), {level()});
  add(model, make_cube(), tinted, {moved(0, 1.5, 0) * scaled(20, 0.5, 20)});
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.camera = Camera::look_at({0, 0.8, 0.3}, {0, 0, 0});
  // A slab lets through twice the exponential integral E3 of its optical depth.
  const dvec3 through(1, 0.3354, 0.1315);
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(render_mean()[c], 0.5 * through[c], 0.015) << c;
}

TEST_P(Gi, EveryKindOfLightBouncesAsInThePathTracer) {
  for (int kind = 0; kind < 5; ++kind) {
    SCOPED_TRACE(kind);
    model = {};
    add_open_box();
    shot.stage.sun.reset();
    shot.stage.environment = Environment::uniform(kind == 0 ? Vector{1, 2, 3} : Vector{0, 0, 0});
    if (kind == 1) shot.stage.sun = Sun{{0.4, 0.5, 1}};
    if (kind == 2) model.lights.push_back({.position = {0.3, 0.5, 0.2}});
    if (kind == 3)
      model.lights.push_back(
          {.type = Light::Type::kRectangle, .position = {0, 0.9, 0}, .direction = {0, -1, 0}, .size = {0.6, 0.6}});
    if (kind == 4) add(model, make_rectangle({0.4, 0.4}), lamp(20), {moved(0, 0.95, 0) * rotated(90, {1, 0, 0})});
    expect_near_paths(0.03, 0.06);
  }
}

TEST_P(Gi, ALampshadeGlowsWithTheBulbInsideIt) {
  Material shade = lambert(vec3(0.9));
  shade.diffuse_transmission.weight = 0.7F;
  shade.double_sided = true;
  add(model, make_sphere(0.9, 32), shade);
  add(model, make_sphere(0.2, 12), lamp(30));
  expect_near_paths(0.06, 0.08);
}

// Its rays meet their triangles, where those of the other pipelines meet the shapes.
TEST_P(Gi, ExactShapesBounceAndGlowLikeAnyOthers) {
  Primitive floor = make_rectangle({2, 2});
  floor.exact = ExactShape::kPlane;
  add(model, floor, lambert(vec3(0.6)), {level(-0.5) * scaled(9, 9, 9)});
  add(model, exact_sphere(), lamp(10), {moved(0.6, 0, 0) * scaled(0.2, 0.2, 0.2)});
  add(model, exact_sphere(), mirror(), {moved(-0.4, 0, 0) * scaled(0.5, 0.5, 0.5)});
  shot.stage.environment = Environment::uniform({0.2, 0.2, 0.2});
  shot.camera = Camera::look_at({0, 1.5, 2.5}, {0, -0.2, 0});
  expect_near_paths(0.04, 0.06);
}

TEST_P(Gi, NothingDependsOnTheScenesScaleOrPlace) {
  shot.stage.sun = Sun{{0.4, 0.5, 1}};
  add_open_box();
  const double plain = render_mean().g;
  for (const auto& [size, offset] : {std::pair(1e-4, 0.0), std::pair(1e4, 0.0), std::pair(1.0, 1e6)}) {
    Model other = model;
    const dmat4 place = moved(offset, 0, offset) * scaled(size, size, size);
    for (Instance& instance : other.instances) instance.world_from_mesh = place * instance.world_from_mesh;
    shot.camera = Camera::look_at({offset, 0, offset + 3.4 * size}, {offset, 0, offset});
    frame = renderer.render(Scene(std::make_shared<Model>(other)), shot);
    EXPECT_NEAR(mean().g, plain, 0.02 * plain) << size << ", " << offset;
  }
}

TEST_P(Gi, OcclusionRaysSharpenAContactAndKeepTheMean) {
  add(model, make_rectangle({8, 8}), lambert(vec3(0.5)), {level()});
  add(model, make_cube(), lambert(vec3(0)), {moved(0, 0.03, 0) * scaled(0.03, 0.03, 2)});
  shot.stage.environment = Environment::uniform({1, 1, 1});
  shot.size = {128, 128};
  look_orthographic({0, 5, 0.01}, {0, 0, 0}, 2);
  shot.settings.quality = Settings::Quality::kRealtime;
  const auto beside_bar = [&](Settings::Ao ao) {
    shot.settings.ao = ao;
    settle(shared_scene(), 12);
    double sum = 0;
    for (int y = 0; y < 128; ++y) sum += hdr(60, y).g + hdr(67, y).g;
    return std::pair(sum / 256, mean().g);
  };
  // An endless wall of height h, at a distance d, hides (1 - d / hypot(d, h)) / 2 of the light.
  const double distance = 3.5 / 64 - 0.03;
  const double expected = 0.5 * (1 + distance / std::hypot(distance, 0.06)) / 2;
  const auto [without, mean_without] = beside_bar(Settings::Ao::kOff);
  const auto [with, mean_with] = beside_bar(Settings::Ao::kTraced);
  EXPECT_LT(std::abs(with - expected), 0.75 * std::abs(without - expected));
  EXPECT_NEAR(mean_with, mean_without, 0.005);
}

TEST_P(Gi, ASunInTheEnvironmentCastsASharpShadowAndStillShows) {
  constexpr int kColumn = 128;
  constexpr int kRow = 32;
  shot.stage.environment_rotation = 90;
  const dvec3 in_map = equirectangular_direction(column_angles(256)[kColumn], row_angles(128)[kRow]);
  // One texel gives an irradiance of 3.
  const double glare = 3 / (row_angles(128)[kRow].y * std::pow(kPi / 128, 2));
  use_environment({256, 128},
                  [&](const dvec3& direction) { return glm::distance(direction, in_map) < 0.005 ? glare : 0.1; });
  const dvec3 sun(in_map.z, in_map.y, -in_map.x);
  add(model, make_rectangle({8, 8}), lambert(vec3(1)), {level()});
  Material black = lambert(vec3(0));
  black.double_sided = true;
  // The shadow of its edge runs along x, through the middle of the picture.
  add(model, make_rectangle({4, 1}), black, {moved(0, sun.y, sun.z - 0.5) * level()});
  look_orthographic({0, 0.2, 0.0001}, {0, 0, 0}, 0.5);
  render();
  const double direct = 3 * sun.y / kPi;
  EXPECT_NEAR(hdr(24, 28).g - hdr(24, 19).g, direct, 0.03 * direct);

  shot.stage.background = {Background::Kind::kEnvironment};
  shot.camera = Camera::look_at({3, 2, 3}, {3 + sun.x, 2 + sun.y, 3 + sun.z}, {0, 1, 0}, 10);
  render();
  EXPECT_GT(hdr(24, 24).g, 1000);
}

}  // namespace
}  // namespace svetlo
