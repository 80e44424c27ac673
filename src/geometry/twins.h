#pragma once

#include "geometry/geometry.h"

namespace svetlo {

/// Marks the triangles that lie on others, edge to edge, facing the other way, as data sets of CAD models
/// often do. Nothing then meets their backs, so the two never compete. Parts must not have been made yet.
void mark_twins(const Model& model, Geometry& geometry, ThreadPool& pool);

}  // namespace svetlo
