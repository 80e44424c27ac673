#pragma once

#include "core/thread_pool.h"
#include "io/gltf/document.h"
#include "scene/model.h"

namespace svetlo::gltf {

/// KHR_texture_transform: scale, then turn about the origin (anticlockwise, with v pointing down), then offset.
UvMapping make_mapping(uint32_t set, const dvec2& offset, double angle, const dvec2& scale);

/// Fills `model.materials` in the file's order, and `model.images` with the images that they use. One that
/// cannot be had is left empty, for `Assets::finish`.
void read_materials(const Document& document, ThreadPool& pool, Model& model);

}  // namespace svetlo::gltf
