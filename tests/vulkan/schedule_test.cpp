#include <gmock/gmock.h>

#include "api/device_renderer.h"
#include "cpu/cpu_device.h"
#include "render/puppet_show.h"
#include "vulkan/busy_scene.h"
#include "vulkan/draw_lists.h"
#include "vulkan/free_list.h"
#include "vulkan/recorder.h"
#include "vulkan/spirv.h"

namespace svetlo::vulkan {
namespace {

using testing::IsEmpty;

constexpr Capacities kSmall{
    .large_triangles = 4, .bin_bytes = 256, .block_bytes = 24000, .launch_samples = 7, .submission_work = 4096};

void expect_sound(const Graph& graph, uint32_t seed) {
  const Recording whole = record(graph, kSmall, seed);
  EXPECT_THAT(whole.faults, IsEmpty());
  // The recorder notices the loss of any barrier; so also none is needless.
  for (int lost = 0; lost < whole.barriers; lost += 1 + whole.barriers / 20)
    EXPECT_THAT(record(graph, kSmall, seed, lost).faults, testing::Not(IsEmpty())) << "barrier " << lost;
}

void add_random_pass(Graph& graph, std::vector<ImageId>& images, Random& random) {
  PassBuilder pass = graph.add_pass("random");
  std::set<size_t> used;
  for (uint32_t uses = random.below(4); uses > 0; --uses) used.insert(random.below(images.size()));
  for (const size_t index : used) {
    const uint32_t kind = random.below(4);
    kind == 0 ? pass.modify(images[index]) : kind == 1 ? pass.read_around(images[index]) : pass.read(images[index]);
  }
  ImageId made;
  pass.run(FillParams{pass.create(made, 1 + static_cast<int>(random.below(4)))});
  // Forgetting images lets others take their memory.
  (images.size() < 6 ? images.emplace_back() : images[1 + random.below(5)]) = made;
}

TEST(Schedule, RandomGraphsHaveABarrierForEveryHazardAndNoOther) {
  ThreadPool pool(1);
  const Size size{40, 30};
  const std::unique_ptr<Resource> lasting = make_cpu_device(pool)->make_image(size, 2);
  Random random(1);
  for (uint32_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    Graph graph(size);
    std::vector images{graph.import(*lasting, 2)};
    for (int step = 0; step < 30; ++step) {
      add_random_pass(graph, images, random);
      if (random.below(8) == 0) graph.read_back(images[random.below(images.size())], nullptr);
    }
    expect_sound(graph, seed);
  }
}

TEST(Schedule, PassesThatShareOnlyWhatTheyReadMayOverlap) {
  Graph graph({8, 8});
  std::array<ImageId, 4> images;
  for (ImageId& image : images) {
    PassBuilder pass = graph.add_pass("step");
    pass.read(images[0]);
    pass.run(FillParams{pass.create(image, 1)});
  }
  for (const ImageId image : images) graph.read_back(image, nullptr);
  EXPECT_EQ(record(graph, {}, 0).barriers, 2);
}

TEST(Schedule, ALongPassIsCutIntoSubmissionsAndCanBeStopped) {
  ThreadPool pool(1);
  const std::unique_ptr<Resource> lasting = make_cpu_device(pool)->make_image({64, 640}, 1);
  Graph graph({64, 640});
  ImageId film = graph.import(*lasting, 1);
  PassBuilder pass = graph.add_pass("long");
  pass.run(FillParams{pass.modify(film)});
  EXPECT_EQ(record(graph, kSmall, 0).submissions, 10);
  graph.stop_when([asked = 0]() mutable { return ++asked > 3; });
  EXPECT_EQ(record(graph, kSmall, 0).launches, 3);
}

TEST(Schedule, ATinyPicturesManySamplesAreCutToo) {
  Graph graph({1, 1});
  ImageId film;
  PassBuilder pass = graph.add_pass("paths");
  pass.run(TracePathsParams{.sample_count = 1 << 16, .film = pass.create(film, 1)});
  graph.read_back(film, nullptr);
  EXPECT_GE(record(graph, {}, 0).submissions, 64);
}

// Checks each graph, and has the CPU run it, so that a renderer goes on as it would.
class RecordingDevice final : public Device {
 public:
  RecordingDevice(ThreadPool& pool, std::set<std::string_view>& shaders)
      : cpu_(make_cpu_device(pool)), shaders_(shaders) {}

  [[nodiscard]] std::string name() const override { return "recording"; }
  std::unique_ptr<Resource> make_buffer(std::span<const std::byte> bytes) override { return cpu_->make_buffer(bytes); }
  std::unique_ptr<Resource> make_image(Size size, int channels) override { return cpu_->make_image(size, channels); }
  std::unique_ptr<Resource> make_textures(std::span<const TextureRecipe> all) override {
    return cpu_->make_textures(all);
  }
  std::unique_ptr<Resource> make_masks(std::span<const MaskRecipe> all) override { return cpu_->make_masks(all); }
  std::unique_ptr<Resource> make_draw_lists(const Geometry& geometry) override {
    return std::make_unique<DrawLists>(geometry, *cpu_);
  }
  std::unique_ptr<Resource> make_bvh(const Geometry& geometry, Buffer<vec4> vertices,
                                     const BvhOptions& options) override {
    return cpu_->make_bvh(geometry, vertices, options);
  }
  Completion start(const Graph& graph, FrameStats& stats) override {
    expect_sound(graph, ++seed_);
    shaders_.merge(record(graph, kSmall, seed_).shaders);
    return cpu_->start(graph, stats);
  }

 private:
  std::unique_ptr<Device> cpu_;
  std::set<std::string_view>& shaders_;
  uint32_t seed_ = 0;
};

TEST(Schedule, EveryPipelineHasABarrierForEveryHazardAndNoOther) {
  ThreadPool pool(1);
  std::set<std::string_view> shaders;
  DeviceRenderer renderer(pool, std::make_unique<RecordingDevice>(pool, shaders));
  for (const Scene& scene : {busy_scene(1), Scene::built_in()}) {
    for (const auto pipeline : {Settings::Pipeline::kHybrid, Settings::Pipeline::kWhitted, Settings::Pipeline::kPath}) {
      Shot shot = busy_shot(pipeline, {24, 20}, pipeline == Settings::Pipeline::kPath ? 40 : 3);
      renderer.start(scene, shot);
      shot.stage = {.background = {Background::Kind::kEnvironment}, .ground = true};
      shot.settings = {.pipeline = pipeline, .quality = Settings::Quality::kRealtime};
      for (int frame = 0; frame < 2; ++frame) renderer.start(scene, shot);
    }
  }
  const Scene moving(std::make_shared<Model>(PuppetShow(1).animated()));
  Shot shot = busy_shot(Settings::Pipeline::kHybrid, {24, 20}, 1);
  shot.settings = {.quality = Settings::Quality::kRealtime, .render_scale = 0.5};
  shot.clip = 0;
  for (const double time : {0.0, 0.1}) {
    shot.time = time;
    renderer.start(moving, shot);
  }
  shot.camera.intrinsics = {20, 20, 12, 10, shot.size, {-0.1}};
  shot.camera.projection = Camera::Projection::kCalibrated;
  shot.next = {shot.camera, 0.2};
  shot.aovs = {Aov::kColor, Aov::kFlow, Aov::kInstanceMatte};
  renderer.start(moving, shot);
  // Those that were not launched are the stages of rays, the tests' own, and the upload of what Open Image Denoise
  // made.
  std::vector<std::string_view> others;
  for (const auto& [name, words] : spirv_modules()) {
    if (!shaders.contains(name)) others.push_back(name);
  }
  EXPECT_THAT(others, testing::ElementsAre("alpha_test", "cast_rays", "cast_shadows", "cross_shape", "probe_bsdf",
                                           "report_hit", "report_miss", "upload"));
}

TEST(FreeList, NeverGivesANumberTwiceAndJoinsWhatComesBack) {
  constexpr uint64_t kSize = 200;
  Random random(2);
  FreeList list(kSize);
  std::string taken(kSize, '.');
  std::vector<std::pair<uint64_t, uint64_t>> runs;
  for (int step = 0; step < 5000 || !runs.empty(); ++step) {
    if (step < 5000 && (runs.empty() || random.below(2) == 0)) {
      const uint64_t count = 1 + random.below(30);
      const std::optional<uint64_t> first = list.take(count);
      ASSERT_EQ(first.value_or(std::string::npos), taken.find(std::string(count, '.')));
      if (first) taken.replace(runs.emplace_back(*first, count).first, count, count, '#');
    } else {
      std::swap(runs.back(), runs[random.below(runs.size())]);
      const auto [first, count] = runs.back();
      runs.pop_back();
      list.give_back(first, count);
      taken.replace(first, count, count, '.');
    }
    ASSERT_EQ(list.is_unused(), runs.empty());
  }
}

}  // namespace
}  // namespace svetlo::vulkan
