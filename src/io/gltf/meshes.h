#pragma once

#include <span>

#include "core/thread_pool.h"
#include "io/gltf/document.h"
#include "scene/model.h"

namespace svetlo::gltf {

/// Fills `model.meshes` with the triangles of `meshes`, whose points and lines become small solids, as wide as suits
/// `model.instances`. `model.materials` holds the file's materials, and gains the default one if a primitive needs it.
void read_meshes(const Document& document, std::span<const Json> meshes, std::optional<uint32_t> variant,
                 ThreadPool& pool, Model& model);

/// Rejects a mesh whose primitives disagree on it. Those that have none do not count.
size_t count_morph_targets(const Json& mesh);

}  // namespace svetlo::gltf
