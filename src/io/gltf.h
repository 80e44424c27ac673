#pragma once

#include <filesystem>

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// Reads the default scene of a glTF 2.0 or GLB file. A fault throws an `Error` that names the file and the field.
Model read_gltf(const std::filesystem::path& path, ThreadPool& pool);

}  // namespace svetlo
