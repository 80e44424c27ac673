#include "vulkan/vulkan_device.h"

#include "vulkan/acceleration.h"
#include "vulkan/draw_lists.h"
#include "vulkan/graph_run.h"
#include "vulkan/rasterizer.h"
#include "vulkan/textures.h"

namespace svetlo {
namespace vulkan {
namespace {

class VulkanDevice final : public Device {
 public:
  VulkanDevice(ThreadPool& pool, std::shared_ptr<Gpu> gpu, const Capacities& capacities)
      : pool_(pool), capacities_(capacities), context_(std::make_shared<Context>(std::move(gpu))) {}

  [[nodiscard]] std::string name() const override { return context_->gpu->info.name; }

  std::unique_ptr<Resource> make_buffer(std::span<const std::byte> contents) override {
    const std::scoped_lock lock(context_->mutex);
    return std::make_unique<GpuResource>(*context_, context_->upload(contents));
  }
  std::unique_ptr<Resource> make_image(Size size, int channels) override {
    const uint64_t bytes = uint64_t{4} * channels * size.width * size.height;
    return std::make_unique<GpuResource>(*context_, context_->gpu->memory.allocate(MemoryKind::kDevice, bytes));
  }
  std::unique_ptr<Resource> make_textures(std::span<const TextureRecipe> recipes) override {
    return vulkan::make_textures(*context_, recipes, pool_);
  }
  std::unique_ptr<Resource> make_masks(std::span<const MaskRecipe> recipes) override {
    return vulkan::make_masks(*context_, recipes, pool_);
  }
  std::unique_ptr<Resource> make_draw_lists(const Geometry& geometry) override {
    return std::make_unique<DrawLists>(geometry, *this);
  }
  std::unique_ptr<Resource> make_bvh(const Geometry& geometry, Buffer<vec4> vertices,
                                     const BvhOptions& options) override {
    return make_acceleration(*context_, geometry, vertices, options);
  }

  void update_buffers(std::span<const Patch> patches) override {
    const std::scoped_lock lock(context_->mutex);
    context_->update(patches);
  }
  void update_draw_lists(const Resource& lists, const Geometry& geometry, std::span<const uint32_t> shapes) override {
    update_buffers(lists.as<DrawLists>().items->patches(geometry, shapes));
  }
  void update_bvh(std::unique_ptr<Resource>& bvh, const Geometry& /*geometry*/, Buffer<vec4> /*vertices*/,
                  const BvhOptions& /*options*/, bool may_refit) override {
    update_acceleration(*bvh, may_refit);
  }

  void compile(const Work& work, bool has_rays) override { context_->gpu->pipelines.get({shader_of(work), has_rays}); }

  Completion start(const Graph& graph, FrameStats& /*stats*/) override {
    std::vector<ShaderName> shaders;
    for (const PlannedStage& stage : make_plan(graph).stages) {
      for (const Pass* pass : stage.passes) {
        const auto* raster = std::get_if<RasterParams>(&pass->work);
        for (const auto name : raster != nullptr ? Rasterizer::shaders_of(*raster) : std::vector{shader_of(pass->work)})
          shaders.push_back({name, pass->rays.bvh != nullptr});
      }
    }
    context_->gpu->pipelines.require(std::move(shaders), pool_);

    const auto run = std::make_shared<GraphRun>(context_);
    run->start(graph, capacities_);
    return [run](FrameStats& stats) { run->complete(stats); };
  }

 private:
  ThreadPool& pool_;
  Capacities capacities_;
  std::shared_ptr<Context> context_;
};

}  // namespace
}  // namespace vulkan

std::vector<DeviceInfo> vulkan_devices() {
  std::vector<DeviceInfo> devices;
  for (const vulkan::Adapter& adapter : vulkan::list_adapters()) devices.push_back(adapter.info);
  return devices;
}

DeviceInfo choose_vulkan_device(std::optional<size_t> index) {
  return vulkan::choose_adapter(vulkan::list_adapters(), index).info;
}

std::shared_ptr<vulkan::Gpu> open_gpu(std::optional<size_t> index) {
  return vulkan::Gpu::open(vulkan::choose_adapter(vulkan::list_adapters(), index));
}

std::unique_ptr<Device> make_vulkan_device(ThreadPool& pool, std::shared_ptr<vulkan::Gpu> gpu,
                                           const vulkan::Capacities& capacities) {
  return std::make_unique<vulkan::VulkanDevice>(pool, std::move(gpu), capacities);
}

}  // namespace svetlo
