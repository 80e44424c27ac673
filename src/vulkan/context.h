#pragma once

#include "graph/device.h"
#include "vulkan/stream.h"

namespace svetlo::vulkan {

/// One renderer's means of sending work to a GPU. Lock `mutex` to use anything but `gpu`, and never hold it over a loop
/// of the thread pool, whose tasks may want it.
struct Context {
  explicit Context(std::shared_ptr<Gpu> device)
      : gpu(std::move(device)), work(*gpu, gpu->work), copies(*gpu, gpu->copies) {}

  /// The buffer in which to record a copy from memory that the host has filled.
  VkCommandBuffer copy_from(const SharedSlice& staged);
  /// Commands that come after a barrier see the contents.
  SharedSlice upload(std::span<const std::byte> contents);
  /// Commands that came before see the old contents, and those that come after a barrier the new.
  void update(std::span<const Patch> patches);

  std::shared_ptr<Gpu> gpu;
  std::recursive_mutex mutex;
  std::vector<SharedSlice> workspace;
  std::vector<Owned<VkQueryPool>> spare_queries;
  Stream work;
  Stream copies;

 private:
  void copy_to(const Slice& target, std::span<const std::byte> contents, const SharedSlice& owner);

  uint64_t staged_bytes_ = 0;
};

/// Something in a GPU's memory. Its parts last until the commands that may use them are done.
class GpuResource : public Resource {
 public:
  GpuResource(Context& context, uint64_t address, std::shared_ptr<const void> parts)
      : context_(context), address_(address), parts_(std::move(parts)) {}
  GpuResource(Context& context, const SharedSlice& slice) : GpuResource(context, slice->region.address, slice) {}
  ~GpuResource() override;
  GpuResource(const GpuResource&) = delete;
  GpuResource& operator=(const GpuResource&) = delete;

  [[nodiscard]] const void* address() const override { return std::bit_cast<const void*>(address_); }

 private:
  Context& context_;
  uint64_t address_;
  std::shared_ptr<const void> parts_;
};

}  // namespace svetlo::vulkan
