#include "vulkan/context.h"

#include <cstring>

namespace svetlo::vulkan {
namespace {

// The GPU copies one batch while the host fills the next.
constexpr uint64_t kBatchBytes = 16 << 20;
// Zeros after each array, for lavapipe: see docs/kernels.md.
constexpr uint64_t kSpareBytes = 256;

}  // namespace

VkCommandBuffer Context::copy_from(const SharedSlice& staged) {
  if (staged_bytes_ >= kBatchBytes) {
    work.submit();
    staged_bytes_ = 0;
  }
  staged_bytes_ += staged->region.bytes;
  VkCommandBuffer commands = work.commands();
  work.keep(staged);
  return commands;
}

SharedSlice Context::upload(std::span<const std::byte> contents) {
  SharedSlice target = gpu->memory.allocate(MemoryKind::kDevice, contents.size() + kSpareBytes);
  vkCmdFillBuffer(work.commands(), target->buffer, target->offset + contents.size(), kSpareBytes, 0);
  work.keep(target);
  copy_to(*target, contents, target);
  return target;
}

void Context::update(std::span<const Patch> patches) {
  if (patches.empty()) return;
  full_barrier(work.commands());
  for (const auto& [address, contents] : patches) {
    if (!contents.empty())
      copy_to(gpu->memory.locate({std::bit_cast<uint64_t>(address), contents.size()}), contents, nullptr);
  }
}

void Context::copy_to(const Slice& target, std::span<const std::byte> contents, const SharedSlice& owner) {
  for (uint64_t start = 0; start < contents.size(); start += kBatchBytes) {
    const SharedSlice staged =
        gpu->memory.allocate(MemoryKind::kUpload, std::min(kBatchBytes, contents.size() - start));
    std::memcpy(staged->mapped, &contents[start], staged->region.bytes);
    const VkBufferCopy copy{staged->offset, target.offset + start, staged->region.bytes};
    vkCmdCopyBuffer(copy_from(staged), staged->buffer, target.buffer, 1, &copy);
    if (owner) work.keep(owner);
  }
}

GpuResource::~GpuResource() {
  const std::scoped_lock lock(context_.mutex);
  context_.work.keep(std::move(parts_));
}

}  // namespace svetlo::vulkan
