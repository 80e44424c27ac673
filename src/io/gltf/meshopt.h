// EXT_meshopt_compression, and KHR_meshopt_compression, which adds a filter and a second version of the vertex codec.
#pragma once

#include "io/bytes.h"
#include "io/json.h"

namespace svetlo::gltf {

/// A buffer view's extension of either name, or something absent.
Json meshopt_extension(const Json& view);

/// How many bytes `decode_meshopt` gives.
size_t meshopt_size(const Json& extension, Bytes compressed);

/// Rejects `extension` if the data is damaged, or too new for the installed meshoptimizer.
SharedBytes decode_meshopt(const Json& extension, Bytes compressed);

}  // namespace svetlo::gltf
