// What both devices' rasterisers work on.
#ifndef SVETLO_KERNELS_PARAMS_RASTER_H
#define SVETLO_KERNELS_PARAMS_RASTER_H

#include "kernels/params/scene.h"

PARAMS_BEGIN

// Pixels are sampled on a grid of this many steps, and vertices snap to it.
const int kSubpixelBits = 8;
const int kSubpixels = 1 << kSubpixelBits;

const uint kMaxClusterTriangles = 128u;
const uint kMaxClusterVertices = 128u;
const uint kCornersOfTwin = 0x1000000u;  // in the byte after a triangle's corners

// Neighbouring triangles of one primitive: the unit of culling. Its bounds are in the mesh's space.
struct Cluster {
  vec3 centre;
  float radius;
  vec3 half_extent;
  float cone_sine;  // of the widest angle between `cone_axis` and a face's normal; 1 if that is no use
  vec3 cone_axis;
  uint first_triangle;
  uint triangle_count;
  uint first_vertex;  // its x, y and z coordinates are three rows from 3 * first_vertex in `cluster_points`
  uint vertex_count;
};
DECLARE_BUFFER(Cluster);

struct Frustum {
  ivec2 picture;
  uint is_perspective;
  float near;  // along the camera's axis
};

PARAMS_END
#endif
