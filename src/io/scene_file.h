// docs/scene-file.md describes the format.
#pragma once

#include "core/thread_pool.h"
#include "io/scene_file/toml.h"
#include "scene/model.h"
#include "svetlo/load_options.h"

namespace svetlo {

/// By its name, since TOML has no signature.
bool is_scene_file(const std::filesystem::path& path);

/// The models, shapes, materials and lights of a scene file.
Model read_scene_contents(const Toml& root, const LoadOptions& options, ThreadPool& pool);

}  // namespace svetlo
