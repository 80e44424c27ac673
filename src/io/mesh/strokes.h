// Points and lines as small closed solids, so that every pipeline draws them, from any side, and they cast shadows.
// Widths and sizes are in the primitive's own units. A model's size is the diagonal of its bounds; 0 stands for
// unknown.
#pragma once

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// `points.indices` lists the points. Each gets a solid that covers, on average, as much as a disc `width` across:
/// a rounder one where there are few. Every attribute is carried over; without normals, the solids get a sphere's.
Primitive solid_points(const Primitive& points, float width, ThreadPool& pool);

/// `lines.indices` lists the two ends of each segment. Each gets a rod. Attributes are as for points.
Primitive solid_lines(const Primitive& lines, float width, ThreadPool& pool);

/// Wide enough for the points of a scan to close up into a surface, yet small beside the model. More than 0.
float default_point_width(const Primitive& points, double model_size, ThreadPool& pool);

/// About three pixels, where the model fills a picture of the default size. More than 0.
float default_line_width(double model_size);

}  // namespace svetlo
