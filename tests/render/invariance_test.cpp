// What must not change a picture.
#include <algorithm>
#include <filesystem>

#include "render/rig.h"

namespace svetlo {
namespace {

struct Difference {
  double mean = 0;
  double share_visible = 0;  // of values that differ by more than 8 of 255
};

Difference compare(const Frame& a, const Frame& b) {
  const auto x = a[Aov::kColor].view<uint8_t>();
  const auto y = b[Aov::kColor].view<uint8_t>();
  Difference result;
  for (size_t i = 0; i < x.size(); ++i) {
    result.mean += std::abs(x[i] - y[i]) / static_cast<double>(x.size());
    result.share_visible += std::abs(x[i] - y[i]) > 8 ? 1 / static_cast<double>(x.size()) : 0;
  }
  return result;
}

class Invariance : public DeviceTest {
 protected:
  // Every kind of surface and light, at default settings.
  Invariance() {
    model = *Scene::built_in().model();
    Material leaf{.alpha_mode = AlphaMode::kMask, .double_sided = true};
    leaf.base_color_texture =
        add_image(model, {64, 64}, [](int x, int y) { return Rgba8(x * 4, 200, y * 4, (x / 8 + y / 8) % 2 * 255); });
    add(model, make_sphere(0.4, 24), leaf, {moved(-1, 1.6, 0.5)});
    add(model, make_sphere(0.4, 24),
        {.base_color = {0.2, 0.4, 1, 0.4}, .metallic = 0, .alpha_mode = AlphaMode::kBlend, .double_sided = true},
        {moved(1, 1.6, 0.5) * scaled(-1, 1, 1)});
    model.lights.push_back({.intensity = vec3(2), .position = {2, 2, 1}, .range = 9});
    shot = {.camera = model.cameras[0], .size = {200, 130}, .aovs = shot.aovs, .settings = {.samples = 4}};
    // The denoiser's reach comes from whichever blocker a shadow ray meets first, and Vulkan promises no order.
    if (!GetParam().starts_with("cpu")) shot.settings.denoiser = Settings::Denoiser::kOff;
  }

  void transform(double scale, const dvec3& shift) {
    const dmat4 change = glm::translate(dmat4(1), shift) * scaled(scale, scale, scale);
    for (Instance& instance : model.instances) instance.world_from_mesh = change * instance.world_from_mesh;
    for (Light& light : model.lights) {
      light.position = transform_point(change, light.position);
      light.range *= scale;
      if (light.type != Light::Type::kSun) light.intensity *= scale * scale;
    }
    shot.camera.eye = to_vector(transform_point(change, to_glm(shot.camera.eye)));
  }

  /// Without bounced light and reflections, and with them.
  std::array<Frame, 2> render_both() {
    shot.settings.gi = Settings::Gi::kOff;
    shot.settings.reflections = Settings::Reflections::kOff;
    Frame direct = render();
    shot.settings.gi = Settings::Gi::kTraced;
    shot.settings.reflections = Settings::Reflections::kTraced;
    return {std::move(direct), render()};
  }

  // Rounding moves a few rays into other cells of the cache, which draws some of its noise afresh.
  void expect_like(const std::array<Frame, 2>& originals) {
    const std::array frames = render_both();
    for (const size_t i : {0, 1}) {
      const Difference difference = compare(originals.at(i), frames.at(i));
      EXPECT_LT(difference.mean, i == 0 ? 0.05 : 0.15);
      EXPECT_LT(difference.share_visible, i == 0 ? 5e-4 : 2e-3);
    }
  }
};
TEST_ON_EACH_DEVICE(Invariance);

TEST_P(Invariance, Scale) {
  const std::array original = render_both();
  transform(1e-3, dvec3(0));
  expect_like(original);
  transform(1e7, dvec3(0));
  expect_like(original);
}

TEST_P(Invariance, ScaleInTheVertices) {
  const std::array original = render_both();
  for (const double scale : {1e-3, 1e7}) {
    transform(scale, dvec3(0));
    for (Instance& instance : model.instances) instance.world_from_mesh *= scaled(1 / scale, 1 / scale, 1 / scale);
    for (Mesh& mesh : model.meshes) {
      for (vec3& position : mesh.primitives[0].positions) position *= scale;
    }
    expect_like(original);
  }
}

TEST_P(Invariance, SurveyCoordinates) {
  const std::array original = render_both();
  transform(1, {4.7e6, 300, -5.1e6});
  expect_like(original);
}

TEST_P(Invariance, Device) {
  const std::array own = render_both();
  renderer = Renderer("cpu", 2);
  expect_like(own);
}

TEST_P(Invariance, ThreadsAndEarlierFrames) {
  const Scene scene(std::make_shared<Model>(model));
  for (const Settings& settings : {shot.settings, Settings{.quality = Settings::Quality::kRealtime,
                                                           .ao = Settings::Ao::kOff,
                                                           .denoiser = shot.settings.denoiser}}) {
    shot.settings = settings;
    shot.cut = true;
    const Frame alone = Renderer(GetParam(), 1).render(scene, shot);
    for (const int threads : {2, 5}) {
      Renderer used(GetParam(), threads);
      used.render(scene, {.camera = Camera::look_at({1, 2, 3}, {0, 0, 0}), .size = {260, 200}, .settings = settings});
      EXPECT_TRUE(same_bytes(alone, used.render(scene, shot)));
    }
  }
}

TEST_P(Invariance, TheSeedChangesLittleAtTheDefaultSamples) {
  shot.settings = {};
  const Frame first = render();
  shot.settings.seed = 1;
  EXPECT_FALSE(same_bytes(first, render()));
  EXPECT_LT(compare(first, frame).mean, 1.5);
}

TEST_P(Invariance, DefaultSamplesAreCloseToManyOnRealScenes) {
  const std::filesystem::path scenes = data_folder() / "scenes";
  if (!std::filesystem::exists(scenes)) GTEST_SKIP() << "skipped: there is no " << scenes;
  const Scene helmet = Scene::load(scenes / "helmet/DamagedHelmet.glb");
  shot = {.camera = Camera::look_at({2, 0.8, 3.2}, {0, 0, -0.1}, {0, 1, 0}, 35), .size = {256, 256}};
  frame = renderer.render(helmet, shot);
  shot.settings.samples = 128;
  EXPECT_LT(compare(frame, renderer.render(helmet, shot)).mean, 1);
  EXPECT_EQ(color(128, 128).a, 255);
}

}  // namespace
}  // namespace svetlo
