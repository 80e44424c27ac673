#include "api/device_choice.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "api/shot_plan.h"
#include "core/fail.h"
#include "cpu/cpu_device.h"
#include "vulkan/vulkan_device.h"

namespace svetlo {
namespace {

// A guess, with room to spare, at starting a driver, loading cached pipelines and uploading a scene.
constexpr double kGpuStartSeconds = 3;

// What one core takes, roughly: see docs/performance.md.
double seconds_for_sample(const Shot& shot) {
  if (!wants_light(shot)) return 15e-9;
  return traces_paths(shot) ? 500e-9 : bounces_light(shot.settings) ? 150e-9 : 60e-9;
}

}  // namespace

DeviceList list_devices() {
  DeviceList list;
  for (const std::string& name : cpu_instruction_sets())
    list.devices.push_back(
        {.name = "cpu:" + name, .description = "this processor; renders everything", .traces_rays = true});
  try {
    std::ranges::move(vulkan_devices(), std::back_inserter(list.devices));
  } catch (const Error& error) {
    list.vulkan_obstacle = error.what();
  }
  return list;
}

std::unique_ptr<Device> make_device(std::string_view name, ThreadPool& pool) {
  if (name == "cpu") return make_cpu_device(pool);
  if (name.starts_with("cpu:")) return make_cpu_device(pool, name.substr(4));
  if (name == "vulkan") return make_vulkan_device(pool, open_gpu());
  if (name.starts_with("vulkan:")) {
    size_t index = 0;
    const auto [end, error] = std::from_chars(name.begin() + 7, name.end(), index);
    if (error == std::errc() && end == name.end()) return make_vulkan_device(pool, open_gpu(index));
  }
  fail(ErrorKind::kNoDevice,
       "there is no device '{}'; there are auto, cpu, vulkan, and those that `svetlo devices` lists", name);
}

bool repays_gpu(const Shot& shot, int threads) {
  const double samples = wants_light(shot) ? choose_samples(shot, 0) : 1;
  double seconds = samples * shot.size.width * shot.size.height * seconds_for_sample(shot) / threads;
  if (traces_paths(shot) && shot.settings.time_limit > 0) seconds = std::min(seconds, shot.settings.time_limit);
  return seconds * static_cast<double>(shot.sequence_length) > kGpuStartSeconds;
}

std::unique_ptr<Device> make_automatic_gpu(ThreadPool& pool) {
  const DeviceList list = list_devices();
  const auto is_gpu = [](const DeviceInfo& device) { return device.kind == DeviceInfo::Kind::kGpu; };
  if (std::ranges::none_of(list.devices, is_gpu)) {
    if (!std::filesystem::exists("/dev/nvidiactl")) return nullptr;
    fail(ErrorKind::kNoDevice, "there is an NVIDIA GPU, but {}",
         list.vulkan_obstacle.empty() ? "Vulkan has no driver for it" : list.vulkan_obstacle);
  }
  const DeviceInfo best = choose_vulkan_device();
  if (!best.traces_rays) fail(ErrorKind::kNoDevice, "{} traces no rays", best.description);
  return is_gpu(best) ? make_device(best.name, pool) : nullptr;
}

}  // namespace svetlo
