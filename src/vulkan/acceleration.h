#pragma once

#include "geometry/geometry.h"
#include "vulkan/context.h"

namespace svetlo::vulkan {

/// What a launch with rays needs. The resource that `make_acceleration` returns has its host address.
struct TopLevel {
  VkAccelerationStructureKHR handle;
  Buffer<uint> first_triangles;
};

/// A compacted bottom level for each mesh and each kind of exact shape, under a top level of instances.
std::unique_ptr<Resource> make_acceleration(Context& context, const Geometry& geometry, Buffer<vec4> vertices,
                                            const BvhOptions& options);

/// Follows the geometry's pose: the top level is built again, and the bottom levels of deformed meshes are too, or with
/// `may_refit` are updated until they have decayed.
void update_acceleration(Resource& acceleration, bool may_refit);

}  // namespace svetlo::vulkan
