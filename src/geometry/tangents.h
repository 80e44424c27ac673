#pragma once

#include <cstdint>

#include "scene/model.h"

namespace svetlo {

/// A copy of `primitive` with the tangents that a normal map on texture coordinates `uv_set` expects. Triangles keep
/// their order. Vertices are split where the mapping is mirrored, and for each face if there are no normals.
Primitive with_tangents(const Primitive& primitive, uint32_t uv_set);

}  // namespace svetlo
