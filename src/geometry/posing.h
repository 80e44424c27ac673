// Brings geometry up to date with a pose, keeping its clusters.
#pragma once

#include <span>
#include <vector>

#include "geometry/geometry.h"

namespace svetlo {

/// The places in `Geometry::deformed` of the meshes that these deformations bend, in order.
std::vector<uint32_t> meshes_bent_by(const Geometry& geometry, std::span<const uint32_t> deformations);

/// Sets their transforms, visibility and mirroring.
void place_instances(Geometry& geometry, const Pose& pose, std::span<const uint32_t> instances);

/// Sets their vertices, and their clusters' points, bounds and cones.
void deform_meshes(Geometry& geometry, const Pose& pose, std::span<const uint32_t> deformed, ThreadPool& pool);

}  // namespace svetlo
