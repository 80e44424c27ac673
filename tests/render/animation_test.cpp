// A clip at some time must look as a still model does that was put in that pose by formulas.
#include <set>

#include "io/support.h"
#include "puppet_show.h"
#include "svetlo/job.h"

namespace svetlo {
namespace {

using Pipeline = Settings::Pipeline;

// Of pixels, in any channel.
double share_differing(const Frame& a, const Frame& b, Aov aov, float tolerance) {
  const std::span x = a[aov].view<float>();
  const std::span y = b[aov].view<float>();
  const size_t channels = aov_info(aov).channels;
  double count = 0;
  for (size_t first = 0; first < x.size(); first += channels) {
    count += std::equal(&x[first], &x[first] + channels, &y[first],
                        [&](float p, float q) { return std::abs(p - q) <= tolerance; })
                 ? 0
                 : 1;
  }
  return count * static_cast<double>(channels) / static_cast<double>(x.size());
}

class Animation : public DeviceTest {
 protected:
  Animation() {
    shot.camera = Camera::look_at({0.5, 0.4, 4}, {0, 0, 0});
    shot.size = {64, 64};
    shot.settings.lamp_radius = 0;
  }

  static Scene scene_of(const Model& some) { return Scene(std::make_shared<Model>(some)); }

  Frame render_at(const Scene& scene, double time) {
    Shot moment = shot;
    moment.clip = 0;
    moment.time = time;
    return renderer.render(scene, moment);
  }

  // Rounding may move an edge over a pixel's centre: three of the 4,096.
  void expect_as_frozen(const Frame& animated, const Model& still) {
    const Frame frozen = other.render(scene_of(still), shot);
    EXPECT_LT(share_differing(animated, frozen, Aov::kDepth, 1e-4F), 1e-3);
    EXPECT_LT(share_differing(animated, frozen, Aov::kNormal, 1e-3F), 1e-3);
    EXPECT_LT(share_differing(animated, frozen, Aov::kHdr, 2e-3F), 1e-3);
  }

  Renderer other{GetParam(), 2};
};
TEST_ON_EACH_DEVICE(Animation);

TEST_P(Animation, SurfacesAndShadowsAreWhereTheFormulasPutThem) {
  shot.settings.pipeline = Pipeline::kWhitted;
  for (const auto quality : {Settings::Quality::kHigh, Settings::Quality::kRealtime}) {
    const PuppetShow show(quality == Settings::Quality::kHigh ? 1 : 2);
    const Scene scene = scene_of(show.animated());
    shot.settings.quality = quality;
    for (const double time : {0.1, 0.15, 0.5, 0.6, 1.0, 0.3, 7.0}) {
      SCOPED_TRACE(time);
      expect_as_frozen(render_at(scene, time), show.frozen(std::min(time, 1.0)));
    }
    expect_as_frozen(renderer.render(scene, shot), show.frozen(0));
  }
}

TEST_P(Animation, ThePathTracersEmittersAndLightsFollow) {
  const PuppetShow show(3);
  const Scene scene = scene_of(show.animated());
  shot.size = {24, 24};
  shot.settings = {.pipeline = Pipeline::kPath,
                   .lamp_radius = 0,
                   .aa = Settings::Aa::kOff,
                   .samples = 64,
                   .bounces = 0,
                   .max_noise = 0,
                   .denoiser = Settings::Denoiser::kOff,
                   .exposure = 0};
  const Frame first = render_at(scene, 0);
  const Frame last = render_at(scene, 0.9);
  const Frame frozen = other.render(scene_of(show.frozen(0.9)), shot);
  EXPECT_GT(share_differing(first, frozen, Aov::kHdr, 0.02F), 0.3);
  EXPECT_LT(share_differing(last, frozen, Aov::kHdr, 0.02F), 0.02);
}

TEST_P(Animation, AFrameAloneEqualsThatFrameOfARun) {
  const Model show = PuppetShow(4).animated();
  shot.size = {40, 40};
  shot.stage.environment = Environment::uniform({0.3, 0.3, 0.3});
  shot.stage.sun = Sun{{1, 2, 3}, 2, 10};
  for (const Pipeline pipeline : {Pipeline::kHybrid, Pipeline::kWhitted, Pipeline::kPath}) {
    shot.settings = {.pipeline = pipeline, .quality = Settings::Quality::kRealtime, .samples = 2, .exposure = 0};
    const Scene scene = scene_of(show);
    for (const double time : {0.0, 0.5, 0.79, 0.8}) render_at(scene, time);
    shot.settings.quality = Settings::Quality::kHigh;
    const Frame after_refits = render_at(scene, 0.8);
    render_at(scene, 0.2);
    const Frame in_run = render_at(scene, 0.8);
    const Frame alone = render_at(scene_of(show), 0.8);
    EXPECT_TRUE(same_bytes(alone, in_run)) << static_cast<int>(pipeline);
    EXPECT_TRUE(same_bytes(alone, after_refits)) << static_cast<int>(pipeline);
  }
}

TEST_P(Animation, AFrameInFlightKeepsItsPose) {
  const Scene scene = scene_of(PuppetShow(5).animated());
  shot.settings.pipeline = Pipeline::kWhitted;
  shot.clip = 0;
  std::vector<PendingFrame> pending;
  for (int index = 0; index < 4; ++index) {
    shot.time = index / 4.0;
    pending.push_back(renderer.start(scene, shot));
  }
  for (int index = 0; index < 4; ++index) {
    shot.time = index / 4.0;
    EXPECT_TRUE(same_bytes(std::move(pending[index]).finish(), other.render(scene, shot))) << index;
  }
}

// It starts as plain and opaque, and gains glass, a textured coat and emission while its colour's texture slides.
TEST_P(Animation, MaterialsChangeWithNoTextureDecodedAgain) {
  const auto change = [](const double* value, Material& material) {
    const auto share = static_cast<float>(*value);
    material.transmission.weight = material.clearcoat.weight = share;
    material.emission = vec3(share / 4);
    material.base_color_texture->mapping = {.to_u = {1, 0, share}, .driver = 1};
  };
  const auto decodes = std::make_shared<std::atomic<int>>();
  Material material = lambert(vec3(0.8F));
  material.roughness = 0;
  material.base_color_texture = material.metallic_roughness_texture = material.clearcoat.weight_texture =
      add_image(model, {8, 8}, [=](int x, int y) { return ++*decodes, Rgba8(30 * x, 30 * y, 200, 255); });
  add(model, make_rectangle({2, 2}), material);
  add(model, make_rectangle({6, 6}), lambert({0.2, 0.8, 0.2}), {moved(0, 0, -1)});
  model.lights = {{.intensity = vec3(20), .position = {1, 1, 3}}};
  Model animated = model;
  animated.clips = {{"", 1}};
  animated.rigs = {{.values = {0},
                    .takes = {{0, 1, {{.values = {0, 1}, .times = {0, 1}, .keys = {0, 1}}}}},
                    .material_drivers = {{0, {0, 1}, change}},
                    .placings = {{.materials = {0, 1}}}}};
  const Scene scene = scene_of(animated);
  shot.settings.pipeline = Pipeline::kWhitted;
  render_at(scene, 0.1);
  for (const double time : {0.0, 0.75, 0.25}) {
    *decodes = 0;
    const Frame moment = render_at(scene, time);
    EXPECT_EQ(*decodes, 0);
    change(&time, model.materials[0]);
    expect_as_frozen(moment, model);
  }
}

TEST_P(Animation, TexturesAndColoursMorph) {
  Primitive square = make_rectangle({2, 2});
  square.colors.assign(square.positions.size(), vec4(1));
  square.targets = {{.uvs = {std::vector(square.positions.size(), vec2(0.5F, 0))},
                     .colors = std::vector(square.positions.size(), vec4(0, -0.5F, -3, 0))}};
  Material material = unlit(vec4(1));
  material.base_color_texture =
      add_image(model, {2, 1}, [](int x, int) { return Rgba8(255 * x, 255, 255, 255); }, {.nearest = true});
  add(model, square, material);
  model.clips = {{"", 1}};
  model.rigs = {{.values = {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0},
                 .nodes = {{.weights = {11, 1}}},
                 .takes = {{0, 1, {{.values = {11, 1}, .times = {0, 1}, .keys = {0, 1}}}}},
                 .instance_nodes = {0},
                 .placings = {Placing()}}};
  look_orthographic({0, 0, 5}, {0, 0, 0}, 2);
  const Scene scene = scene_of(model);
  frame = render_at(scene, 0);
  EXPECT_TRUE(is_close(hdr(16, 32), vec4(0, 1, 1, 1), 2e-3));
  frame = render_at(scene, 1);
  EXPECT_TRUE(is_close(hdr(16, 32), vec4(1, 0.5, 0, 1), 2e-3));
}

TEST_P(Animation, AWrongClipOrTimeIsAUsageError) {
  const Scene scene = scene_of(PuppetShow(1).animated());
  const Frame before = render_at(scene, 0.5);
  expect_error([&] { render_at(scene, std::nan("")); }, ErrorKind::kUsage, "the time");
  shot.clip = 1;
  expect_error([&] { renderer.render(scene, shot); }, ErrorKind::kUsage, "no clip 1");
  EXPECT_TRUE(same_bytes(before, render_at(scene, 0.5)));
}

TEST_P(Animation, KhronosModelsLookTheSameToRaysAndToTheRasteriser) {
  shot.settings.pipeline = Pipeline::kWhitted;
  shot.settings.quality = Settings::Quality::kRealtime;
  for (const std::string name : {"CesiumMan", "Fox", "AnimatedMorphCube", "BoxAnimated", "CubeVisibility"}) {
    const auto path = data_folder() / "gltf/khronos" / name / "glTF-Binary" / (name + ".glb");
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "there is no " << path;
    const Scene scene = Scene::load(path);
    shot.camera = default_shot(scene).camera;
    std::set<std::vector<float>> poses;
    for (const double time : {0.1, 0.7, 1.3}) {
      frame = render_at(scene, time);
      int differing = 0;
      for_each_pixel([&](int x, int y) {
        differing += (hdr(x, y).a > 0) != (pixel<float>(frame, Aov::kDepth, x, y) > 0) ? 1 : 0;
      });
      EXPECT_LE(differing, 3) << name << " at " << time;
      poses.emplace(frame[Aov::kDepth].view<float>().begin(), frame[Aov::kDepth].view<float>().end());
    }
    EXPECT_GT(poses.size(), 1) << name;
  }
}

}  // namespace
}  // namespace svetlo
