#pragma once

#include <vector>

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// For each direction, the greatest dot product with a vertex of any triangle: the planes that enclose the model.
/// Without triangles, minus infinity. Endless and hidden instances do not count. It covers the whole of a clip,
/// at moments that depend only on the model and the clip.
std::vector<double> model_support(const Model& model, std::span<const dvec3> directions, ThreadPool& pool,
                                  std::optional<size_t> clip = {});

/// Tight, also round rotated instances.
DBox model_bounds(const Model& model, ThreadPool& pool, std::optional<size_t> clip = {});

/// Whether the model at rest is solid at this point, which then has mostly the backs of triangles round it.
bool is_solid_at(const Model& model, const dvec3& point, ThreadPool& pool);

}  // namespace svetlo
