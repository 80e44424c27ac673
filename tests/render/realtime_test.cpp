// What realtime frames keep of those before them, and what they must not.
#include "hybrid_rig.h"

namespace svetlo {
namespace {

class Realtime : public HybridTest {
 protected:
  Realtime() { shot.settings.quality = Settings::Quality::kRealtime; }

  /// Gives the model a clip of one second, in which its last instance goes evenly from the origin by `way`.
  void slide_last_instance(const vec3& way) {
    Instance& instance = model.instances.back();
    for (vec3& position : model.meshes[instance.mesh].primitives[0].positions)
      position = transform_point(instance.world_from_mesh, position);
    model.meshes[instance.mesh].primitives[0].normals.clear();
    instance.world_from_mesh = dmat4(1);
    const Track track{.values = {0, 3}, .times = {0, 1}, .keys = {0, 0, 0, way.x, way.y, way.z}};
    model.rigs = {{.values = {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1},
                   .nodes = {{}},
                   .takes = {{0, 1, {track}}},
                   .instance_nodes = {0},
                   .placings = {{.first_instance = static_cast<uint32_t>(model.instances.size() - 1)}}}};
    model.clips = {{"slide", 1}};
    shot.clip = 0;
  }

  /// The mean difference in green, over the other frame's mean.
  [[nodiscard]] double difference_from(const Frame& other) const {
    double difference = 0;
    double sum = 0;
    for_each_pixel([&](int x, int y) {
      difference += std::abs(hdr(x, y).g - pixel<vec4>(other, Aov::kHdr, x, y).g);
      sum += pixel<vec4>(other, Aov::kHdr, x, y).g;
    });
    return difference / sum;
  }

  Frame still(const Scene& scene, int samples = 16) {
    Shot alone = shot;
    alone.settings.quality = Settings::Quality::kHigh;
    alone.settings.render_scale = 1;
    alone.settings.samples = samples;
    return Renderer(GetParam(), 2).render(scene, alone);
  }
};
TEST_ON_EACH_DEVICE(Realtime);

TEST_P(Realtime, AStillCameraDoesNotFlicker) {
  add_open_box();
  add(model, make_sphere(0.3, 32), {.roughness = 0.25F}, {moved(0.5, -0.7, 0.3)});
  add(model, make_rectangle({0.02, 2}), lambert(vec3(0.9)), {rotated(10, {0, 0, 1})});
  model.lights.push_back(
      {.type = Light::Type::kRectangle, .position = {0, 0.9, 0}, .direction = {0, -1, 0}, .size = {0.6, 0.6}});
  shot.stage.environment = Environment::uniform({0.1, 0.1, 0.1});
  const Scene scene = shared_scene();
  settle(scene, 48);
  for (int i = 0; i < 8; ++i) {
    const Frame before = std::exchange(frame, renderer.render(scene, shot));
    EXPECT_LT(difference_from(before), 0.004);
    const double level = mean().g;
    for_each_pixel([&](int x, int y) {
      EXPECT_NEAR(hdr(x, y).g, pixel<vec4>(before, Aov::kHdr, x, y).g, 0.1 * (level + hdr(x, y).g));
    });
  }
}

TEST_P(Realtime, AMovingObjectLeavesNoGhost) {
  // The floor's pattern spans the object's colours, so a clamp to the neighbours would let a ghost through.
  Material floor = lambert(vec3(1));
  floor.base_color_texture =
      add_image(model, {32, 32}, [](int x, int y) { return Rgba8((x + y) % 2 == 0 ? 255 : 90); });
  add(model, make_rectangle({2, 2}), floor, {moved(0, 0, -0.2)});
  add(model, make_cube(), lambert(vec3(0.9)), {moved(-0.7, 0, 0) * scaled(0.2, 0.4, 0.2)});
  slide_last_instance({1.4, 0, 0});
  shot.size = {96, 96};
  shot.stage.environment = Environment::uniform({0.5, 0.5, 0.5});
  shot.stage.sun = Sun{{0, 0.6, 1}, 2};
  const Scene scene = shared_scene();
  settle(scene, 8);
  for (int step = 1; step <= 12; ++step) {
    shot.time = step / 12.0;
    frame = renderer.render(scene, shot);
  }
  const std::vector<double> ours = block_means(6);
  frame = still(scene);
  const std::vector<double> truth = block_means(6);
  for (size_t i = 0; i < truth.size(); ++i)
    EXPECT_NEAR(ours[i], truth[i], 0.1 * truth[i] + 0.015) << i % 16 << ", " << i / 16;
}

TEST_P(Realtime, ATextureGoesWithItsSurface) {
  Material striped = unlit(vec4(1));
  striped.base_color_texture =
      add_image(model, {16, 16}, [](int x, int y) { return Rgba8(glm::u8vec3(x * y * 97 % 256), 255); });
  add(model, make_rectangle({4, 4}), striped);
  slide_last_instance({0.83, 0.31, 0});
  const Scene scene = shared_scene();
  for (int step = 0; step <= 10; ++step) {
    shot.time = step / 10.0;
    frame = renderer.render(scene, shot);
  }
  EXPECT_LT(difference_from(still(scene)), 0.04);
}

TEST_P(Realtime, NineTenthsOfALightGoingOutShowWithinTenFrames) {
  add_open_box();
  shot.stage.environment = Environment::uniform({0.05, 0.05, 0.05});
  shot.stage.sun = Sun{{0.3, 0.2, 1}};
  // A shutter that can slide before the opening, out of the camera's sight.
  add(model, make_cube(), lambert(vec3(0)), {moved(40, 0, 5) * scaled(6, 6, 0.1)});
  slide_last_instance({-40, 0, 0});
  const Scene scene = shared_scene();
  const auto expect_quick = [&](const std::function<void()>& put_out) {
    const Shot lit = shot;
    settle(scene, 40);
    const double before = mean().g;
    put_out();
    settle(scene, 10);
    const double soon = mean().g;
    frame = still(scene, 4);
    EXPECT_GT(before, 3 * mean().g);
    EXPECT_NEAR(soon, mean().g, 0.1 * (before - mean().g));
    shot = lit;
  };
  expect_quick([&] { shot.stage.sun.reset(); });
  expect_quick([&] { shot.time = 1; });
}

TEST_P(Realtime, AReflectionStaysSharpUnderAMovingCamera) {
  add(model, make_rectangle({8, 8}), {}, {level()});
  add(model, make_rectangle({0.5, 4}), unlit(vec4(1)), {moved(-0.5, 2, -3), moved(0.7, 2, -3)});
  shot.size = {96, 96};
  // The rougher one has rays only in every other frame.
  for (const auto& [roughness, max_error] : {std::pair(0.12F, 0.16), std::pair(0.2F, 0.2)}) {
    model.materials[0].roughness = roughness;
    const Scene scene = shared_scene();
    for (int step = 0; step <= 16; ++step) {
      const double x = 0.06 * (step - 16);
      shot.camera = Camera::look_at({x, 1, 2}, {x, 0, 0}, {0, 1, 0}, 30);
      frame = renderer.render(scene, shot);
    }
    EXPECT_LT(difference_from(still(scene)), max_error) << roughness;
  }
}

TEST_P(Realtime, UpscalingGivesBackTheDetailOfEdgesAndTextures) {
  Material fine = unlit(vec4(1));
  fine.base_color_texture =
      add_image(model, {64, 64}, [](int x, int y) { return Rgba8(glm::u8vec3((x / 2 + y / 3) % 2 * 255), 255); });
  add(model, make_rectangle({1.5, 1.5}), fine, {rotated(20, {0, 0, 1})});
  shot.size = {97, 83};
  shot.aovs = {Aov::kHdr, Aov::kDepth};
  const Scene scene = shared_scene();
  const Frame truth = still(scene, 64);
  for (const double scale : {0.5, 0.67}) {
    shot.settings.render_scale = scale;
    settle(scene, 1);
    const double at_first = difference_from(truth);
    EXPECT_TRUE(std::ranges::equal(frame[Aov::kDepth].view<float>(), truth[Aov::kDepth].view<float>()));
    settle(scene, 64);
    EXPECT_LT(difference_from(truth), 0.5 * at_first) << scale;
  }
}

TEST_P(Realtime, AStillFrameBetweenTwoLeavesThemAsTheyWere) {
  add_open_box();
  shot.stage.sun = Sun{{0.3, 0.2, 1}};
  const Scene scene = shared_scene();
  settle(scene, 3);
  const Frame unbroken = frame;
  shot.cut = true;
  settle(scene, 1);
  shot.cut = false;
  settle(scene, 1);
  Shot alone = shot;
  alone.settings.quality = Settings::Quality::kHigh;
  EXPECT_TRUE(same_bytes(renderer.render(scene, alone), Renderer(GetParam(), 1).render(scene, alone)));
  settle(scene, 1);
  EXPECT_TRUE(same_bytes(frame, unbroken));
}

}  // namespace
}  // namespace svetlo
