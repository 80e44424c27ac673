#pragma once

#include <array>
#include <bit>

#include "geometry/geometry.h"
#include "graph/device.h"
#include "vulkan/commands.h"
#include "vulkan/shaders/params.h"

namespace svetlo::vulkan {

inline uint64_t address_of(const Resource& resource) { return std::bit_cast<uint64_t>(resource.address()); }

/// The clusters that the GPU culls and draws, of every instance.
struct DrawLists final : Resource {
  struct List {
    DrawList data{};
    Region was_visible;  // a bit for each cluster, which lasts from frame to frame
  };

  DrawLists(const Geometry& geometry, Device& device);

  /// What must be copied again after these shapes were deformed.
  [[nodiscard]] std::vector<Patch> patches(const Geometry& geometry, std::span<const uint32_t> shapes) const;

  [[nodiscard]] const void* address() const override { return this; }
  [[nodiscard]] const List& of(Surfaces surfaces) const { return lists_[static_cast<size_t>(surfaces)]; }

 private:
  std::array<List, kKindsOfSurfaces> lists_;
  std::array<std::vector<ListedPart>, kKindsOfSurfaces> listed_;
  std::array<std::vector<uint32_t>, kKindsOfSurfaces> bits_;
  BufferSet buffers_;
};

}  // namespace svetlo::vulkan
