#include "vulkan/graph_run.h"

#include <cstring>
#include <numeric>

#include "vulkan/acceleration.h"
#include "vulkan/draw_lists.h"

namespace svetlo::vulkan {
namespace {

static_assert(kMaxBindings > kMaxPassImages);

constexpr uint64_t kUniformBytes = 64 << 10;

LaunchData launch_data(const Launch& launch) {
  LaunchData data{.picture = launch.picture, .first_row = launch.first_row, .tallies = launch.tallies};
  for (size_t index = 0; index < launch.bindings.size(); ++index) {
    const Binding& binding = launch.bindings[index];
    const uint64_t address = binding.region.address;
    data.addresses[index + 1] = std::bit_cast<uvec4>(std::array{address, binding.use == Use::kRead ? 0 : address});
    data.sizes[index + 1] = binding.size;
  }
  if (launch.rays != nullptr) {
    data.scene = launch.rays->scene;
    data.first_triangles = launch.rays->bvh->as<TopLevel>().items->first_triangles;
  }
  return data;
}

void copy(VkCommandBuffer commands, const Slice& from, const Slice& to) {
  const VkBufferCopy region{from.offset, to.offset, to.region.bytes};
  vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
}

void show_copies_to_host(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr,
                       0, nullptr);
}

}  // namespace

void GraphRun::start(const Graph& graph, const Capacities& capacities) {
  const std::scoped_lock lock(context_->mutex);
  // Uploads and earlier graphs come first.
  barrier();
  const auto end_recording = [&] {
    for (const Output& output : outputs_) context_->work.keep(output.on_device);
    timer_.switch_to({});
  };
  try {
    schedule(graph, capacities, *this, tallies_);
  } catch (...) {
    end_recording();
    throw;
  }
  end_recording();
  submit();
  copy_outputs();
}

// On a queue of their own, so that the next graph need not wait for them.
void GraphRun::copy_outputs() {
  Stream& copies = context_->copies;
  for (const Output& output : outputs_) {
    copy(copies.commands(), *output.on_device, *output.on_host);
    copies.keep(output.on_device);
    copies.keep(output.on_host);
  }
  show_copies_to_host(copies.commands());
  last_copy_ = copies.submit(&context_->work);
}

void GraphRun::complete(FrameStats& stats) {
  const std::scoped_lock lock(context_->mutex);
  context_->copies.wait(last_copy_);
  context_->work.wait(last_work_);
  for (const Output& output : outputs_)
    std::memcpy(output.destination, output.on_host->mapped, output.on_host->region.bytes);
  timer_.add_times(stats);
  stats.triangles += std::exchange(tallies_[kTallyTriangles], 0);
  stats.rays += std::reduce(tallies_.begin(), tallies_.end());
}

VkCommandBuffer GraphRun::commands() {
  timer_.switch_to(pass_);
  return context_->work.commands();
}

Region GraphRun::workspace(size_t block, uint64_t bytes) {
  context_->workspace.resize(std::max(context_->workspace.size(), block + 1));
  SharedSlice& slice = context_->workspace[block];
  if (!slice || slice->region.bytes < bytes) {
    context_->work.finish();
    slice.reset();
    slice = context_->gpu->memory.allocate(MemoryKind::kDevice, bytes);
  }
  return slice->region;
}

Region GraphRun::output(uint64_t bytes, void* destination) {
  Memory& memory = context_->gpu->memory;
  outputs_.push_back(
      {memory.allocate(MemoryKind::kDevice, bytes), memory.allocate(MemoryKind::kDownload, bytes), destination});
  return outputs_.back().on_device->region;
}

void GraphRun::clear(Region region) {
  const Slice slice = context_->gpu->memory.locate(region);
  vkCmdFillBuffer(commands(), slice.buffer, slice.offset, region.bytes, 0);
}

uint32_t GraphRun::read_word(Region region) {
  const SharedSlice word = context_->gpu->memory.allocate(MemoryKind::kDownload, region.bytes);
  copy(commands(), context_->gpu->memory.locate(region), *word);
  show_copies_to_host(commands());
  context_->work.keep(word);
  submit();
  context_->work.wait(last_work_);
  return *reinterpret_cast<const uint32_t*>(word->mapped);
}

void GraphRun::submit() {
  timer_.switch_to({});
  uniforms_.reset();
  last_work_ = context_->work.submit();
}

VkDescriptorBufferInfo GraphRun::push_uniform(std::span<const std::byte> bytes) {
  const uint64_t room = round_up<uint64_t>(bytes.size(), 256);
  if (!uniforms_ || uniforms_used_ + room > kUniformBytes) {
    uniforms_ = context_->gpu->memory.allocate(MemoryKind::kUniform, kUniformBytes);
    uniforms_used_ = 0;
    context_->work.keep(uniforms_);
  }
  std::memcpy(uniforms_->mapped + uniforms_used_, bytes.data(), bytes.size());
  return {uniforms_->buffer, uniforms_->offset + std::exchange(uniforms_used_, uniforms_used_ + room), room};
}

void GraphRun::bind(const Launch& launch, const Pipeline& pipeline) {
  const Gpu& gpu = *context_->gpu;
  VkCommandBuffer buffer = commands();
  const LaunchData data = launch_data(launch);
  const std::array uniforms{push_uniform(std::as_bytes(std::span(&data, 1))), push_uniform(launch.params)};
  const VkWriteDescriptorSetAccelerationStructureKHR top_level{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1,
      launch.rays != nullptr ? &launch.rays->bvh->as<TopLevel>().items->handle : nullptr};
  std::array<VkWriteDescriptorSet, 3> writes{};
  for (const LaunchBinding binding : {kBindLaunch, kBindParams, kBindTopLevel}) {
    const bool is_tree = binding == kBindTopLevel;
    writes[binding] = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .pNext = is_tree ? &top_level : nullptr,
        .dstBinding = binding,
        .descriptorCount = 1,
        .descriptorType = is_tree ? VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        .pBufferInfo = is_tree ? nullptr : &uniforms[binding]};
  }
  vkCmdBindPipeline(buffer, pipeline.bind_point, pipeline.handle.get());
  vkCmdPushDescriptorSetKHR(buffer, pipeline.bind_point, gpu.pipelines.layout(), 0, launch.rays != nullptr ? 3 : 2,
                            writes.data());
  VkDescriptorSet textures = gpu.textures.set();
  vkCmdBindDescriptorSets(buffer, pipeline.bind_point, gpu.pipelines.layout(), 1, 1, &textures, 0, nullptr);
}

void GraphRun::launch(const Launch& launch) {
  const Pipeline& pipeline = context_->gpu->pipelines.get({launch.shader, launch.rays != nullptr});
  bind(launch, pipeline);
  if (launch.rays != nullptr) {
    const VkStridedDeviceAddressRegionKHR no_callables{};
    vkCmdTraceRaysKHR(commands(), &pipeline.generation, &pipeline.miss, &pipeline.hit, &no_callables, launch.extent.x,
                      launch.extent.y, 1);
  } else if (launch.indirect.binding != 0) {
    const Slice head = context_->gpu->memory.locate(launch.bindings[launch.indirect.binding - 1].region);
    vkCmdDispatchIndirect(commands(), head.buffer, head.offset);
  } else {
    vkCmdDispatch(commands(), launch.extent.x, launch.extent.y, 1);
  }
}

}  // namespace svetlo::vulkan
