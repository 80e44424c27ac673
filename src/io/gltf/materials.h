#pragma once

#include "core/thread_pool.h"
#include "io/gltf/document.h"
#include "scene/model.h"

namespace svetlo::gltf {

/// Fills `model.materials` in the file's order, and `model.images` with the images that they use.
void read_materials(const Document& document, ThreadPool& pool, Model& model);

}  // namespace svetlo::gltf
