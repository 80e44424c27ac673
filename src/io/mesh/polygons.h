#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/math.h"

namespace svetlo::mesh {

/// Whether the fan of triangles round the first corner covers exactly the polygon.
bool is_fan(std::span<const dvec3> corners);

/// The corners of triangles, two fewer than the polygon's, that cover it and keep its winding. It may be concave, or
/// reach its holes through slits. One that crosses itself is covered somehow.
std::vector<uint32_t> triangulate(std::span<const dvec3> corners);

}  // namespace svetlo::mesh
