// Tone maps, exposure, backgrounds, and frames that build on each other.
#include <algorithm>

#include "render/rig.h"

namespace svetlo {
namespace {

double linear_to_srgb(double x) { return x < 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055; }

class Finish : public DeviceTest {
 protected:
  dvec3 display(const vec3& radiance, Settings::ToneMap curve) {
    model = {};
    add(model, make_rectangle({2, 2}), {.emission = radiance});
    shot.settings.tonemap = curve;
    render();
    return color(5, 5);
  }
};
TEST_ON_EACH_DEVICE(Finish);

TEST_P(Finish, NeutralAndAcesFollowTheirFormulas) {
  Random random(6);
  for (int i = 0; i < 60; ++i) {
    const dvec3 radiance = (random.point(0.5) + 0.5) * std::exp2(random.between(-7, 5));
    const double lowest = -largest(-radiance);
    dvec3 neutral = radiance - (lowest < 0.08 ? lowest - lowest * lowest / 0.16 : 0.04);
    if (const double peak = largest(neutral); peak > 0.76) {
      const double new_peak = 1 - 0.0576 / (peak - 0.52);
      neutral = glm::mix(dvec3(new_peak), neutral * (new_peak / peak), 1 / (0.15 * (peak - new_peak) + 1));
    }
    dvec3 aces =
        radiance / 0.6 * dmat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    aces = (aces * (aces + 0.0245786) - 0.000090537) / (aces * (0.983729 * aces + 0.4329510) + 0.238081);
    aces = aces * dmat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);

    using Curve = Settings::ToneMap;
    for (const auto& [curve, linear] :
         {std::pair(Curve::kNeutral, neutral), std::pair(Curve::kAces, aces), std::pair(Curve::kNone, radiance)}) {
      const dvec3 shown = display(radiance, curve);
      for (int c = 0; c < 3; ++c) EXPECT_NEAR(shown[c], 255 * linear_to_srgb(std::clamp(linear[c], 0.0, 1.0)), 0.55);
    }
  }
  EXPECT_EQ(display(vec3(1), Settings::ToneMap::kNeutral), dvec3(240));
}

TEST_P(Finish, AgxPutsMiddleGreyInTheMiddleAndFadesBrightColoursToWhite) {
  EXPECT_EQ(display(vec3(0), Settings::ToneMap::kAgx), dvec3(0));
  EXPECT_LE(glm::distance(display(vec3(0.18F), Settings::ToneMap::kAgx), dvec3(127)), 2);
  EXPECT_LT(display({1, 0, 0}, Settings::ToneMap::kAgx).g, 70);
  EXPECT_GT(display({1000, 0, 0}, Settings::ToneMap::kAgx).g, 250);
}

TEST_P(Finish, ExposureScalesColourAndLeavesRadiance) {
  shot.settings.exposure = -2;
  EXPECT_EQ(display(vec3(2), Settings::ToneMap::kNone), dvec3(188));
  EXPECT_EQ(hdr(5, 5).r, 2);
}

TEST_P(Finish, AutomaticExposureActsOnlyOnPlainlyWrongPictures) {
  shot.settings.exposure.reset();
  for (const float radiance : {0.05F, 2.5F}) {
    display(vec3(radiance), Settings::ToneMap::kNeutral);
    EXPECT_EQ(frame.stats.exposure, 0);
  }
  for (const float radiance : {1e-4F, 3000.0F})
    EXPECT_NEAR(display(vec3(radiance), Settings::ToneMap::kNeutral).r, 210, 20);

  model = {};
  add(model, make_rectangle({2, 2}), lambert(vec3(0.01F)));
  shot.stage.environment = Environment::studio();
  EXPECT_EQ(render().stats.exposure, 0);
}

TEST_P(Finish, BackgroundColoursAreExact) {
  add(model, make_sphere(0.2, 8), {});
  shot.settings.exposure = 3;
  shot.stage.environment = Environment::sky();
  for (int code = 0; code < 256; code += 5) {
    shot.stage.background = {Background::Kind::kColor,
                             {static_cast<uint8_t>(code), static_cast<uint8_t>(255 - code), 1}};
    render();
    EXPECT_EQ(color(0, 0), glm::ivec4(code, 255 - code, 1, 255));
  }
}

TEST_P(Finish, EdgesHaveNoFringe) {
  add(model, make_sphere(0.8, 32), unlit({0.9, 0.5, 0.2, 1}));
  shot.settings = {};
  shot.stage = {};
  render();
  int edges = 0;
  for_each_pixel([&](int x, int y) {
    if (color(x, y).a == 0) return;
    edges += color(x, y).a < 255 ? 1 : 0;
    EXPECT_EQ(glm::ivec3(color(x, y)), glm::ivec3(color(16, 16)));
    EXPECT_NEAR(hdr(x, y).r, 0.9 * hdr(x, y).a, 1e-6);
  });
  EXPECT_GT(edges, 40);
  EXPECT_EQ(color(0, 0).a, 0);
}

TEST_P(Finish, RealtimeFramesSmoothEdgesAndLeaveNoGhostsOrMemoryOfACut) {
  add(model, make_rectangle({9, 9}), unlit({0, 0, 0, 1}), {moved(0, 0, -0.01)});
  add(model, make_rectangle({1, 1}), unlit(vec4(1)), {rotated(20, {0, 0, 1})});
  const Scene scene(std::make_shared<Model>(model));
  shot.size = {96, 96};
  shot.aovs = {Aov::kHdr};
  shot.settings = {.quality = Settings::Quality::kRealtime};
  const auto error_at = [&](double x) {
    look_orthographic({x, 0, 5}, {x, 0, 0}, 2);
    Shot still = shot;
    still.settings = {.samples = 64};
    const Frame truth = Renderer(GetParam(), 1).render(scene, still);
    frame = renderer.render(scene, shot);
    double error = 0;
    for_each_pixel([&](int px, int py) { error += std::abs(hdr(px, py).r - pixel<vec4>(truth, Aov::kHdr, px, py).r); });
    return error;
  };

  const double aliased = error_at(0);
  for (int i = 0; i < 30; ++i) renderer.render(scene, shot);
  EXPECT_LT(error_at(0), 0.4 * aliased);
  for (int i = 1; i < 6; ++i) EXPECT_LT(error_at(i * 3.0 / 48), 0.5 * aliased);
  shot.cut = true;
  EXPECT_EQ(error_at(0), aliased);
}

}  // namespace
}  // namespace svetlo
