// A driver that fails or lacks something, made by replacing the pointers to its functions.
#include <cstdlib>
#include <fstream>

#include "api/device_renderer.h"
#include "io/support.h"
#include "svetlo/job.h"
#include "svetlo/reports.h"
#include "vulkan/busy_scene.h"
#include "vulkan/errors.h"
#include "vulkan/gpu.h"
#include "vulkan/vulkan_device.h"

namespace svetlo::vulkan {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

/// While it lives, calls go to `replacement`, which may call `real`.
template <auto& Pointer>
class Replace {
 public:
  template <class Function>
  explicit Replace(Function function) {
    static std::optional<Function> replacement;
    replacement.emplace(function);
    real = std::exchange(Pointer, [](auto... arguments) { return (*replacement)(arguments...); });
  }
  ~Replace() { Pointer = real; }
  Replace(const Replace&) = delete;
  Replace& operator=(const Replace&) = delete;

  static inline std::remove_reference_t<decltype(Pointer)> real;
};

class Driver : public FolderTest, public testing::WithParamInterface<std::string> {
 protected:
  Driver() {
    kept_open(GetParam());
    shot.on_warning = [&](std::string_view text) { warnings += text; };
  }

  [[nodiscard]] static Adapter adapter() { return list_adapters().at(std::stoul(GetParam().substr(7))); }

  static auto pose_as(VkPhysicalDeviceType type) {
    return Replace<vkGetPhysicalDeviceProperties>([=](VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
      Replace<vkGetPhysicalDeviceProperties>::real(device, properties);
      properties->deviceType = type;
    });
  }

  // After this many have passed.
  static auto fail_submissions(VkResult result, int passed = 0) {
    return Replace<vkQueueSubmit>(
        [=](auto... arguments) mutable { return passed-- > 0 ? Replace<vkQueueSubmit>::real(arguments...) : result; });
  }

  Scene scene = busy_scene(1);
  Shot shot = busy_shot(Settings::Pipeline::kHybrid, {48, 32}, 1);
  std::string warnings;
};
TEST_ON(Driver, usable_devices("vulkan"));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Driver);

TEST_P(Driver, AMistakeWouldBeCaughtByTheValidationLayers) {
  if (std::getenv("VK_INSTANCE_LAYERS") == nullptr) GTEST_SKIP() << "skipped: the validation layers are not enabled";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto make_empty_buffer = [] {
    std::freopen("/dev/null", "w", stdout);
    create(Gpu::open(adapter())->device(), vkCreateBuffer, vkDestroyBuffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO}, "");
  };
  EXPECT_EXIT(make_empty_buffer(), testing::KilledBySignal(SIGTRAP), "");
}

TEST_P(Driver, RunningOutOfMemoryAnywhereIsAnErrorAfterWhichTheRendererWorks) {
  const Frame expected = Renderer(GetParam(), 1).render(scene, shot);
  int failures = 0;
  for (int passed = 0; passed == failures; ++passed) {
    Renderer renderer(GetParam(), 1);
    try {
      int calls = 0;
      const auto once = [&](auto real, auto... arguments) {
        return calls++ == passed ? VK_ERROR_OUT_OF_DEVICE_MEMORY : real(arguments...);
      };
      const Replace<vkAllocateMemory> memory(
          [&](auto... all) { return once(Replace<vkAllocateMemory>::real, all...); });
      const Replace<vkCreateImage> image([&](auto... all) { return once(Replace<vkCreateImage>::real, all...); });
      const Replace<vkCreateQueryPool> queries(
          [&](auto... all) { return once(Replace<vkCreateQueryPool>::real, all...); });
      const Replace<vkCreateCommandPool> commands(
          [&](auto... all) { return once(Replace<vkCreateCommandPool>::real, all...); });
      const Replace<vkCreateAccelerationStructureKHR> tree(
          [&](auto... all) { return once(Replace<vkCreateAccelerationStructureKHR>::real, all...); });
      renderer.render(scene, shot);
    } catch (const Error& error) {
      ++failures;
      EXPECT_EQ(error.kind(), ErrorKind::kLimit);
      EXPECT_THAT(error.what(), HasSubstr("the GPU ran out of memory"));
    }
    EXPECT_TRUE(std::ranges::equal(renderer.render(scene, shot)[Aov::kDepth].view<float>(),
                                   expected[Aov::kDepth].view<float>()));
  }
  EXPECT_GT(failures, 10);
}

TEST_P(Driver, ALostDeviceIsAnErrorAndNoPictureIsWritten) {
  const Job job{.output = folder / "out.png", .size = Size{32, 32}, .device = GetParam(), .threads = 1};
  for (const int passed : {0, 5, 20}) {
    const auto lost = fail_submissions(VK_ERROR_DEVICE_LOST, passed);
    EXPECT_THAT([&] { run_job(job); }, throws(ErrorKind::kNoDevice, "the GPU was lost"));
  }
  Renderer renderer(GetParam(), 1);
  PendingFrame frame = renderer.start(scene, shot);
  const Replace<vkWaitSemaphores> lost([](auto...) { return VK_ERROR_DEVICE_LOST; });
  EXPECT_THAT([&] { std::move(frame).finish(); }, throws(ErrorKind::kNoDevice, "the GPU was lost"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_P(Driver, AMissingFeatureIsNamed) {
  const Replace<vkGetPhysicalDeviceFeatures2> features([](VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
    Replace<vkGetPhysicalDeviceFeatures2>::real(device, all);
    all->features.shaderFloat64 = VK_FALSE;
  });
  EXPECT_THAT([] { Renderer renderer(GetParam()); }, throws(ErrorKind::kNoDevice, "it lacks shaderFloat64"));
  EXPECT_THAT(to_text(list_devices()), HasSubstr("cannot be used: it lacks shaderFloat64"));
}

TEST_P(Driver, WithoutRaysItRastersAndRefusesTheRest) {
  Adapter rayless = adapter();
  rayless.info.traces_rays = false;
  ThreadPool pool(1);
  DeviceRenderer renderer(pool, make_vulkan_device(pool, std::make_shared<Gpu>(rayless)));
  EXPECT_THAT([&] { renderer.start(scene, shot); }, throws(ErrorKind::kNoDevice, "lacks VK_KHR_ray_tracing_pipeline"));
  shot.settings.shadows = Settings::Shadows::kOff;
  shot.settings.gi = Settings::Gi::kOff;
  shot.settings.reflections = Settings::Reflections::kOff;
  shot.settings.ao = Settings::Ao::kOff;
  EXPECT_TRUE(same_bytes(renderer.start(scene, shot).finish(), Renderer(GetParam()).render(scene, shot)));
}

TEST_P(Driver, AutoTakesARealGpuForALongJobAndNeverSoftware) {
  const auto device_after = [&](size_t frames) {
    shot.sequence_length = frames;
    Renderer renderer("auto", 2);
    renderer.render(scene, shot);
    return renderer.device();
  };
  {
    const auto software = pose_as(VK_PHYSICAL_DEVICE_TYPE_CPU);
    EXPECT_THAT(device_after(1'000'000), HasSubstr("cpu"));
  }
  const auto real = pose_as(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  EXPECT_THAT(device_after(1), HasSubstr("cpu"));
  warnings.clear();
  EXPECT_THAT(device_after(1'000'000), HasSubstr("vulkan"));
  EXPECT_EQ(warnings, "");
}

TEST_P(Driver, AutoGoesOnWithTheCpuWhenItsGpuFailsAndSaysSo) {
  const auto real = pose_as(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  const auto full = fail_submissions(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  shot.sequence_length = 1'000'000;
  EXPECT_TRUE(same_bytes(Renderer("auto", 2).render(scene, shot), Renderer("cpu", 2).render(scene, shot)));
  EXPECT_THAT(warnings, HasSubstr("rendering on the CPU: the GPU ran out of memory"));
}

TEST_P(Driver, PipelinesAreCachedOnDiskAndABadCacheCostsNothingElse) {
  const char* variable = std::getenv("XDG_CACHE_HOME");
  const std::string original = variable != nullptr ? variable : "";
  size_t given_bytes = 0;
  const Replace<vkCreatePipelineCache> watch([&](VkDevice device, const VkPipelineCacheCreateInfo* info, auto... rest) {
    given_bytes = info->initialDataSize;
    return Replace<vkCreatePipelineCache>::real(device, info, rest...);
  });
  const auto bytes_given_from = [&](const fs::path& cache) {
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    Gpu(adapter()).pipelines.get({"fill", false});
    return given_bytes;
  };
  EXPECT_EQ(bytes_given_from(folder), 0);
  EXPECT_GT(bytes_given_from(folder), 0);
  const fs::path file = *fs::directory_iterator(folder / "svetlo");
  std::ofstream(file, std::ios::app) << '!';
  EXPECT_EQ(bytes_given_from(folder), 0);
  EXPECT_GT(bytes_given_from(folder), 0);
  EXPECT_EQ(bytes_given_from(file), 0);
  setenv("XDG_CACHE_HOME", original.c_str(), 1);
}

TEST_P(Driver, ARunOfFramesAllocatesNothingMore) {
  Renderer renderer(GetParam(), 1);
  Shot large = shot;  // its output is larger than a block
  large.size = {2400, 2400};
  large.aovs = {Aov::kNormal};
  large.camera = Camera::look_at({0, 9, 0}, {1, 20, 0});
  for (int frame = 0; frame < 3; ++frame) renderer.render(scene, frame % 2 == 0 ? shot : large);
  int allocations = 0;
  const Replace<vkAllocateMemory> count(
      [&](auto... all) { return ++allocations, Replace<vkAllocateMemory>::real(all...); });
  for (int frame = 0; frame < 30; ++frame) renderer.render(scene, frame % 15 == 0 ? large : shot);
  EXPECT_EQ(allocations, 0);
}

TEST_P(Driver, PassesCarryLabels) {
  if (!instance().has_labels) GTEST_SKIP() << "skipped: the loader has no labels";
  std::set<std::string> labels;
  const Replace<vkCmdBeginDebugUtilsLabelEXT> watch([&](VkCommandBuffer commands, const VkDebugUtilsLabelEXT* label) {
    labels.insert(label->pLabelName);
    Replace<vkCmdBeginDebugUtilsLabelEXT>::real(commands, label);
  });
  Renderer(GetParam(), 1).render(scene, shot);
  EXPECT_THAT(labels, testing::IsSupersetOf({"visibility", "peel", "shadows", "lighting", "labels"}));
}

}  // namespace
}  // namespace svetlo::vulkan
