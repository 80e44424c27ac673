#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "io/gltf/accessor.h"

namespace svetlo::gltf {

/// What KHR_draco_mesh_compression holds of a primitive.
struct DracoGeometry {
  size_t vertex_count = 0;
  std::optional<std::vector<uint32_t>> triangles;  // none for a cloud of points; not yet checked against the count
  std::map<uint64_t, Unpacked> attributes;         // by the ids that the extension gives
};

/// Rejects `extension` if the data is damaged.
DracoGeometry decode_draco(const Document& document, const Json& extension);

}  // namespace svetlo::gltf
