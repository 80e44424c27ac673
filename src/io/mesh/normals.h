#pragma once

#include <cmath>
#include <span>

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo::mesh {

/// Smoothing groups. Any other number is smooth across the edges between its own faces.
inline constexpr uint32_t kFaceted = 0;
inline constexpr uint32_t kSmoothToCreases = UINT32_MAX;  // sharp where faces meet at more than 40 degrees

/// Zero, too, for what is not finite.
inline vec3 unit_or_zero(const dvec3& v) {
  const double length = glm::length(v);
  return length > 0 && std::isfinite(length) ? v * (1 / length) : dvec3(0);
}

/// Gives a mesh normals, and splits its vertices along sharp edges. `groups` has one for each triangle, or one for all.
void add_normals(Primitive& mesh, std::span<const uint32_t> groups, ThreadPool& pool);

}  // namespace svetlo::mesh
