// A Vulkan device beside the CPU, and beside itself under other conditions.
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "api/device_renderer.h"
#include "passes/camera_view.h"
#include "passes/path.h"
#include "passes/visibility.h"
#include "svetlo/job.h"
#include "vulkan/busy_scene.h"
#include "vulkan/draw_lists.h"
#include "vulkan/vulkan_device.h"

namespace svetlo {
namespace {

using Pipeline = Settings::Pipeline;

double share_of_equal_labels(const Frame& a, const Frame& b) {
  const std::span depths = a[Aov::kDepth].view<float>();
  size_t equal = 0;
  for (size_t i = 0; i < depths.size(); ++i) {
    equal += a[Aov::kInstance].view<uint32_t>()[i] == b[Aov::kInstance].view<uint32_t>()[i] &&
             std::abs(depths[i] - b[Aov::kDepth].view<float>()[i]) <= 1e-4F * depths[i];
  }
  return static_cast<double>(equal) / static_cast<double>(depths.size());
}

double mean_difference(const Frame& a, const Frame& b) {
  const std::span x = a[Aov::kColor].view<uint8_t>();
  return std::transform_reduce(x.begin(), x.end(), b[Aov::kColor].view<uint8_t>().begin(), 0.0, std::plus(),
                               [](int p, int q) { return std::abs(p - q); }) /
         static_cast<double>(x.size());
}

double total_light(const Frame& frame) {
  double total = 0;
  for (const vec4& value : frame[Aov::kHdr].view<vec4>()) total += luminance(value);
  return total;
}

class Agreement : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] static size_t index() { return std::stoul(GetParam().substr(GetParam().find(':') + 1)); }

  // The devices may differ by no more than two seeds do; or, with no noise, than two instruction sets may.
  void expect_within_noise(const Scene& scene, Shot shot) {
    const Frame on_gpu = gpu.render(scene, shot);
    const Frame on_cpu = cpu.render(scene, shot);
    ++shot.settings.seed;
    EXPECT_LT(mean_difference(on_gpu, on_cpu), std::max(mean_difference(cpu.render(scene, shot), on_cpu), 0.05));
    EXPECT_NEAR(total_light(on_gpu) / total_light(on_cpu), 1, 0.01);
  }

  ThreadPool pool{2};
  Renderer gpu{kept_open(GetParam()), 2};
  Renderer cpu{"cpu", 2};
};
TEST_ON(Agreement, usable_devices("vulkan"));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Agreement);

TEST_P(Agreement, LabelsOfRandomScenesFromRandomPlaces) {
  Random random(1);
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const Scene scene = busy_scene(seed);
    Shot shot{.camera = Camera::look_at(to_vector(random.point(3)), {0, 0, 0}, {0, 1, 0}, random.between(20, 140)),
              .size = {200 + static_cast<int>(random.below(99)), 150 + static_cast<int>(random.below(99))},
              .aovs = {Aov::kDepth, Aov::kInstance}};
    if (seed % 4 == 3)
      std::tie(shot.camera.projection, shot.camera.extent) = std::pair(Camera::Projection::kOrthographic, 5);
    const Frame on_gpu = gpu.render(scene, shot);
    const Frame on_cpu = cpu.render(scene, shot);
    EXPECT_GE(share_of_equal_labels(on_gpu, on_cpu), 0.999) << seed;
    EXPECT_NEAR(on_gpu.stats.triangles, on_cpu.stats.triangles, kMaxClusterTriangles) << seed;
  }
}

TEST_P(Agreement, PicturesOfEveryPipeline) {
  for (const Pipeline pipeline : {Pipeline::kHybrid, Pipeline::kWhitted, Pipeline::kPath}) {
    SCOPED_TRACE(static_cast<int>(pipeline));
    expect_within_noise(busy_scene(1), busy_shot(pipeline, {96, 64}, pipeline == Pipeline::kPath ? 64 : 8));
  }
}

TEST_P(Agreement, RealScenes) {
  if (!std::filesystem::exists(data_folder() / "scenes")) GTEST_SKIP() << "skipped: there is no " << data_folder();
  for (const char* file : {"helmet/DamagedHelmet.glb", "sponza/Sponza.gltf", "living-room/living-room.glb"}) {
    SCOPED_TRACE(file);
    const Scene scene = Scene::load(data_folder() / "scenes" / file);
    Shot shot = default_shot(scene);
    if (file[0] == 's') shot.camera = Camera::look_at({-9, 1.5, 0.3}, {0, 2.5, -0.5}, {0, 1, 0}, 60);
    shot.size = {480, 270};
    shot.aovs = {Aov::kDepth, Aov::kInstance};
    const double share = share_of_equal_labels(gpu.render(scene, shot), cpu.render(scene, shot));
    RecordProperty(std::filesystem::path(file).stem(), testing::PrintToString(share));
    EXPECT_GE(share, 0.999);
    shot.size = {96, 54};
    shot.aovs = {Aov::kColor, Aov::kHdr};
    shot.stage.sun = Sun{.direction = {0.1, 1, 0.1}};
    shot.settings = {.pipeline = Pipeline::kPath, .samples = 32, .denoiser = Settings::Denoiser::kOff, .exposure = 0};
    expect_within_noise(scene, shot);
  }
}

TEST_P(Agreement, FullQueuesAndShortSubmissionsChangeNothing) {
  const Scene scene = busy_scene(2);
  DeviceRenderer cramped(
      pool,
      make_vulkan_device(
          pool, open_gpu(index()),
          {.large_triangles = 3, .bin_bytes = 16, .block_bytes = 1, .launch_samples = 1, .submission_work = 5000}));
  for (const Pipeline pipeline : {Pipeline::kHybrid, Pipeline::kPath}) {
    Shot shot = busy_shot(pipeline, {150, 101}, 2);
    // The width of a penumbra comes from whichever blocker a tree finds first.
    if (pipeline == Pipeline::kHybrid)
      shot.settings.shadows = Settings::Shadows::kOff, shot.settings.ao = Settings::Ao::kOff;
    const Frame frame = cramped.start(scene, shot).finish();
    const Frame roomy = gpu.render(scene, shot);
    EXPECT_EQ(share_of_equal_labels(frame, roomy), 1);
    EXPECT_LT(mean_difference(frame, roomy), 1e-3);
  }
}

TEST_P(Agreement, WhatEarlierViewsHidOrShowedChangesNothing) {
  const Scene scene = busy_scene(3);
  Random random(3);
  for (int view = 0; view < 10; ++view) {
    const Shot shot{.camera = Camera::look_at(to_vector(random.point(2.4)), {0, 0, 0}, {0, 1, 0}, 70),
                    .size = {160, 90},
                    .aovs = {Aov::kDepth, Aov::kNormal, Aov::kInstance}};
    const Frame fresh = Renderer(GetParam(), 1).render(scene, shot);
    for (int again = 0; again < 2; ++again) EXPECT_TRUE(same_bytes(fresh, gpu.render(scene, shot))) << view;
  }
}

TEST_P(Agreement, ClustersBehindAWallAreCulledUntilTheyShow) {
  Model model;
  add(model, make_rectangle({9, 9}), unlit(vec4(1)));
  add(model, make_sphere(1, 32), unlit(vec4(1)), {moved(0, 0, -3)});
  const std::unique_ptr<Device> device = make_vulkan_device(pool, open_gpu(index()));
  SceneResources scene(std::make_shared<Model>(model), *device);
  scene.require_materials(MaterialDetail::kCutOuts, pool);
  scene.require_geometry(std::nullopt, pool);
  const vulkan::DrawLists::List& list = scene.draw_lists()->as<vulkan::DrawLists>().items->of(Surfaces::kAll);
  ASSERT_LE(list.data.cluster_count, 32);

  const auto visible_clusters_from = [&](double z) {
    const CameraView camera(Camera::look_at({0, 0, z}, {0, 0, 0}), {200, 200}, scene.geometry());
    BufferSet buffers(*device);
    const Settings settings;
    const FrameContext frame{{settings, scene}, camera, buffers.add(camera.projections())};
    std::vector<uint32_t> visibility(size_t{200} * 200 * kVisibilityChannels);
    for (int again = 0; again < 2; ++again) {
      Graph graph({200, 200});
      device->read_back(graph,
                        rasterize(graph, frame, graph.add_raster_view(frame.raster_view(Surfaces::kAll)), {0, 0}),
                        visibility.data());
    }
    Graph graph({1, 1});
    uvec4 bits;
    device->read_back(graph, upload(graph, std::bit_cast<Buffer<vec4>>(list.was_visible.address)), &bits);
    return std::cmp_equal(std::popcount(bits.x), list.data.cluster_count) ? -1 : std::popcount(bits.x);
  };
  EXPECT_EQ(visible_clusters_from(5), 1);
  EXPECT_EQ(visible_clusters_from(-9), -1);
}

TEST_P(Agreement, FramesInFlightEqualThoseRenderedOneByOneAndOutliveTheirRenderer) {
  std::vector<PendingFrame> pending;
  std::vector<Frame> expected;
  {
    Renderer hasty(GetParam(), 2);
    for (int frame = 0; frame < 6; ++frame) {
      const Scene scene = busy_scene(frame / 3);
      Shot shot = busy_shot(Pipeline::kHybrid, {60 + 30 * (frame % 3), 50}, 2);
      shot.settings.denoiser = Settings::Denoiser::kOff;
      shot.camera = Camera::look_at({1.0 * frame, 1, 5}, {0, 0, 0});
      expected.push_back(gpu.render(scene, shot));
      hasty.start(scene, shot);  // and dropped
      EXPECT_FALSE(pending.emplace_back(hasty.start(scene, shot)).is_finished());
    }
  }
  for (size_t frame = pending.size(); frame-- > 0;)
    EXPECT_LT(mean_difference(std::move(pending[frame]).finish(), expected[frame]), 1e-3);
}

TEST_P(Agreement, RenderersOnSeveralThreadsShareTheDevice) {
  const Scene scene = busy_scene(4);
  const Shot shot{.camera = busy_shot({}, {}, 1).camera, .size = {99, 77}, .aovs = {Aov::kDepth, Aov::kNormal}};
  const Frame expected = gpu.render(scene, shot);
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 4; ++turn)
        EXPECT_TRUE(same_bytes(Renderer(GetParam(), 2).render(scene, shot), expected));
    });
  }
}

TEST_P(Agreement, PassesAreTimedAndRaysCounted) {
  const Scene scene = Scene::built_in();
  Shot shot = busy_shot(Pipeline::kHybrid, {64, 64}, 40);
  shot.camera = default_shot(scene).camera;
  const FrameStats stats = gpu.render(scene, shot).stats;
  EXPECT_NEAR(static_cast<double>(stats.rays) / static_cast<double>(cpu.render(scene, shot).stats.rays), 1, 1e-3);
  for (const char* name : {"visibility", "materials", "shadows", "occlusion", "lighting", "tone_map"})
    EXPECT_THAT(stats.passes,
                testing::Contains(testing::Pair(name, testing::AllOf(testing::Gt(0), testing::Lt(stats.ms)))));
}

}  // namespace
}  // namespace svetlo
