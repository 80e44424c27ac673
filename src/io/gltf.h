#pragma once

#include <filesystem>

#include "core/thread_pool.h"
#include "scene/model.h"
#include "svetlo/load_options.h"

namespace svetlo {

/// Reads a scene of a glTF 2.0 or GLB file. A fault throws an `Error` that names the file and the field.
Model read_gltf(const std::filesystem::path& path, ThreadPool& pool, const LoadOptions& options = {});

}  // namespace svetlo
