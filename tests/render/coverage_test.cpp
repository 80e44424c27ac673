// Which pixels the rasteriser fills.
#include <algorithm>

#include "render/rig.h"

namespace svetlo {
namespace {

class Coverage : public DeviceTest {
 protected:
  // `surface` must fill the picture without hiding any of itself.
  void expect_each_pixel_once(const Primitive& surface, Random& random) {
    shot.aovs = {Aov::kHdr, Aov::kInstance};
    model = {};
    add(model, surface, unlit({1, 1, 1, 0.5}, AlphaMode::kBlend));
    EXPECT_TRUE(std::ranges::all_of(render()[Aov::kHdr].view<vec4>(), [](const vec4& p) { return p.a == 0.5F; }));

    // Opaque triangles take another path. Two random halves must fit together.
    std::array<Primitive, 2> halves{surface, surface};
    for (Primitive& half : halves) half.indices.clear();
    for (auto corner = surface.indices.begin(); corner != surface.indices.end(); corner += 3) {
      std::vector<uint32_t>& indices = halves[random.below(2)].indices;
      indices.insert(indices.end(), corner, corner + 3);
    }
    std::vector<uint32_t> counts(static_cast<size_t>(shot.size.width) * shot.size.height);
    for (const Primitive& half : halves) {
      model = {};
      add(model, half, unlit(vec4(1)));
      std::ranges::transform(counts, render()[Aov::kInstance].view<uint32_t>(), counts.begin(), std::plus());
    }
    EXPECT_EQ(std::ranges::count(counts, 1), counts.size());
  }
};
TEST_ON_EACH_DEVICE(Coverage);

TEST_P(Coverage, RandomGridsCoverEachPixelOnce) {
  Random random(1);
  shot.size = {150, 150};
  for (const int cells : {2, 7, 30, 90, 260}) {
    Primitive grid =
        make_surface({cells, cells}, [](double u, double v) { return dvec3(6 * u - 3, 6 * v - 3, 0) * 0.6; });
    for (vec3& position : grid.positions) position += random.point(0.6 / cells);
    expect_each_pixel_once(grid, random);
  }
}

TEST_P(Coverage, EdgesAndCornersOnPixelCentresCoverEachPixelOnce) {
  Random random(2);
  shot.size = {128, 128};
  for (const int step : {1, 2, 3, 16}) {
    const int cells = 192 / step;
    expect_each_pixel_once(
        make_surface({cells, cells}, [](double u, double v) { return dvec3(3 * u - 1.5, 3 * v - 1.5, 0) + 1.0 / 128; }),
        random);
  }
}

TEST_P(Coverage, SurfacesRoundTheEyeCoverEachPixelOnceAcrossTheNearPlane) {
  Random random(3);
  shot.size = {97, 70};
  for (const int segments : {4, 4, 4, 6, 6, 8, 8, 12, 24, 100}) {
    shot.camera = Camera::look_at({0, 0, 0}, to_vector(random.direction()), {0, 1, 0}, random.between(1, 150));
    expect_each_pixel_once(make_lumpy_ball(random, segments), random);
  }
}

TEST_P(Coverage, SamplesOnAnEdgeBelongToTheTopAndLeft) {
  // The corners lie on the centres of pixels 4 and 12.
  add(model, make_rectangle({0.5, 0.5}), unlit(vec4(1)), {moved(-1 + 8.5 / 16, 1 - 8.5 / 16, 0)});
  render();
  for_each_pixel([&](int x, int y) {
    EXPECT_EQ(pixel<uint32_t>(frame, Aov::kInstance, x, y), x >= 4 && x < 12 && y >= 4 && y < 12);
  });
}

TEST_P(Coverage, TheNearPlaneCutsWhereItLies) {
  add(model, make_rectangle({200, 200}), unlit(vec4(1)), {level(-1)});
  shot.camera = Camera::look_at({0, 0, 0}, {0, 0, -1}, {0, 1, 0}, 90);
  shot.camera.near = 2;
  render();
  for_each_pixel([&](int x, int y) {
    const double depth = -1 / ray(x, y).second.y;
    EXPECT_NEAR(pixel<float>(frame, Aov::kDepth, x, y), depth > 2 ? depth : 0, 1e-4 * std::abs(depth));
  });
}

TEST_P(Coverage, LongSliversStayBehindWhatHidesThem) {
  Random random(11);
  Primitive slivers;
  for (uint32_t i = 0; i < 3000; ++i) {
    const dvec3 tip = random.point(1) - dvec3(0, 0, 4);
    slivers.positions.insert(slivers.positions.end(),
                             {dvec3(30, random.between(-20, 20), -2.05), tip, tip + random.point(0.002)});
    slivers.indices.insert(slivers.indices.end(), {3 * i, 3 * i + 1, 3 * i + 2});
  }
  add(model, make_rectangle({9, 9}), unlit(vec4(1)), {moved(0, 0, -2)});
  add(model, slivers, unlit(vec4(1)));
  shot.camera = Camera::look_at({0, 0, 0}, {0, 0, -1}, {0, 1, 0}, 40);
  shot.size = {500, 500};
  EXPECT_EQ(std::ranges::count(render()[Aov::kInstance].view<uint32_t>(), 1), 500 * 500);
}

TEST_P(Coverage, AHugeFloorDoesNotCoarsenAnOrthographicViewsDepth) {
  add(model, make_rectangle({2e4, 2e4}), {});
  add(model, make_rectangle({2, 2}), {}, {moved(0, 0, 1e-4)});
  EXPECT_EQ(std::ranges::count(render()[Aov::kInstance].view<uint32_t>(), 2), 32 * 32);
}

TEST_P(Coverage, MirroredInstancesShowTheirOutside) {
  add(model, make_sphere(0.4, 32), lambert(vec3(1)), {moved(-0.5, 0, 0), moved(0.5, 0, 0) * scaled(-1, 1, 1)});
  render();
  for (const int x : {8, 24}) {
    EXPECT_NEAR(pixel<float>(frame, Aov::kDepth, x, 16), 4.6, 0.01);
    EXPECT_GT(pixel<vec3>(frame, Aov::kNormal, x, 16).z, 0.98);
  }
}

TEST_P(Coverage, OnlyDoubleSidedFacesShowFromBehindAndTheirNormalTurns) {
  Material both = lambert(vec3(1));
  both.double_sided = true;
  add(model, make_rectangle({1, 1}), lambert(vec3(1)), {moved(-0.5, 0, 0) * rotated(180, {0, 1, 0})});
  add(model, make_rectangle({1, 1}), both, {moved(0.5, 0, 0) * rotated(180, {0, 1, 0})});
  render();
  EXPECT_EQ(pixel<uint32_t>(frame, Aov::kInstance, 8, 16), 0);
  EXPECT_EQ(pixel<uint32_t>(frame, Aov::kInstance, 24, 16), 2);
  EXPECT_NEAR(pixel<vec3>(frame, Aov::kNormal, 24, 16).z, 1, 1e-6);
}

TEST_P(Coverage, JitteredSamplesMeasureArea) {
  add(model, make_rectangle({1, 1}), unlit(vec4(1)), {rotated(20, {0, 0, 1})});
  shot.settings.aa = Settings::Aa::kTemporal;
  shot.settings.samples.reset();
  double area = 0;
  int partial = 0;
  for (const vec4& p : render()[Aov::kHdr].view<vec4>()) {
    area += p.a;
    partial += p.a > 0 && p.a < 1 ? 1 : 0;
  }
  EXPECT_NEAR(area, 256, 0.5);
  EXPECT_GT(partial, 50);
}

TEST_P(Coverage, DegenerateAndEmptyScenesGiveSoundPictures) {
  shot.stage = {.sun = Sun(), .ground = true};
  shot.settings = {};
  EXPECT_EQ(pixel<uint32_t>(render(), Aov::kInstance, 3, 3), 0);
  add(model, {}, {});
  add(model, {.positions = {{0, 0, 0}, {1, 1, 0}}, .indices = {0, 0, 0, 0, 1, 1}}, {});
  add(model, make_sphere(0.5, 16), {}, {scaled(0, 0, 0), scaled(1, 1, 0), scaled(1, 0, 1)});
  render();
  EXPECT_EQ(pixel<uint32_t>(frame, Aov::kInstance, 16, 14), 4);
  for (const Aov aov : {Aov::kHdr, Aov::kDepth, Aov::kNormal}) {
    EXPECT_TRUE(std::ranges::all_of(frame[aov].view<float>(), [](float value) { return std::isfinite(value); }));
  }
}

}  // namespace
}  // namespace svetlo
